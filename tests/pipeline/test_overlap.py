import itertools
import os
import signal
import sys
from threading import Event

import pytest

from monitor.errors import MonitorError
from monitor.pipeline.overlap import in_process, in_thread

forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks a reader")


def failing():
    yield from range(5)
    raise MonitorError("the source broke")


def test_a_threads_error_comes_after_its_items():
    items = in_thread(failing())
    assert list(itertools.islice(items, 5)) == [0, 1, 2, 3, 4]
    with pytest.raises(MonitorError, match="the source broke"):
        next(items)


def test_items_that_pile_up_are_merged_in_order():
    all_made = Event()

    def singles():
        yield from ([number] for number in range(50))
        all_made.set()

    items = in_thread(singles(), lambda waiting, new: waiting.extend(new) is None)
    first = next(items)
    assert all_made.wait(30)
    rest = list(items)
    assert len(rest) <= 1
    assert [number for item in [first, *rest] for number in item] == list(range(50))


@forks
def test_a_childs_error_comes_after_its_items():
    with in_process(failing(), int, Event()) as items:
        assert list(itertools.islice(items, 5)) == [0, 1, 2, 3, 4]
        with pytest.raises(MonitorError, match="the source broke"):
            next(items)


@forks
def test_a_stop_reaches_the_child_and_what_it_read_still_arrives():
    stop = Event()

    def until_stopped():
        yield "first"
        stop.wait()
        yield "last"

    with in_process(until_stopped(), str, stop) as items:
        assert next(items) == "first"
        stop.set()
        assert list(items) == ["last"]


@forks
@pytest.mark.timeout(60)
def test_a_stop_reaches_a_child_that_was_suspended():
    stop = Event()

    def suspended():
        yield os.getpid()
        os.kill(os.getpid(), signal.SIGSTOP)
        stop.wait()

    with in_process(suspended(), int, stop) as items:
        child = next(items)
        stop.set()
        assert list(items) == []
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


@forks
def test_a_killed_child_is_not_taken_for_the_end():
    def dying():
        yield 1
        os.kill(os.getpid(), signal.SIGKILL)

    with in_process(dying(), int, Event()) as items, pytest.raises(MonitorError, match="killed"):
        list(items)
