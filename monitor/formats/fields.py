"""Which column or key of a plain record holds what."""

import re
from collections.abc import Sequence

from msgspec import Struct

from monitor.times import DateOrder

# Normalised, and the first that a record has is taken.
_USUAL = {
    "text": "fulltext text tweet tweettext rawcontent content body message posttext postcontent "
    "tweetcontent commenttext commentbody comment post reviewtext review sentence",
    "id": "tweetid statusid idstr commentid id postid messageid",
    "time": "createdat createdutc timestamp datetime created createddate createdtime tweetcreated "
    "tweetcreatedat publishedat postedat postdate tweetdate timestampms date time",
    "author": "author username screenname user handle authorusername authorname userscreenname "
    "authorid userid",
    "lang": "lang language langs",
    "url": "url permalink link tweeturl posturl",
    "source": "platform source",
}
USUAL_NAMES = {role: tuple(names.split()) for role, names in _USUAL.items()}
KNOWN_NAMES = frozenset(name for names in USUAL_NAMES.values() for name in names)
EXPORT_NAMES = frozenset({"keyword", "source", "postid", "sentiment"})  # `monitor query` wrote it

_NOT_IN_NAME = re.compile(r"\(utc\)|[\W_]+")


class Fields(Struct, frozen=True):
    """What the user says of plain records. `a.b` reaches into a JSON object; "" is no field."""

    text_field: str | None = None
    id_field: str | None = None
    time_field: str | None = None
    author_field: str | None = None
    lang_field: str | None = None
    url_field: str | None = None
    date_order: DateOrder | None = None

    def named(self) -> dict[str, str]:
        """The user's field for each role that has one."""
        names = {role: getattr(self, f"{role}_field", None) for role in _USUAL}
        return {role: name for role, name in names.items() if name is not None}

    def text_names(self) -> tuple[str, ...]:
        return (normalise(self.text_field),) if self.text_field else USUAL_NAMES["text"]


class Place(Struct, frozen=True):
    """Where a value is: under the key with this index, then down this path."""

    index: int
    path: tuple[str, ...] = ()


def normalise(name: str) -> str:
    """`Created At`, `created_at` and `createdAt` are one name."""
    return _NOT_IN_NAME.sub("", name.casefold()) or name.strip()


def is_export(keys: Sequence[str]) -> bool:
    return EXPORT_NAMES.issubset(map(normalise, keys))


def locate(keys: Sequence[str], fields: Fields) -> dict[str, list[Place]]:
    """For each role, the places that could fill it, best first."""
    indexes: dict[str, list[int]] = {}
    for index, key in sorted(enumerate(keys), key=lambda pair: pair[1], reverse=True):
        indexes.setdefault(normalise(key), []).append(index)

    def find(name: str, *path: str) -> list[Place]:
        return [Place(index, path) for index in indexes.get(normalise(name), ())]

    usual = USUAL_NAMES | ({"id": ("postid",)} if is_export(keys) else {})
    places = {
        role: [Place(index) for name in names for index in indexes.get(name, ())]
        for role, names in usual.items()
    }
    for role, name in fields.named().items():
        found = (find(name) or find(*name.split("."))) if name else []
        places[role] = sorted(found, key=lambda place: keys[place.index] != name)
    if places["time"] and (name := normalise(keys[places["time"][0].index])).endswith("date"):
        places["clock"] = find(name.removesuffix("date") + "time")
    if not fields.text_field and find("full_text"):
        places["short_text"] = find("text")
    return {role: found for role, found in places.items() if found}


def list_names(keys: Sequence[str]) -> str:
    """For a message that says what was found."""
    shown = ", ".join(repr(key[:30]) for key in keys[:12]) or "nothing"
    return shown + (f" and {len(keys) - 12} more" if len(keys) > 12 else "")
