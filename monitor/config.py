"""Settings: options beat the environment, which beats the user's file, which beats default.toml."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from datetime import timedelta
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct

from monitor.errors import UsageError
from monitor.languages import parse_languages
from monitor.records import EVERYTHING
from monitor.times import parse_duration

Table = dict[str, Any]
Filled = Annotated[str, Meta(min_length=1)]
Stream = Literal["hashtag", "public"]

_PLAIN_WORDS = {
    "float": "a number",
    "Expected array": 'Expected a list like ["a", "b"]',
    "Expected str of length >= 1": "Cannot be empty",
}


class Duration(timedelta):
    """A setting written like `30s` or `2h`."""


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


Part = TypeVar("Part", bound=Section)


class Watch(Section, frozen=True):
    """A named keyword. A post matches with one of `any`, each of `all` and none of `none`."""

    name: str
    any: tuple[str, ...] = ()
    all: tuple[str, ...] = ()
    none: tuple[str, ...] = ()
    mask: bool = True

    def __post_init__(self) -> None:
        for phrase in (self.name, *self.any, *self.all, *self.none):
            if not phrase.strip():
                raise UsageError(
                    "a keyword is empty: in a shell, put one like '$TSLA' in single quotes"
                )
            if re.search("[\x00-\x08\ud800-\udfff]", phrase):
                raise UsageError(f"the keyword {phrase!a} holds bytes that are not text")
        if not self.any and not self.all:
            msgspec.structs.force_setattr(self, "any", (self.name,))


class ThemeSettings(Section, frozen=True):
    """A named subject. A post is about it if it holds one of the phrases; left out, the name."""

    name: Filled
    phrases: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.phrases:
            msgspec.structs.force_setattr(self, "phrases", (self.name,))
        if not all(re.search(r"[^\s!-/:-@\[-`{-~]", phrase) for phrase in self.phrases):
            raise UsageError(f"the theme {self.name!r} has a phrase with no word in it")


class BlueskySettings(Section, frozen=True):
    hosts: Annotated[tuple[Filled, ...], Meta(min_length=1)]
    idle_timeout: Duration
    rewind: Duration
    profiles_url: str


class XSettings(Section, frozen=True):
    base_url: Filled
    max_posts_per_day: Annotated[int, Meta(ge=1)]
    price_per_post: Annotated[float, Meta(ge=0)]
    rule_filter: str
    history: Duration | None
    idle_timeout: Duration


class MastodonSettings(Section, frozen=True):
    base_url: Filled
    stream: Stream
    idle_timeout: Duration


class KafkaSettings(Section, frozen=True):
    topic: Filled
    group: str
    client: dict[str, str | int | float | bool]


class WebSettings(Section, frozen=True):
    host: Filled
    port: Annotated[int, Meta(ge=0, le=65535)]
    read_only: bool = False


class AlertSettings(Section, frozen=True):
    enabled: bool
    urls: tuple[Filled, ...]


class DigestSettings(Section, frozen=True):
    every: str
    at: Annotated[int, Meta(ge=0, le=23)]
    tz: Filled
    urls: tuple[Filled, ...]

    def __post_init__(self) -> None:
        if self.every not in ("", "1d", "1w"):
            raise UsageError(f'digest.every cannot be {self.every!r}: use "1d" or "1w"')


class Settings(Section, frozen=True):
    db: Filled
    lock_timeout: Duration
    retention: Duration | None
    history: Duration | None
    forget_after: Duration | None
    audit_sample: bool
    model: str
    referee: bool
    referee_model: str
    min_confidence: Annotated[float, Meta(ge=0, le=1)]
    lang: str
    model_lang: str
    watch: tuple[Watch, ...]
    theme: tuple[ThemeSettings, ...]
    bluesky: BlueskySettings
    x: XSettings
    mastodon: MastodonSettings
    kafka: KafkaSettings
    web: WebSettings
    alerts: AlertSettings
    digest: DigestSettings
    sources: dict[str, Table]

    def __post_init__(self) -> None:
        for kind, named in (("watches", self.watch), ("themes", self.theme)):
            names = [each.name.casefold() for each in named]
            if len(set(names)) < len(names):
                raise UsageError(
                    f"two {kind} are named {max(names, key=names.count)!r}: rename one"
                )

    def section(self, name: str, kind: type[Part]) -> Part:
        """A source's settings. One that has no section of its own has `[sources.NAME]`."""
        own = getattr(self, name, None)
        if isinstance(own, kind):
            return own
        return _convert(f"[sources.{name}]", self.sources.get(name, {}), kind)


def load_settings(
    config: str | Path | None = None, keywords: str | Iterable[str] | None = None, **options: object
) -> Settings:
    """Options that are None were not given. Keywords replace the watches, or pick them by name."""
    merged = tomllib.loads(files("monitor.defaults").joinpath("default.toml").read_text("utf-8"))
    _refuse_misspelt_variables(merged)
    layers = [*_from_file(config), *_from_environment(merged), *_from_options(options)]
    settings = _validate("default.toml", merged)
    for origin, layer in layers:
        merged = _merge(merged, layer)
        settings = _validate(origin, merged)
    keywords = [keywords] if isinstance(keywords, str) else [] if keywords is None else [*keywords]
    if not keywords:
        return settings
    if EVERYTHING in keywords:
        if set(keywords) != {EVERYTHING}:
            raise UsageError("the keyword * takes every post: give it alone")
        return msgspec.structs.replace(settings, watch=())
    named = {watch.name.casefold(): watch for watch in settings.watch}
    typed = {word.casefold(): word for word in map(str.strip, reversed(keywords))}
    order = dict.fromkeys(word.strip().casefold() for word in keywords)
    watches = tuple(named.get(key) or Watch(typed[key]) for key in order)
    return msgspec.structs.replace(settings, watch=watches)


def _from_file(path: str | Path | None) -> Iterator[tuple[str, Table]]:
    if name := path or os.environ.get("MONITOR_CONFIG"):
        try:
            yield str(name), tomllib.loads(Path(name).read_text("utf-8-sig"))
        except OSError as error:
            raise UsageError(f"cannot read the config file {name}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise UsageError(f"{name} is not UTF-8: save it again in that encoding") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UsageError(f"{name} is not valid TOML: {error}") from None


def _from_environment(defaults: Table, prefix: str = "MONITOR_") -> Iterator[tuple[str, Table]]:
    for key, default in defaults.items():
        variable = prefix + key.upper()
        if key == "client":  # librdkafka's own settings, which we do not list
            for name, setting in os.environ.items():
                if name.startswith(variable + "__"):
                    yield (
                        name,
                        {key: {name[len(variable) + 2 :].lower().replace("_", "."): setting}},
                    )
        elif isinstance(default, dict):
            for origin, layer in _from_environment(default, variable + "__"):
                yield origin, {key: layer}
        elif value := os.environ.get(variable):
            yield variable, {key: _as_list(variable, value) if isinstance(default, list) else value}


def _refuse_misspelt_variables(defaults: Table) -> None:
    """Only near misses: systemd and Kubernetes set MONITOR_ variables of their own."""
    known = ["CONFIG", "WEB_TOKEN"]
    for key, default in defaults.items():
        inner = [f"{key}__{name}" for name in default] if isinstance(default, dict) else [key]
        known += map(str.upper, inner)
    for variable in os.environ:
        name = variable.removeprefix("MONITOR_")
        if name == variable or name in known or name.startswith("KAFKA__CLIENT__"):
            continue
        if close := get_close_matches(name, known, n=1, cutoff=0.85):
            raise UsageError(f"unknown setting {variable}: did you mean MONITOR_{close[0]}?")


def _as_list(variable: str, value: str) -> object:
    try:
        return msgspec.json.decode(value) if value.startswith("[") else value.split()
    except msgspec.DecodeError:
        raise UsageError(f"{variable} must be a JSON list, or items split by spaces") from None


def _from_options(options: Table) -> Iterator[tuple[str, Table]]:
    """`web__port=80` stands for `port` under `[web]`."""
    for name, value in options.items():
        if value is not None:
            section, _, key = name.rpartition("__")
            layer = {key: str(value) if isinstance(value, Path) else value}
            yield "--" + key.replace("_", "-"), {section: layer} if section else layer


def _merge(base: Table, layer: Table) -> Table:
    merged = dict(base)
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            value = _merge(base[key], dict(_dotted(value)) if key == "client" else value)
        merged[key] = value
    return merged


def _dotted(table: Table) -> Iterator[tuple[str, object]]:
    """TOML reads an unquoted `sasl.username` as a table in a table."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", setting) for inner, setting in _dotted(value))
        else:
            yield key, value


def _validate(origin: str, table: Table) -> Settings:
    table = table | {name: None for name in ("retention", "forget_after") if table[name] == ""}
    table = _with_history(table) | {"x": _with_history(table["x"])}
    for name in ("lang", "model_lang"):
        typed = ",".join(map(str, table[name])) if isinstance(table[name], list) else table[name]
        try:
            table = table | {name: parse_languages(str(typed))}
        except UsageError as error:
            raise UsageError(f"{origin}: {name}: {error}") from None
    return _convert(origin, table, Settings)


def _with_history(table: Table) -> Table:
    """Unlike other durations, it may be 0."""
    is_zero = isinstance(table, dict) and re.fullmatch("[0:]+ ?[a-z]*", str(table["history"]))
    return table | {"history": None} if is_zero else table


def _convert(origin: str, table: Table, kind: type[Part]) -> Part:
    try:
        return msgspec.convert(table, kind, strict=False, dec_hook=_to_duration)
    except UsageError as error:
        raise UsageError(f"{origin}: {error}") from None
    except msgspec.ValidationError as error:
        raise UsageError(f"{origin}: {_explain(str(error))}") from None


def _to_duration(_kind: type, value: object) -> Duration:
    if isinstance(value, timedelta):
        return Duration(seconds=value.total_seconds())
    try:
        return Duration(seconds=parse_duration(str(value)).total_seconds())
    except UsageError as error:
        raise ValueError(error) from None


def _explain(complaint: str) -> str:
    """Puts msgspec's complaint in the words of a settings file."""
    problem, _, place = complaint.replace("`", "").partition(" - at $.")
    if unknown := re.match("Object contains unknown field (.*)", problem):
        name = f"{place}.{unknown[1]}".lstrip(".")
        return f"unknown setting {name!r}: check its spelling and its section"
    if problem.startswith("Invalid enum value"):
        return f"{place}: must be {' or '.join(get_args(Stream))}"
    for jargon, plain in _PLAIN_WORDS.items():
        problem = problem.replace(jargon, plain)
    return f"{place}: {problem[0].lower()}{problem[1:]}".removeprefix(": ")
