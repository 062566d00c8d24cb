"""Tells the user how far training has come, in lines that also suit a log file."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")

log = logging.getLogger(__name__)


def steps(items: Sequence[Item], describe: Callable[[Item], str]) -> Iterator[Item]:
    for number, item in enumerate(items, 1):
        log.info("[%d/%d] %s", number, len(items), describe(item))
        yield item
