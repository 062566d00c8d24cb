"""Which column or key of a plain record holds what. The names are in `exports.toml`."""

import re
import tomllib
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec import Struct

from monitor.times import DateOrder

_NOT_IN_NAME = re.compile(r"\(utc\)|[\W_]+")
_TABLE = tomllib.loads(Path(__file__).with_name("exports.toml").read_text("utf-8"))


@lru_cache(4096)
def normalise(name: str) -> str:
    """`Created At`, `created_at` and `createdAt` are one name."""
    return _NOT_IN_NAME.sub("", name.casefold()) or name.strip()


EXPORTS: dict[str, dict[str, str]] = _TABLE["known"]
USUAL_NAMES = {role: tuple(map(normalise, all.split())) for role, all in _TABLE["usual"].items()}
NAMED_ROLES = ("text", "id", "time", "author", "lang", "url")
KNOWN_NAMES = frozenset(chain(*(USUAL_NAMES[role] for role in (*NAMED_ROLES, "title", "source"))))
_OF_A_POST = ("post", "submission", "self")  # how names start that set a post apart from a reply


class Fields(Struct, frozen=True):
    """What the user says of plain records. `a.b` reaches into JSON; "" is no field."""

    text_field: str | None = None
    id_field: str | None = None
    time_field: str | None = None
    author_field: str | None = None
    lang_field: str | None = None
    url_field: str | None = None
    date_order: DateOrder | None = None
    time_format: str | None = None
    guess: bool = True  # whether a column with no usual name may be taken for the text

    def named(self) -> dict[str, str]:
        """The user's field for each role that has one."""
        names = {role: getattr(self, f"{role}_field") for role in NAMED_ROLES}
        return {role: name for role, name in names.items() if name is not None}

    def text_names(self) -> tuple[str, ...]:
        return (normalise(self.text_field),) if self.text_field else USUAL_NAMES["text"]


class Place(Struct, frozen=True):
    """Where a value is: under the key with this index, then down this path."""

    index: int
    path: tuple[str, ...] = ()

    def follow(self, value: Any) -> Any:
        """Stops at a list, which only the decoder can open."""
        for key in self.path:
            if not isinstance(value, dict):
                return value if isinstance(value, list) else None
            value = value.get(key)
        return value


class Columns:
    """The roles of a table's columns, or of the keys of JSON objects, which may be `nested`."""

    def __init__(self, keys: Sequence[str], nested: bool = False) -> None:
        self.keys, self.nested, self.export = keys, nested, ""
        self.places: dict[str, list[Place]] = {}  # of several, the first with a value counts
        self.decisive: set[int] = set()  # without these, a record's roles would lie elsewhere
        self.links_are_ids = True
        self._indexes: dict[str, list[int]] = {}
        for index, key in sorted(enumerate(keys), key=lambda pair: pair[1], reverse=True):
            self._indexes.setdefault(normalise(key), []).append(index)
        marks = {name: list(map(self.find, kind["has"].split())) for name, kind in EXPORTS.items()}
        self._marks = {name: list(chain(*found)) for name, found in marks.items() if all(found)}

    def find(self, name: str) -> list[Place]:
        head, *path = name.split(".")
        if not (indexes := self._indexes.get(normalise(name))):
            inside = self._indexes.get(normalise(head), []) if self.nested else []
            return [Place(index, tuple(path)) for index in inside[:1]]
        return [Place(min(indexes, key=lambda index: self.keys[index] != name))]

    def known_as(self, holds: Callable[[Place], bool] = bool) -> str:
        """The export that has these keys, if `holds` finds the nested ones too."""
        marks = self._marks.items()
        return next((name for name, all_ in marks if all(holds(p) for p in all_ if p.path)), "")

    def assign(self, fields: Fields, export: str) -> "Columns":
        self.export, places = export, self.places
        self.decisive.update(place.index for place in self._marks.get(export, ()))
        for role, names in USUAL_NAMES.items():
            found = [Place(index) for name in names for index in self._indexes.get(name, ())]
            places[role] = found[:1]
            self.decisive.update(place.index for place in found[: len(found) > 1])
        places["text"] += self.find("text" if self.find("full_text") else "selftext")
        for role, paths in EXPORTS.get(export, {}).items():
            if role not in ("has", "platform", "markup") and not (role == "text" and places[role]):
                found = [place for name in paths.split() for place in self.find(name)]
                places[role] = found if found or not paths else places.get(role, [])
        for role, name in fields.named().items():
            numbered = name.isdecimal() and not self.nested and 0 < int(name) <= len(self.keys)
            places[role] = self.find(name) if name else []
            places[role] = places[role] or ([Place(int(name) - 1)] if numbered else [])
        text, title = self.name_of("text"), self.name_of("title")
        of_another = title.startswith(_OF_A_POST) and not text.startswith(_OF_A_POST)
        if fields.text_field or "comment" in text or (text and of_another):
            places["title"] = []
        if not places["text"]:
            places["text"], places["title"] = places["title"], []
        if (name := self.name_of("time")).endswith("date"):
            places["clock"] = self.find(name.removesuffix("date") + "time")
        self.decisive.update(place.index for place in places["text"][:1])
        self.decisive.update(place.index for place in places["time"] if places.get("clock"))
        self.places = {role: found for role, found in places.items() if found}
        return self

    def name_of(self, role: str) -> str:
        found = self.places.get(role)
        return normalise(self.keys[found[0].index]) if found else ""


def is_export(keys: Sequence[str]) -> bool:
    """Whether this program wrote the table."""
    return Columns(keys).known_as().startswith("monitor")


def list_names(keys: Sequence[str]) -> str:
    """For a message that says what was found."""
    shown = ", ".join(repr(key[:30]) for key in keys[:12]) or "nothing"
    return shown + (f" and {len(keys) - 12} more" if len(keys) > 12 else "")
