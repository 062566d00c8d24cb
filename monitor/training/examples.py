"""Labelled posts, read from the tables and JSON files that people keep them in."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Self

import numpy as np

from monitor.errors import MonitorError, UsageError
from monitor.formats.fields import USUAL_NAMES, normalise
from monitor.languages import is_among
from monitor.matching import tell_languages
from monitor.matching.phrases import mask_target
from monitor.records import LABELS
from monitor.sentiment.compiling import Array
from monitor.sentiment.labels import IRRELEVANT, parse_label
from monitor.sources.file import read_records

LABEL_NAMES = ("label", "sentiment", "sentimentlabel", "polarity", "class", "target", "category")
TARGET_NAMES = ("target", "keyword")
ONE_IN = 5  # texts is held out

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Examples:
    texts: list[str]  # as the model should read them
    labels: Array  # indexes into LABELS
    targets: list[str] = field(default_factory=list)  # if read from files; "" where there is none
    irrelevant: int = 0  # rows that were left out as such
    languages: list[str] = field(default_factory=list)  # if read from files

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.texts + other.texts, np.append(self.labels, other.labels))

    def take(self, places: Array) -> Self:
        return type(self)([self.texts[place] for place in places], self.labels[places])

    def split(self, seed: int) -> tuple[Self, Self]:
        """The rest, and a share of each label's texts, each with any copies of it."""
        chance, held = np.random.default_rng(seed), set[str]()
        labels = dict(zip(self.texts, self.labels.tolist(), strict=True))
        for label in range(len(LABELS)):
            texts = [text for text in labels if labels[text] == label]
            held |= {texts[at] for at in chance.permutation(len(texts))[: len(texts) // ONE_IN]}
        out = np.array([text in held for text in self.texts])
        return self.take(np.flatnonzero(~out)), self.take(np.flatnonzero(out))

    def only_in(self, lang: str) -> Self:
        """Without the rows that a replay would skip for their language."""
        kept = [is_among(language, lang) for language in self.languages]
        if others := Counter(each for each in self.languages if not is_among(each, lang)):
            found = ", ".join(language for language, _ in others.most_common(5))
            if not any(kept):
                raise UsageError(f"every row is in another language ({found}): pass --lang any")
            log.warning(
                "left out %d rows in other languages (%s): --lang any scores them too",
                others.total(),
                found,
            )
        texts, targets, languages = (
            list(compress(column, kept)) for column in (self.texts, self.targets, self.languages)
        )
        return type(self)(texts, self.labels[kept], targets, self.irrelevant, languages)

    def counts(self) -> dict[str, int]:
        """How many there are of each label that occurs."""
        counts = np.bincount(self.labels, minlength=3).tolist()
        return {label: count for label, count in zip(LABELS, counts, strict=True) if count}


@dataclass(frozen=True)
class Layout:
    """Where a file keeps its texts and labels, and what it calls the labels. None is the usual."""

    text_field: str | None = None
    label_field: str | None = None
    labels: str | None = None  # such as "0,1,2", from negative to positive
    encoding: str | None = None


def read_examples(paths: Sequence[str], layout: Layout | None = None) -> Examples:
    """Rows that are irrelevant, or lack a text or a label, are left out and counted."""
    layout = layout or Layout()
    place_of = _label_reader(layout.labels)
    text_names = [normalise(layout.text_field)] if layout.text_field else USUAL_NAMES["text"]
    label_names = [normalise(layout.label_field)] if layout.label_field else LABEL_NAMES
    texts, labels, targets, irrelevant = list[str](), list[int](), list[str](), 0
    tags = list[str]()
    for path in paths:
        before, incomplete, keys = len(texts), 0, dict[str, None]()
        for line, record in read_records(path, text_names, layout.encoding):
            keys |= dict.fromkeys(record)
            # Each cell is taken once, since some sets call their labels `target`.
            text, label = _take(record, text_names), _take(record, label_names)
            target = _take(record, TARGET_NAMES)
            if not (text and label):
                incomplete += 1
            elif (place := place_of(label)) is not None:
                texts.append(mask_target(text, target))
                labels.append(place)
                targets.append(target)
                tags.append(_take(record, USUAL_NAMES["lang"]))
            elif label.casefold() == IRRELEVANT:
                irrelevant += 1
            else:
                raise MonitorError(
                    f"{path}:{line}: unknown label {label[:40]!r}: use negative, neutral, positive "
                    "or irrelevant, or list your own first three, as in --labels 0,1,2"
                )
        if len(texts) == before:
            raise MonitorError(f"{path} {_why_empty(keys, text_names, label_names)}")
        if incomplete:
            log.warning("%s: left out %d rows with no text or no label", path, incomplete)
    if irrelevant:
        log.warning("left out %d rows labelled %s", irrelevant, IRRELEVANT)
    return Examples(texts, np.array(labels), targets, irrelevant, tell_languages(texts, tags))


def _take(record: dict[str, Any], names: Sequence[str]) -> str:
    value = next((record.pop(name) for name in names if name in record), None)
    return "" if value is None or isinstance(value, dict | list) else str(value).strip()


def _label_reader(spellings: str | None) -> Callable[[str], int | None]:
    if spellings is None:
        return parse_label
    names = [_plain(name) for name in spellings.split(",")]
    if len(names) not in (2, 3) or len(set(names) - {""}) < len(names):
        raise UsageError("--labels takes NEGATIVE,NEUTRAL,POSITIVE or NEGATIVE,POSITIVE")
    places = dict(zip(names, (0, 1, 2) if len(names) == 3 else (0, 2), strict=True))
    return lambda label: places.get(_plain(label), parse_label(label))


def _plain(label: str) -> str:
    """Spreadsheets and pandas turn 1 into 1.0."""
    return label.strip().casefold().removesuffix(".0")


def _why_empty(keys: Collection[str], texts: Sequence[str], labels: Sequence[str]) -> str:
    for role, names in (("text", texts), ("label", labels)):
        if keys and not any(name in keys for name in names):
            found = ", ".join(list(keys)[:20])
            return (
                f"has no field {names[0]!r}, only {found}: name the right one with --{role}-field"
            )
    return "has no row with both a text and a label of feeling"
