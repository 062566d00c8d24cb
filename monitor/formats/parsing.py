"""What every format shares: typed JSON parsing, and one way to say why a record is unusable."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

import msgspec

from monitor.records import Outcome, Post, Skipped
from monitor.times import ANY_TIMES, TimeReader, UnknownOrder

if TYPE_CHECKING:
    from monitor.formats.identity import Copies

T = TypeVar("T")
Json = bytes | str | msgspec.Raw

MAX_ID_BYTES = 512  # well within what a database can index
ShortId = Annotated[str, msgspec.Meta(min_length=1, max_length=100)]

NOT_A_POST = Skipped(Outcome.NOT_A_POST)
NEWEST_VERSION = 2**63 - 2
# What a msgspec decoder raises on bad input. Malformed is a ValueError too.
FAILURES = (msgspec.DecodeError, ValueError, RecursionError)
_LONE_SURROGATE = re.compile(
    rb"\\ud[89ab]..(?!\\ud[c-f]|.{0,5}$)|\\ud[89ab]..\"|(?<!\\ud[89ab]..)\\ud[c-f]", re.IGNORECASE
)
_COUNT = re.compile(r"(\d{1,15}(?:\.\d+)?(?:E\+?\d\d?)?)([KM]?)")
_THOUSANDS = re.compile(r"[,.'\s](?=\d{3}\b)")
_NO_WORDS = {"[deleted]", "[removed]", "Comment", "", "NA", "N/A", "NaN", "nan", "None", "null"}

decoder_for: Callable[[Any], Any] = lru_cache(1024)(msgspec.json.Decoder)


class Malformed(ValueError):
    """A record cannot be read. The message is the cause."""

    cells: Sequence[str] = ()  # of a table's row, as far as they can be told

    def skipped(self) -> Skipped:
        return Skipped(Outcome.MALFORMED, str(self))


class Misread(Malformed):
    """The record shows that others in its file may be read wrongly, so the file must stop."""


class NotUtf8(Malformed):
    def __init__(self) -> None:
        super().__init__("not UTF-8 text: name the encoding with --encoding, such as cp1252")


class Origin(msgspec.Struct):
    """Where records come from."""

    id_prefix: str  # with its number, for a record that has no id where `copies` are not counted
    reject: Callable[[int, Malformed], Skipped]  # the event for the bad record at this index
    count: int = 0  # records so far, blank ones aside
    times: TimeReader = ANY_TIMES
    copies: "Copies | None" = None


def parse(kind: type[T], record: Json) -> T:
    """Raises Malformed and nothing else."""
    try:
        return cast("T", decoder_for(kind).decode(record))
    except RecursionError:
        raise Malformed("JSON nested too deeply") from None
    except FAILURES as error:
        if isinstance(error, UnicodeError) or "invalid utf-8" in str(error).lower():
            raise NotUtf8 from None
        raise Malformed(_explain(error, record)) from None


def _explain(error: Exception, record: Json) -> str:
    encoded = record.encode() if isinstance(record, str) else bytes(record)
    if not isinstance(error, msgspec.ValidationError) and _LONE_SURROGATE.search(encoded):
        return "the JSON holds half a character (a lone surrogate)"
    if str(error) == "Input data was truncated":
        return "the JSON is cut off"
    complaint = str(error).replace("JSON is malformed", "broken JSON").replace(" - at `$.", " at `")
    return complaint[0].lower() + complaint[1:200]


def read_time(value: object, times: TimeReader = ANY_TIMES) -> datetime | None:
    try:
        return times.read(value)
    except UnknownOrder as error:
        raise Misread(f"{value!r} {error}") from None
    except (ValueError, OverflowError, OSError, KeyError):
        raise Malformed(
            f"{str(value)[:60]!r} is not a time: name the spelling with --time-format, "
            "or another field with --time-field ('' for none)"
        ) from None


def read_count(value: object) -> int | None:
    """`12`, `1,234` or `1.2K`. Anything else is no count, and no fault of the post."""
    if value is None or type(value) is int:
        return value if value is not None and 0 <= value < 10**15 else None
    found = _COUNT.fullmatch(_THOUSANDS.sub("", str(value).strip().upper()))
    return (
        round(float(found[1]) * {"": 1, "K": 1e3, "M": 1e6}[found[2]]) % 10**15 if found else None
    )


def with_reach(
    post: Post, likes: object, reposts: object, followers: object, repost: object, reply: object
) -> Post:
    """A repost's counts are those of the original."""
    if not repost:
        post.likes, post.reposts = read_count(likes), read_count(reposts)
    post.followers, post.repost, post.reply = read_count(followers), bool(repost), bool(reply)
    return post


def with_title(title: object, body: T) -> T | str:
    """Some exports make the title from the body's first words."""
    if not isinstance(title, str) or title in _NO_WORDS or not isinstance(body, str | None):
        return body
    if body is None or body.strip() in _NO_WORDS:
        return title
    return body if title.rstrip(".… ") in body[: len(title) + 20] else f"{title}\n\n{body}"


def checked_id(post_id: str) -> str:
    if len(post_id.encode()) > MAX_ID_BYTES:
        raise Malformed(f"the id is longer than {MAX_ID_BYTES} bytes")
    return post_id


def unescape(text: str) -> str:
    """Undoes, once, the three HTML entities that X and Reddit write."""
    if "&" not in text:
        return text
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def one_language(declared: object) -> str | None:
    """English if the post declares it at all, else the first it declares."""
    if not isinstance(declared, list):
        return declared if isinstance(declared, str) else None
    first = None
    for tag in declared:
        if isinstance(tag, str):
            if tag == "en" or tag.lower().partition("-")[0] == "en":
                return tag
            first = first or tag
    return first
