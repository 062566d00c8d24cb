"""What any command does when its process is treated roughly."""

import os
import subprocess
import sys

import pytest

from monitor.store.database import open_database
from tests import support
from tests.conftest import MONITOR

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and a shell")

INTERRUPTED_IMPORT = """
import signal, sys

class Interrupter:
    def find_spec(self, name, *_):
        if name == library:
            signal.raise_signal(signal.SIGINT)

library, sys.argv = sys.argv[1], ["monitor", "query"]
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupter())
from monitor.__main__ import main
main()
"""


@pytest.mark.parametrize("library", ["typer", "sqlalchemy"])
def test_ctrl_c_while_it_starts_says_nothing(library):
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT, library], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


def test_a_closed_standard_output_is_no_error():
    with open_database("monitor.db", write=True) as database:
        support.feed(database, [support.post(1)])
    command = ["sh", "-c", '"$@" >&-', "-", *MONITOR, "query", "--format=csv"]
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_nor_is_one_that_nobody_reads():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*MONITOR, "--version"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr == b""
