"""Turns Ctrl-C and SIGTERM into a request to stop once what was read is committed, and SIGHUP
into one to read the settings again.
"""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Stop(Event):
    signal_number = 0


@contextmanager
def stop_on_signal() -> Iterator[Stop]:
    """A second signal ends the process at once, which the store survives."""
    stop = Stop()

    def request_stop(received: int, _frame: object) -> None:
        stop.signal_number = received
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        stop.set()

    previous = {number: signal.signal(number, request_stop) for number in STOP_SIGNALS}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def reload_on_hangup(asked: Event, stop: Event) -> Iterator[None]:
    """The SIGHUP of a terminal that closes is a stop, or the monitor would run on unseen."""
    if os.name != "posix":
        yield
        return
    had_terminal = os.isatty(2)

    def hang_up(_number: int, _frame: object) -> None:
        (stop if had_terminal and not os.isatty(2) else asked).set()

    previous = signal.signal(signal.SIGHUP, hang_up)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, previous)
