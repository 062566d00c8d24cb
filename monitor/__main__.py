"""The command's entry, which makes the process safe before anything slow is imported."""

import os
import signal
import sys
from contextlib import suppress
from types import FrameType

INTERRUPTED = 128 + signal.SIGINT


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed, so its number would go to the database
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    try:
        from monitor import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # its reader has gone, and Python would say so as it exits
            with suppress(OSError):
                sys.stdout.close()


def _interrupt(_number: int, frame: FrameType | None) -> None:
    """A library that is being imported would turn a KeyboardInterrupt into its own traceback."""
    while frame:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            os._exit(INTERRUPTED)
        frame = frame.f_back
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
