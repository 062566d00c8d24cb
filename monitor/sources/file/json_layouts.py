"""JSON records: one on each line, or spanning lines, in an array or simply one after another."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import filterfalse

from msgspec import Raw, Struct

from monitor.formats.decoder import LISTS
from monitor.formats.parsing import Malformed, parse
from monitor.sources.file.scanner import Chunk, whole_lines

_BETWEEN = re.compile(rb"[\s,;\[\]]*")
LIST_OPENING = rb'(?<!\\)"(?:%b)"\s*:\s*\[' % "|".join(LISTS).encode()
_BETWEEN_LISTS = re.compile(rb"(?s)(?:[\s,]++|\].*?%b)*" % LIST_OPENING)
_OPENING = re.compile(rb'\{\s*"[^"]{0,100}"')
_STRING = rb'"(?:[^"\\\n]++|\\.?)*+"?'
_NEXT_BRACE = re.compile(rb'(?:[^"{}]++|' + _STRING + rb")*+([{}])")
_STRAY = re.compile(_STRING + rb"|[^,\]\n{]+")
_GUESSES = 4
_DEEPEST = 20_000  # far past what the parser takes; cutting here keeps the scan linear


class JsonLines:
    start, by_line = 0, True

    def split(self, buffer: bytes, *, last: bool, single: bool) -> Chunk:
        lines, size = whole_lines(buffer, last, single)
        if not (blank := sum(map(bytes.isspace, lines))):
            return Chunk(lines, size, len(lines) - last, int)
        kept = list(filterfalse(bytes.isspace, lines))
        numbers = cache(lambda: [n for n, line in enumerate(lines) if not line.isspace()])
        return Chunk(kept, size, len(lines) - last, lambda index: numbers()[index], blank)


class JsonArray(Struct):
    start: int
    wrapped: bool = False  # the list is in an object, whose other members are passed over
    by_line = False

    def split(self, buffer: bytes, *, last: bool, single: bool) -> Chunk:
        records: list[bytes | Raw] = []
        at = self._skip(buffer, 0, last)
        if not single:
            at = _take_many(buffer, at, records)
        while at < len(buffer) and not (single and records) and buffer[at] != ord("]"):
            if (end := _end_of_element(buffer, at)) is None and not last:
                break
            if end is None and len(pieces := _cut_at_openings(buffer, at)) > 1:
                for piece in pieces:
                    records += self.split(piece, last=True, single=False).records
            else:
                records.append(buffer[at:end])
            at = self._skip(buffer, end or len(buffer), last)
        lines = cache(lambda: list(_lines_before(buffer, records)))
        return Chunk(records, at, buffer.count(b"\n", 0, at), lambda index: lines()[index])

    def _skip(self, buffer: bytes, at: int, last: bool) -> int:
        """Waits at the end of a wrapped list, until the next one opens or the file ends."""
        between = (_BETWEEN_LISTS if self.wrapped else _BETWEEN).match(buffer, at)
        at = between.end() if between else at
        return len(buffer) if last and buffer.startswith(b"]", at) else at


def _take_many(buffer: bytes, at: int, records: list[bytes | Raw]) -> int:
    """Elements mostly open alike. Cut at the last such opening, and let the parser confirm it."""
    cut = len(buffer)
    if opening := _OPENING.match(buffer, at):
        for _ in range(_GUESSES):
            if (cut := buffer.rfind(opening[0], at + 1, cut)) < 0:
                break
            comma = buffer.rfind(b"}", at, cut) + 1
            if buffer[comma:cut].strip() == b",":
                with suppress(Malformed):
                    found = parse(list[Raw], b"".join((b"[", memoryview(buffer)[at:comma], b"]")))
                    if any(memoryview(element)[0] == ord("[") for element in found):
                        break  # only the careful scan opens nested arrays
                    records += found
                    return cut
    return at


def _cut_at_openings(buffer: bytes, at: int) -> list[bytes]:
    """An element that is never closed must not swallow later ones, whose lines open alike."""
    opening = _OPENING.match(buffer, at)
    return re.split(rb"\n[ \t]*(?=%b)" % re.escape(opening[0]), buffer[at:]) if opening else []


def _end_of_element(buffer: bytes, at: int) -> int | None:
    """Goes by braces alone, so that a broken element is still one record."""
    if not buffer.startswith(b"{", at):
        stray = _STRAY.match(buffer, at)
        return stray.end() if stray and stray.end() < len(buffer) else None
    depth = 0
    while brace := _NEXT_BRACE.match(buffer, at):
        depth += 1 if brace[1] == b"{" else -1
        at = brace.end()
        if depth in (0, _DEEPEST):
            return at
    return None


def _lines_before(buffer: bytes, records: Sequence[bytes | Raw]) -> Iterator[int]:
    lines = counted = end = 0
    for record in map(bytes, records):
        start = buffer.find(record, end)
        lines += buffer.count(b"\n", counted, start)
        counted, end = start, start + len(record)
        yield lines
