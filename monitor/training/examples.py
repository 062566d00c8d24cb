"""Labelled posts, read from the tables and JSON files that people keep them in."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from monitor.errors import MonitorError, UsageError
from monitor.formats.fields import USUAL_NAMES, normalise
from monitor.records import LABELS
from monitor.sentiment.labels import parse_label
from monitor.sentiment.vote.kernels import Array
from monitor.sources.file import read_records

LABEL_NAMES = ("label", "sentiment", "sentimentlabel", "polarity", "class", "target", "category")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    labels: Array  # indexes into LABELS

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.texts + other.texts, np.append(self.labels, other.labels))

    def take(self, places: Array) -> Self:
        return type(self)([self.texts[place] for place in places], self.labels[places])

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
    """Rows without a text or a label are left out, and counted in a warning."""
    layout = layout or Layout()
    place_of = _label_reader(layout.labels)
    text_names = [normalise(layout.text_field)] if layout.text_field else USUAL_NAMES["text"]
    label_names = [normalise(layout.label_field)] if layout.label_field else LABEL_NAMES
    texts: list[str] = []
    labels: list[int] = []
    for path in paths:
        before, incomplete, keys = len(texts), 0, dict[str, None]()
        for line, record in read_records(path, text_names, layout.encoding):
            keys |= dict.fromkeys(record)
            text, label = _cell(record, text_names), _cell(record, label_names)
            if not (text.strip() and label.strip()):
                incomplete += 1
            elif (place := place_of(label)) is None:
                raise MonitorError(
                    f"{path}:{line}: unknown label {label[:40]!r}: use negative, neutral or "
                    "positive, or list your own in that order, as in --labels 0,1,2"
                )
            else:
                texts.append(text)
                labels.append(place)
        if len(texts) == before:
            raise MonitorError(f"{path} {_why_empty(keys, text_names, label_names)}")
        if incomplete:
            log.warning("%s: left out %d rows with no text or no label", path, incomplete)
    return Examples(texts, np.array(labels))


def _cell(record: Mapping[str, Any], names: Sequence[str]) -> str:
    value = next((record[name] for name in names if name in record), None)
    return "" if value is None or isinstance(value, dict | list) else str(value)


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
    return "has no row with both a text and a label"
