"""Rewrites well-formed CSV as JSON arrays, in whole-buffer steps, for a far faster parser."""

import re
from functools import cache

from msgspec import Struct

_QUOTED = b"\0"  # stands for a quoted stretch
_LONE_RETURN = re.compile(rb"\r(?!\n)")


class Rewritten(Struct):
    json: bytes
    size: int  # of the CSV that it stands for
    newlines_in_cells: int


def csv_to_json(buffer: bytes, separator: bytes, keep_returns: bool) -> Rewritten | None:
    """The whole rows at the buffer's front, or None if their quoting is irregular."""
    if _QUOTED in buffer:
        return None
    parts = buffer.split(b'"')  # those at even indexes lie outside quotes
    size = len(buffer)
    while parts and (len(parts) % 2 == 0 or b"\n" not in parts[-1]):
        size -= len(parts.pop()) + 1
    if not parts:
        return None
    parts[-1], _, partial = parts[-1].rpartition(b"\n")
    size -= len(partial)
    if b"\\" in buffer:
        parts = [part.replace(b"\\", b"\\\\") for part in parts]

    outside = b"\n%b\n" % _QUOTED.join(parts[::2])
    if b"\r" in outside and not _LONE_RETURN.search(outside):
        outside = outside.replace(b"\r", b"")
    if b"\r" in outside or _stray_quote(separator).search(outside):
        return None
    outside = outside.replace(separator, b'","').replace(b"\n", b'"],["')
    # Nothing between two quoted stretches means a doubled quote.
    parts[::2] = [part or b'\\"' for part in outside.split(_QUOTED)]
    parts[0] = b"[" + parts[0][3:]
    parts[-1] = parts[-1][:-3] + b"]"
    text = b"".join(parts)
    if separator == b"\t" and separator in text:  # inside quotes, which may well be literal ones
        return None
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\\r\n" if keep_returns else b"\n")
    one_line = text.replace(b"\n", b"\\n")
    return Rewritten(one_line.replace(b"\t", b"\\t"), size, len(one_line) - len(text))


@cache
def _stray_quote(separator: bytes) -> re.Pattern[bytes]:
    """Finds a quoted stretch that does not fill its cell."""
    edge = b"[%b\n\0]" % re.escape(separator)
    return re.compile(b"\0(?:(?<!%b\0)|(?!%b))" % (edge, edge))
