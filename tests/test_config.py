from datetime import timedelta
from pathlib import Path

import pytest

from monitor.config import Watch, load_settings
from monitor.errors import UsageError


def config(text, encoding="utf-8"):
    Path("my.toml").write_bytes(text.encode(encoding))
    return Path("my.toml")


def test_options_beat_the_environment_which_beats_the_file(monkeypatch):
    path = config("min_confidence = 0.1\nlang = 'ANY'\n[x]\nmax_posts_per_day = 5")
    assert load_settings().min_confidence == 0.8
    assert load_settings(path).min_confidence == 0.1
    monkeypatch.setenv("MONITOR_MIN_CONFIDENCE", "0.2")
    monkeypatch.setenv("MONITOR_X__IDLE_TIMEOUT", "2m")
    monkeypatch.setenv("MONITOR_ALERTS__URLS", "json://a json://b")
    assert load_settings(path, min_confidence=None).min_confidence == 0.2
    settings = load_settings(path, min_confidence=0, web__port=1)
    assert (settings.min_confidence, settings.lang, settings.web.port) == (0, "any", 1)
    assert (settings.x.max_posts_per_day, settings.x.idle_timeout) == (5, timedelta(minutes=2))
    assert settings.alerts.urls == ("json://a", "json://b")


def test_kafkas_client_settings_pass_through_however_they_are_written(monkeypatch):
    monkeypatch.setenv("MONITOR_KAFKA__CLIENT__SASL_PASSWORD", "123")
    path = config("[kafka.client]\nbootstrap.servers = 'a:1'\n'linger.ms' = 5")
    expected = {"bootstrap.servers": "a:1", "linger.ms": 5, "sasl.password": "123"}
    assert load_settings(path).kafka.client == expected


def test_a_file_saved_on_windows_reads_the_same():
    path = config("\r\n[[watch]]\r\nname = 'café'\r\n", "utf-8-sig")
    assert load_settings(path).watch == (Watch("café", any=("café",)),)


def test_keywords_replace_the_watches_or_pick_them_by_name():
    path = config("[[watch]]\nname = 'acme'\nany = ['$ACME']\n[[watch]]\nname = 'other'")
    assert load_settings(path, ["ACME", " Globex", "globex"]).watch == (
        Watch("acme", any=("$ACME",)),
        Watch("Globex"),
    )
    assert load_settings(path, ["*"]).watch == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("min_confidence = 80", "my.toml: min_confidence: expected a number <= 1"),
        ("min_confidence = nan", "min_confidence"),
        ("min_confidnce = 1", "unknown setting 'min_confidnce'"),
        ("[x]\ntoken = 'abc'", "unknown setting 'x.token'"),
        ("[[watch]]\nname = 'a'\ndb = 'b'", r"unknown setting 'watch\[0\].db'"),
        ("[[watch]]\nname = 'a'\nany = 'b'", r"watch\[0\].any: expected a list"),
        ("[[watch]]\nname = 'a'\nany = ['']", "a keyword is empty"),
        ("[[watch]]\nname = 'a'\n[[watch]]\nname = 'a'", "two watches are named 'a'"),
        ("retention = 30", "retention: '30' is not a duration"),
        ("retention = 0", "retention: '0' is not a duration"),
        ("lang = 'fr,sp'", "lang: 'sp' is not a language"),
        ("x = 5", "x: expected object"),
        ("min_confidence = 0,8", "not valid TOML.*line 1"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        load_settings(config(text))


def test_a_mistake_names_where_it_came_from(monkeypatch):
    with pytest.raises(UsageError, match="cannot read the config file"):
        load_settings(Path("missing.toml"))
    with pytest.raises(UsageError, match="not UTF-8"):
        load_settings(config("lang = 'en'", "utf-16"))
    monkeypatch.setenv("MONITOR_SERVICE_HOST", "not one of ours")
    monkeypatch.setenv("MONITOR_X_BASE_URL", "http://127.0.0.1")
    with pytest.raises(UsageError, match="did you mean MONITOR_X__BASE_URL"):
        load_settings()
    monkeypatch.delenv("MONITOR_X_BASE_URL")
    monkeypatch.setenv("MONITOR_WEB__PORT", "eighty")
    with pytest.raises(UsageError, match="MONITOR_WEB__PORT"):
        load_settings()
