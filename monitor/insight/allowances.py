"""How far a model's net sentiment may be off, however many posts it reads."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from math import hypot

import msgspec

from monitor.languages import ENGLISH
from monitor.store.read.sums import ByReader, Reader


class Allowance(msgspec.Struct, frozen=True, gc=False):
    """Each is the half-width of a 95% interval."""

    level: float  # for one keyword
    between_keywords: float  # for a difference, in which some of the error cancels
    between_periods: float

    def for_topic(self) -> "Allowance":
        """Posts picked by their words stray further than a period, in which topics mingle."""
        topic = 2 * self.between_periods
        return Allowance(
            *(hypot(each, topic) for each in (self.level, self.between_keywords, topic))
        )


class Measures(msgspec.Struct, frozen=True):
    english: Allowance
    other_languages: Allowance


Mix = Mapping[Reader, float]  # shares of the posts, which add to 1

CAUTIOUS = Measures(Allowance(0.5, 0.3, 0.25), Allowance(0.7, 0.45, 0.4))  # if never measured


@cache
def measured() -> dict[str, Measures]:
    """By the model's name, which holds a hash of its weights. See `models/recipes/errors.py`."""
    table = files("monitor.models").joinpath("errors.json").read_bytes()
    return msgspec.json.decode(table, type=dict[str, Measures])


def allowance_for(mix: Mix) -> Allowance:
    level = keywords = periods = 0.0
    for (model, language), share in mix.items():
        measures = measured().get(model, CAUTIOUS)
        one = measures.english if language == ENGLISH else measures.other_languages
        level += share * one.level
        keywords += share * one.between_keywords
        periods += share * one.between_periods
    return Allowance(level, keywords, periods)


def overlap(one: Mix, other: Mix) -> float:
    """From 0, if they have no reader in common, to 1."""
    return sum(min(share, other.get(reader, 0)) for reader, share in one.items())


def mix_of(readers: ByReader, judged: int) -> Mix:
    return {reader: sums.judged / judged for reader, sums in readers.items() if sums.judged}
