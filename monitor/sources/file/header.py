"""Finds a table's header among the title rows, and the separator that it uses."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from monitor.formats.fields import KNOWN_NAMES, normalise

NO_SEPARATOR = "\x1f"  # for a single column, whose commas are text
_SEPARATORS = ",\t;|"
_LONGEST = 1 << 16
_WIDEST_TITLE = 2  # that could pass for a header: a label and its value
_NAME = re.compile(r"\s*(?!\d)(?:[\w.:#%()/-]+(?:\s+|$)){0,3}")


class Header(Struct):
    names: list[str]
    separator: str
    padded: bool = False  # a space follows each separator
    end: int = 0  # in bytes from the file's start
    unnamed: int = 0  # columns after the last name

    def count(self, names: Collection[str] = KNOWN_NAMES) -> int:
        return sum(normalise(name) in names for name in self.names)


def find_header(lines: Sequence[bytes], wanted: Collection[str]) -> Header | None:
    """It has a wanted name, and more of the usual names than any title that has one too."""
    headers, widest, settled = [], 0, False
    for header in _readings(lines):
        # Under a line as wide, a row of data may just happen to hold a word such as `tweet`.
        all_names = all(map(_NAME.fullmatch, header.names))
        if header.count(wanted) and (len(header.names) > widest or (all_names and not settled)):
            headers.append(header)
            settled = all_names and len(header.names) > _WIDEST_TITLE
        widest = max(widest, len(header.names))
    return max(headers, key=Header.count, default=None)


def likeliest_names(lines: Sequence[bytes]) -> list[str]:
    """What to show the user when no line has a wanted name."""
    ranked = sorted(_readings(lines), key=lambda line: (-line.count(), len(line.names) < 2))
    return ranked[0].names if ranked else []


def _readings(lines: Sequence[bytes]) -> Iterator[Header]:
    """Each line as a header, with the separator that gives the most usual names, or else cells."""
    end = 0
    for line in lines:
        end += len(line)
        if len(line) > _LONGEST:
            continue
        text = line.decode(errors="replace").rstrip("\r\n")
        with suppress(csv.Error):
            splits = {
                separator: next(csv.reader([text], delimiter=separator, skipinitialspace=True))
                for separator in NO_SEPARATOR + _SEPARATORS
            }
            separator = max(splits, key=lambda s: (Header(splits[s], s).count(), len(splits[s])))
            names = splits[separator]
            width = len(names)
            while names and not names[-1].strip():
                names.pop()
            yield Header(names, separator, separator + " " in text, end, width - len(names))
