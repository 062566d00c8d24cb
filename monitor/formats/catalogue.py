"""The platforms' formats, in the order that a record is tried against them."""

from collections.abc import Callable, Iterable, Set
from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from monitor.formats import bluesky, mastodon, reddit, x, x_legacy
from monitor.records import Event

SCALAR = str | int | float | bool | None
_ID_WITH_NO_TIME = int | float | Annotated[str, msgspec.Meta(pattern=r"^\d{0,14}$|\D")] | None
_FLAT_CLUES = {"author_id": int | None, "__twarc": None} | dict.fromkeys(x.MARKS)


class Format(Struct, frozen=True, eq=False):
    """A record has the first format whose struct accepts it.

    `clues` holds keys of which the struct needs at least one. With each goes what else, in a
    record of another format, that key may hold. It also needs one of `company`, if given.
    """

    record: type[Struct]
    convert: Callable[[Any], Event]  # or raises Malformed
    clues: dict[str, Any]
    company: tuple[str, ...] = ()

    def may_have(self, keys: Set[str]) -> bool:
        if keys.isdisjoint(self.clues) or (self.company and keys.isdisjoint(self.company)):
            return False
        return all(f.encode_name in keys for f in msgspec.structs.fields(self.record) if f.required)


FORMATS = (
    Format(x.Line, x.from_line, {"data": SCALAR}),
    Format(bluesky.EventV1, bluesky.from_v1, {"time_us": None}),
    Format(bluesky.EventV2, bluesky.from_v2, {"$type": None}),
    Format(mastodon.Status, mastodon.to_post, {"account": SCALAR}),
    Format(reddit.Thing, reddit.to_post, {"created_utc": None}, ("body", "title")),
    Format(x_legacy.Scraped, x_legacy.from_scraped, {"_type": None}),
    Format(x_legacy.Status, x_legacy.from_status, {"id_str": None}, ("user", "full_text")),
    Format(x_legacy.ArchiveEntry, x_legacy.from_archive, {"tweet": SCALAR}),
    Format(x_legacy.DeleteNotice, x_legacy.from_delete_notice, {"delete": SCALAR}),
    Format(x.FlatTweet, x.from_flat, _FLAT_CLUES),
)


def plain_guards(formats: Iterable[Format], keys: Set[str], x_like: bool) -> dict[str, Any]:
    """Types for some of these keys, which no record in one of the formats can meet.

    If `x_like`, they have an `author_id` such as X's, so the id and author must tell them apart.
    """
    found = {k: kind for form in formats if form.may_have(keys) for k, kind in form.clues.items()}
    if x_like and "author_id" in found:
        found |= {"author_id": SCALAR, "id": _ID_WITH_NO_TIME, "author": SCALAR}
    return found


@cache
def exclusive_record(form: Format) -> type[Struct]:
    """Also refuses any record that an earlier format might claim, so it may be tried first."""
    earlier = {k: v for other in FORMATS[: FORMATS.index(form)] for k, v in other.clues.items()}
    names = {f"guard{index}": key for index, key in enumerate(earlier)}
    fields = [(name, earlier[key], None) for name, key in names.items()]
    return msgspec.defstruct("Only", fields, bases=(form.record,), rename=names, kw_only=True)
