"""Runs one stage of the pipeline beside the next, keeping the order of its items."""

import multiprocessing
import os
import signal
import sys
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Condition, Event, Thread
from typing import TypeVar

import msgspec

from monitor.errors import MonitorError

T = TypeVar("T")


def in_thread(
    items: Iterable[T], absorb: Callable[[T, T], bool] = lambda *_: False, linger: float = 0
) -> Generator[T, None, None]:
    """Pulls the next item while the caller works on this one, and then waits.

    `absorb` may merge a new item into the one that is waiting, and says whether it did. That one
    gets `linger` seconds to fill up.
    An error is raised here, after the items that came before it.
    """
    waiting: deque[T] = deque()
    changed = Condition()
    ended: list[BaseException | None] = []

    def produce() -> None:
        failure = None
        try:
            for item in items:
                with changed:
                    if not (waiting and absorb(waiting[-1], item)):
                        waiting.append(item)
                        changed.notify()
                        changed.wait_for(lambda: len(waiting) < 2 or ended)
                if ended:
                    break
        except BaseException as error:
            failure = error
        with changed:
            ended.append(failure)
            changed.notify()

    Thread(target=produce, name="pipeline", daemon=True).start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or ended)
                changed.wait_for(lambda: len(waiting) > 1 or ended, linger)
                if not waiting:
                    break
                item = waiting.popleft()
                changed.notify()
            yield item
        if ended[0]:
            raise ended[0]
    finally:
        with changed:
            ended.append(None)
            changed.notify()


def can_fork() -> bool:
    """Only with no threads, even a library's own. A pool's worker may have no children."""
    alone = sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1
    return alone and not multiprocessing.current_process().daemon


@contextmanager
def in_process(items: Iterable[T], kind: type[T], stop: Event) -> Iterator[Iterator[T]]:
    """Pulls the items in a forked process. They must be lazy, and end once `stop` is set."""
    context = multiprocessing.get_context("fork")
    near, far = context.Pipe()
    child = context.Process(target=_send, args=(items, far, near, stop))
    child.start()
    far.close()
    done = Event()

    def pass_on_stop() -> None:
        """The child may have been suspended, even halfway through a message."""
        told = False
        while not done.wait(0.05):
            if stop.is_set() and child.pid:
                with suppress(ConnectionError, ProcessLookupError):  # it has finished already
                    os.kill(child.pid, signal.SIGCONT)
                    if not told:
                        told = True
                        near.send_bytes(b"")

    (messenger := Thread(target=pass_on_stop, daemon=True)).start()
    try:
        yield _receive(near, kind)
    finally:
        done.set()
        messenger.join()
        child.kill()
        child.join()


def _send(items: Iterable[object], pipe: Connection, parents_end: Connection, stop: Event) -> None:
    def obey_parent() -> None:
        try:
            while True:
                pipe.recv_bytes()
                stop.set()
        finally:
            os._exit(1)  # the parent is gone

    parents_end.close()
    os.nice(3)  # when cores are short, the later stages are the slower ones
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with suppress(OSError):  # multiprocessing has put /dev/null in its place
        sys.stdin = open(0, closefd=False)  # noqa: SIM115
    Thread(target=obey_parent, daemon=True).start()
    failure = None
    try:
        for item in items:
            pipe.send_bytes(msgspec.msgpack.encode(item))
    except Exception as error:
        error.add_note(traceback.format_exc())
        failure = error
    with suppress(ConnectionError):
        pipe.send_bytes(b"")
        pipe.send(failure)


def _receive(pipe: Connection, kind: type[T]) -> Iterator[T]:
    try:
        yield from map(msgspec.msgpack.Decoder(kind).decode, iter(pipe.recv_bytes, b""))
        failure = pipe.recv()
    except (EOFError, OSError):
        raise MonitorError("the reading process was killed: run the command again") from None
    if failure:
        raise failure
