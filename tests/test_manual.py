"""The README and the manual: their examples run, and they name every command and setting."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tomllib
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command
from typer.testing import CliRunner

import monitor
from monitor.cli import app
from tests.insight.alerts.webhook import webhook
from tests.sentiment.invented import invent
from tests.servers.fixtures import serving
from tests.servers.jetstream import Jetstream
from tests.servers.kafka import Cluster
from tests.servers.mastodon import Mastodon
from tests.servers.x import X

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "models/README.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)

FILE = re.compile(
    r"(?<![\w/.-])[\w-]+(?:/(?= |$)|\.(?:csv|jsonl|xlsx|parquet|toml|pickle|db)\b(?:\.gz)?)"
)
OUTPUT = re.compile(r"(?:--output|-o|>|backup|demo --db) \S+")
ENDLESS = re.compile(r"monitor (serve|(run|relay)(?!.*--duration \d+s))|--follow|--speed")
# These need the network: NLTK's corpus, and a model on the hub.
ONLINE = re.compile("--recipe classic|OWNER/NAME")


def examples(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text("utf-8"), re.M | re.S)


def test_the_manual_names_every_command():
    assert [name for name in get_command(app).commands if f"monitor {name}" not in MANUAL] == []


def test_the_manual_names_every_setting():
    def names(table):
        for name, value in table.items():
            yield from names(value) if isinstance(value, dict) and value else [name]

    settings = names(tomllib.loads((ROOT / "config/default.toml").read_text("utf-8")))
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", MANUAL, re.S))
    assert [name for name in settings if not re.search(rf"(?i)(\b|_){name}\b", code)] == []


def test_the_manual_names_every_public_function():
    assert [name for name in monitor.__all__ if not re.search(rf"[`. ]{name}[`(,]", MANUAL)] == []


def pages_with(language):
    pages = [page for page in PAGES if examples(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def loopback(monkeypatch):
    """Every address that an example could reach is a stand-in, whatever the page exports."""
    with ExitStack() as stack:
        for kind in (Jetstream, Mastodon, X, Cluster):
            stack.enter_context(serving(kind(), monkeypatch))
        monkeypatch.setenv("MONITOR_ALERTS__URLS", stack.enter_context(webhook()).url)
        monkeypatch.setenv("MONITOR_WEB__PORT", "0")
        monkeypatch.setenv("URL", Path("piped.jsonl").absolute().as_uri())
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        provide("piped.jsonl monitor.db")
        yield stack


def provide(example):
    """Makes the files that it reads, by their names."""
    posts = pd.DataFrame(invent(120), columns=["text", "label"])
    posts["text"] = [f"{text} {('Acme', 'Zorbly')[n % 2]}" for n, text in enumerate(posts.text)]
    posts["id"] = posts["author"] = posts.index.astype(str)
    posts["created_at"] = pd.date_range(end=datetime.now(UTC), periods=len(posts), freq="2min")
    posts["created_at"] = posts.created_at.map(pd.Timestamp.isoformat)
    for name in FILE.findall(OUTPUT.sub("", example)):
        path = Path(name + "posts.csv" * name.endswith("/"))
        if path.exists():
            continue
        path.parent.mkdir(exist_ok=True)
        match path.suffixes[0]:
            case ".csv":
                posts.to_csv(path, index=False)
            case ".jsonl":
                posts.to_json(path, orient="records", lines=True)
            case ".xlsx":
                posts.to_excel(path, index=False)
            case ".parquet":
                posts.to_parquet(path)
            case ".toml":
                path.write_text('[[watch]]\nname = "acme"\n')
            case ".pickle":
                shutil.copy(ROOT / "models/default.pickle", path)
            case ".db":
                monitor.replay(posts, ["acme", "zorbly"], db=path)


@pages_with("python")
def test_python_examples_run(page, loopback):
    names = {}
    for example in examples(page, "python"):
        provide(example)
        exec(compile(example, page.name, "exec"), names)


@pages_with("sh")
def test_shell_examples_run(page, loopback):
    """Lines that install or administer are passed over, and a benchmark need only exist."""
    address = None
    for line in "".join(examples(page, "sh")).splitlines():
        line = re.sub(r"\s+#.*", "", line).strip().replace("0.0.0.0", "127.0.0.1")
        line = re.sub(r"--duration \S+", "--duration 10s", line)
        line = line.replace("./my-model", shlex.quote(str(ROOT / "models/referee")))
        if module := re.search(r"python -m (\S+)", line):
            assert find_spec(module[1]), line
        if not re.match(r"(.*\| )?(monitor|curl) ", line) or ONLINE.search(line):
            continue
        provide(line)
        if line.startswith("monitor serve"):
            address = loopback.enter_context(running(line, r"http://[\d.:]+"))
        elif ENDLESS.search(line):
            with running(line, r"\S"):
                pass
        else:
            status, said = execute(line.replace("http://localhost:8000", address or ""))
            # No monitor is left running, and the checks of health say so.
            unwell = "error: 503" in said or ("monitor status" in line and "stopped" in said)
            assert status == 0 or unwell, f"{line}\n{said}"


def execute(line):
    """Gives its status and output. It starts a shell only if it needs one, to save time."""
    if re.search("[|>$]|^curl", line):
        command = ["bash", "-o", "pipefail", "-c", line.replace("curl", "curl -f")]
        done = subprocess.run(command, input="", capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr
    result = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
    return result.exit_code, result.output


@contextmanager
def running(line, ready):
    """Gives what it printed to show that it had started, and then stops it as a user would."""
    with subprocess.Popen(shlex.split(line), stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (found := re.search(ready, said)):
                more = process.stderr.readline()
                assert more, f"{line}\n{said}"
                said += more
            yield found[0]
        finally:
            process.terminate()
        said += process.stderr.read()
    assert process.returncode in (0, 128 + signal.SIGTERM) and "error" not in said.lower(), said
