import logging
import subprocess
import sys
from pathlib import Path

import pytest

from monitor.conditions import State
from monitor.errors import UsageError
from tests.servers.harness import until
from tests.sources.kafka.working import tweet, working

SECRET = "password-that-must-stay-secret"


def configured(lines):
    Path("monitor.toml").write_text(f'[[watch]]\nname = "acme"\n[kafka.client]\n{lines}')
    return working(config=Path("monitor.toml"))


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('"enable.auto.offset.store" = true', "relies on enable.auto.offset.store = false"),
        ('auto.offset.reset = "latest"', "relies on auto.offset.reset = earliest"),
        ('"request.required.acks" = 1', "relies on request.required.acks = all"),
        ('"group.id" = "mine"', "set kafka.group instead"),
        ('"no.such.thing" = 1', 'No such configuration property: "no.such.thing"'),
        ('"security.protocol" = "pigeon"', 'Invalid value "pigeon"'),
        ('"oauth_cb" = "text"', "oauth_cb"),
        (f'"ssl.key.pem" = "{SECRET}"\n"security.protocol" = "ssl"', "ssl.key.pem"),
        (f'"sasl.password" = "{SECRET}"\n"security.protocol" = "{SECRET}"', r'value "\*\*\*"'),
    ],
)
def test_a_bad_setting_is_named(kafka, line, complaint, capfd):
    with pytest.raises(UsageError, match=complaint) as refusal, configured(line):
        pass
    assert SECRET not in str(refusal.value) + capfd.readouterr().err


def test_settings_reach_the_client_and_its_debugging_holds_no_secret(kafka, caplog, capfd):
    caplog.set_level(logging.INFO)
    kafka.send([tweet(1)])
    with configured(f'debug = "all"\nclient.rack = "rack-9"\nsasl.password = "{SECRET}"') as member:
        member.wait_for_records(1)
        until(lambda: "client.rack = rack-9" in caplog.text)
    assert SECRET not in caplog.text + capfd.readouterr().err


def test_a_broker_that_speaks_no_tls_is_down_with_the_cause(kafka):
    with configured('security.protocol = "ssl"') as member:
        assert "SSL" in member.wait_until_in(State.DOWN).detail.upper()


@pytest.mark.parametrize("arguments", [["relay", "acme"], ["run", "acme", "--source=kafka"]])
def test_without_the_extra_it_says_how_to_install_it(arguments):
    script = (
        "import sys; sys.modules['confluent_kafka'] = None; from monitor.cli import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.startswith("error: Kafka needs the `kafka` extra")
