"""Measures how far a model's net sentiment is off, and keeps the result in `models/errors.json`.

    python -m models.recipes.errors DATA [--referee] [--lang any] [--model FILE]

The sets are ones that no model was trained on, and never the test sets. A few of the shipped
models' constants were chosen on them, so each figure is widened by CAUTION.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import hypot, sqrt
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import typer
from stopwordsiso import stopwords

from models.recipes.corpus import _CALENDAR as CALENDAR
from models.recipes.corpus import HERE, Row, read
from monitor.app.scoring import load_judge
from monitor.config import load_settings
from monitor.insight.allowances import CAUTIOUS, Allowance, Measures, measured
from monitor.insight.estimator import Z
from monitor.records import LABELS, Judge, models_of
from monitor.sentiment.compiling import Array

SETS = ("support", "sxsw", "tweeteval")
CAUTION = 1.1
LEAST = 20  # posts, for a keyword or a topic
NAMES, TOPICS = 30, 10
ERRORS = HERE.parent / "errors.json"


class Miss(NamedTuple):
    """An error in net sentiment, and the variance that chance mistakes alone would give it."""

    error: float
    chance: float

    @classmethod
    def of(cls, mistakes: Array) -> "Miss":
        return cls(mistakes.mean(), mistakes.var(ddof=1) / len(mistakes))

    def against(self, other: "Miss") -> "Miss":
        return Miss(self.error - other.error, self.chance + other.chance)


def main(data: Path, referee: bool = False, model: Path | None = None, lang: str = "en") -> None:
    judge = load_judge(load_settings(referee=referee, model=model, lang=lang))
    name, *polyglot = models_of(judge)
    english = measure(judge, [read(data / "dev" / f"{each}.jsonl") for each in SETS])
    found = {name: Measures(english, CAUTIOUS.other_languages)}
    for other in polyglot:
        paths = sorted((data / "languages" / "dev").glob("*.jsonl"))
        found[other] = Measures(english, measure_languages(judge, paths, english))
    print(found)
    table = msgspec.json.encode(measured() | found, order="deterministic")
    ERRORS.write_bytes(msgspec.json.format(table) + b"\n")


def measure(judge: Judge, sets: Iterable[Sequence[Row]]) -> Allowance:
    levels, pairs, topics = [], [], []
    for rows in sets:
        groups = [(group, _mistakes(judge, group)) for group in by_keyword(rows).values()]
        levels.append([Miss.of(mistakes) for _, mistakes in groups])
        pairs.append([a.against(b) for a, b in combinations(levels[-1], 2)])
        topics.append([miss for group in groups for miss in _by_topic(*group)])
    # The sets have no times. A period stands for one in which a topic takes over half the posts.
    return Allowance(_bound(levels), _bound(pairs), round(_bound(topics) / 2, 3))


def measure_languages(judge: Judge, paths: Sequence[Path], english: Allowance) -> Allowance:
    """These sets name no keywords, so the error of a whole language is added to the English one.

    A file's name ends in its language. Most are balanced, which lets mistakes cancel, so each is
    also made one-sided either way, by keeping only a quarter of the other labels' posts.
    """
    misses = []
    for path in paths:
        rows = read(path)
        mistakes = _mistakes(judge, rows, path.stem[-2:])
        misses.append(Miss.of(mistakes))
        for side in ("negative", "positive"):
            kept = [row.label == side or at % 4 == 0 for at, row in enumerate(rows)]
            misses.append(Miss.of(mistakes[kept]))
    wider = hypot(english.level, _bound([misses])) / english.level
    return Allowance(*(round(wider * each, 3) for each in msgspec.structs.astuple(english)))


def by_keyword(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """By their targets, or in a set that has none, by its most frequent names."""
    if not any(row.target for row in rows):
        names = frequent_names([row.text for row in rows])
        rows = [Row(r.text, name, r.label) for r in rows for name in _words(r.text) & set(names)]
    groups = defaultdict(list)
    for row in rows:
        groups[(row.target or "").lower()].append(row)
    return {name: group for name, group in sorted(groups.items()) if name and len(group) >= LEAST}


def frequent_names(texts: Sequence[str]) -> list[str]:
    """Words that nearly always have a capital in mid-sentence, by the posts that use them."""

    used = Counter(word for text in texts for word in _words(text))
    inside = [word for text in texts for word in re.findall(r"(?<=[a-z,] )[A-Za-z]{3,}", text)]
    every, capitalised = (
        Counter(word.lower() for word in words)
        for words in (inside, (word for word in inside if word[0].isupper()))
    )
    names = [
        word
        for word in sorted(used, key=lambda word: (-used[word], word))
        if capitalised[word] > 0.8 * every[word] + 1
        and word not in stopwords("en")
        and not CALENDAR.fullmatch(word)
    ]
    return names[:NAMES]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", text.lower()))


def _mistakes(judge: Judge, rows: Sequence[Row], language: str = "en") -> Array:
    truth = [LABELS.index(row.label or "") for row in rows]
    verdicts = judge.judge([row.masked for row in rows], [language] * len(rows))
    mistakes: Array = verdicts.labels - np.array(truth)
    return mistakes


def _by_topic(rows: Sequence[Row], mistakes: Array) -> Iterator[Miss]:
    """The posts with one of a keyword's frequent words, against its other posts."""
    words = [{word for word in _words(row.masked) if len(word) > 4} for row in rows]
    used = Counter(word for post in words for word in sorted(post))
    for word, count in used.most_common(TOPICS):
        if LEAST // 2 <= count <= len(rows) // 2:
            inside = np.array([word in post for post in words])
            yield Miss.of(mistakes[inside]).against(Miss.of(mistakes[~inside]))


def _bound(sets: Sequence[Sequence[Miss]]) -> float:
    """Holds 95% of the errors, less chance, which `sampling_margin` covers. Sets weigh alike."""
    beyond_chance = []
    for misses in filter(None, sets):
        error, chance = np.array(misses).T
        # A small group's error is mostly chance, and says less.
        weights = 1 / (chance + 0.01) ** 2
        beyond_chance.append(max(np.average(error**2 - chance, weights=weights), 0))
    return round(CAUTION * Z * sqrt(np.mean(beyond_chance)), 3)


if __name__ == "__main__":
    typer.run(main)
