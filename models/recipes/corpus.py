"""The posts that the shipped models learn from, as the models read them."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import msgspec
from xxhash import xxh3_64_hexdigest

from monitor.matching.phrases import mask_target
from monitor.records import LABELS

HERE = Path(__file__).parent
LETTERS = dict(zip("nop", LABELS, strict=True))
NAMES = 400
_CALENDAR = re.compile(
    r"\w+days?|jan(uary)?|feb(ruary)?|march|april|june|july|aug(ust)?|sept?(ember)?|oct(ober)?"
    "|nov(ember)?|dec(ember)?"
)


class Row(msgspec.Struct, omit_defaults=True):
    text: str
    target: str | None = None
    label: str | None = None

    @property
    def masked(self) -> str:
        return mask_target(self.text, self.target)


def read(path: Path) -> list[Row]:
    return msgspec.json.Decoder(Row).decode_lines(path.read_bytes())


def training_sets(data: Path) -> dict[str, list[Row]]:
    """Every set by name. A row that nobody has labelled has no label."""
    sets = {
        name: read(data / "train" / f"{name}.jsonl")
        for name in ("semeval", "goemotions", "tse", "dynasent", "senti4sd", "brands", "bluesky")
    }
    for name in ("election", "newsmtsc", "dong", "sentfin", "mams"):
        sets[name] = read(data / "targets" / "train" / f"{name}.jsonl")
    for name in ("brands", "bluesky", "tweets"):
        rows = sets.get(name, []) + read(data / "unlabelled" / f"{name}.jsonl")
        sets[name] = list(_with_own_labels(rows))
    # Most unlabelled tweets are cheerful photo captions, which teach little for their cost.
    sets["tweets"] = [r for r in sets["tweets"] if " @ " not in r.text and r.text[-1:] != "…"]
    sets["invented"] = list(invented())
    _aim_at_names(sets["semeval"])
    return sets


def invented(pattern: str = "*.tsv") -> Iterator[Row]:
    """Each line is a label for Acme, perhaps one for its rival, a tab and the post."""
    for path in sorted(HERE.glob(f"invented/{pattern}")):
        for line in path.read_text("utf-8").splitlines():
            letters, text = line.split("\t")
            for letter, target in zip(letters, ("Acme", "Zorbly"), strict=False):
                yield Row(text, target if target.lower() in text.lower() else None, LETTERS[letter])


def digest(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())[:12]


@cache
def _own_labels() -> dict[str, dict[str | None, str]]:
    """Model-made labels, by the digest of a post and its target. The posts may not be passed on."""
    labels: dict[str, dict[str | None, str]] = {}
    for line in (HERE / "labels.tsv").read_text("utf-8").splitlines():
        post, letter, *target = line.split("\t")
        labels.setdefault(post, {})[target[0] if target else None] = LETTERS[letter]
    return labels


def _with_own_labels(rows: Sequence[Row]) -> Iterator[Row]:
    for row in rows:
        labels = {row.target: row.label} | _own_labels().get(digest(row.text), {})
        yield from (Row(row.text, target, label) for target, label in labels.items())


def _aim_at_names(rows: Sequence[Row]) -> None:
    """These tweets were gathered by topic, so a frequent name in one is usually its subject."""
    inside = Counter(w for row in rows for w in re.findall(r"(?<=[a-z,] )[A-Za-z]{3,}", row.text))
    names = [
        word
        for word, count in inside.most_common()
        if word[0].isupper() and count > 3 * inside[word.lower()]
        if not _CALENDAR.fullmatch(word.lower())
    ]
    known, chance = set(names[:NAMES]), random.Random(0)
    for row in rows:
        if found := [word for word in re.findall(r"\w+", row.text) if word in known]:
            row.target = chance.choice(found)
