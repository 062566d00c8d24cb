"""Works out which posts a keyword's random labels stand for.

The ranges that were audited cut time into segments. Each is a stratum: its posts all had the same
chance of being drawn, though another segment's may have had ten times more, or none.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from monitor.insight.allowances import measured
from monitor.insight.estimator import Labelled, Stratum, fit_audit
from monitor.store.database import Database
from monitor.store.read.queries import Filter
from monitor.store.read.sums import KINDS, Range, Reader, Sums, added, is_topic, read_ranges
from monitor.store.state.audits import Draw, Round, read_draws

# A range that has gained more than this share since a draw, as by replaying another file, is no
# longer what was drawn from. Its labels still tell of the model, but stand for no posts.
LATE = 0.1


class Audit:
    def __init__(self, database: Database, keyword: str, rounds: Sequence[Round]) -> None:
        self._database, self._keyword = database, keyword
        self.draws = read_draws(database, keyword) if rounds else []
        self.answers, self.skipped = _fairly_answered(self.draws)
        edges = sorted({edge for each in rounds for edge in each.range[:2]})
        self._segments = [Range(0, 0, undated=True), *(Range(*pair) for pair in pairwise(edges))]
        self._edges = edges
        sums = self._sums(Filter(), self._segments) if rounds else {}

        self._current: dict[int, list[int]] = {}  # the segments of each round that still stands
        for number, span, posts in rounds:
            first, last = (bisect_right(edges, edge) for edge in span[:2])
            places = [*[0] * span.undated, *range(first, last)]
            if sum(sums[place].judged for place in places if place in sums) <= posts * (1 + LATE):
                self._current[number] = places
        self._answered_up_to, self._drawn_up_to = self._bars(self.answers), self._bars(self.draws)

        labels = defaultdict(list)
        for draw in self.answers:
            labels[self._segment(draw.millis)].append(_labelled(draw))
        self.fit = fit_audit([Stratum(sums[n], each) for n, each in labels.items() if n in sums])

    def has_passed(self, lot: int, millis: int | None) -> bool:
        """Whether the draws at this time have gone beyond this lot."""
        return lot <= self._drawn_up_to.get(self._segment(millis), -1)

    def strata(
        self, wanted: Filter, ranges: Sequence[Range]
    ) -> tuple[dict[int, list[Stratum]], dict[int, int]]:
        """For each place in `ranges`: its parts that have labels, and how many labels are in it."""
        starts, whole = [each.start for each in ranges], Range.of(wanted)
        labels, counts = defaultdict(list), defaultdict[int, int](int)
        for draw in () if is_topic(wanted) else self.answers:
            place = 0 if draw.millis is None else max(bisect_right(starts, draw.millis) - 1, 0)
            if _fits(draw, wanted) and ranges[place].within(whole).holds(draw.millis):
                counts[place] += 1
                segment = self._segment(draw.millis)
                if draw.lot <= self._answered_up_to.get(segment, -1):
                    labels[place, segment].append(_labelled(draw))
        cells, strata = sorted(labels), defaultdict(list)
        parts = [ranges[place].within(self._segments[segment]) for place, segment in cells]
        for n, sums in self._sums(wanted, parts).items() if parts else ():
            strata[cells[n][0]].append(Stratum(sums, labels[cells[n]]))
        return strata, counts

    def _segment(self, millis: int | None) -> int:
        """A time before the first edge or after the last has a number that no round holds."""
        return 0 if millis is None else bisect_right(self._edges, millis) or -1

    def _bars(self, draws: Sequence[Draw]) -> dict[int, int]:
        """The highest lot that these draws have reached in each segment."""
        highest = {draw.round: draw.lot for draw in draws}
        bars: dict[int, int] = {}
        for number, lot in highest.items():
            for place in self._current.get(number, ()):
                bars[place] = max(lot, bars.get(place, 0))
        return bars

    def _sums(self, wanted: Filter, ranges: Sequence[Range]) -> dict[int, Sums]:
        found = read_ranges(self._database, replace(wanted, keywords=[self._keyword]), ranges)
        sums = {place: added(readers.values()) for (_, place), readers in found.items()}
        return {place: each for place, each in sums.items() if each.judged}


def _fairly_answered(draws: Sequence[Draw]) -> tuple[list[Draw], int]:
    """The labels that count as random, and how many posts were skipped before the last label.

    To label a few here and there is to choose them. So a round counts as far down its list as at
    least half of the posts have a label.
    """
    rounds = defaultdict(list)
    for draw in draws:
        rounds[draw.round].append(draw)
    answers, skipped = [], 0
    for asked in rounds.values():
        places = [place for place, draw in enumerate(asked, 1) if draw.label]
        last = max((at for count, at in enumerate(places, 1) if 2 * count >= at), default=0)
        answers += [draw for draw in asked[:last] if draw.label]
        skipped += max(places, default=0) - len(places)
    return answers, skipped


def _fits(draw: Draw, wanted: Filter) -> bool:
    return (
        wanted.admits(draw.key.keyword, draw.key.source)
        and (not wanted.langs or draw.language in wanted.langs)
        and (wanted.reposts or not draw.repost)
    )


def _labelled(draw: Draw) -> Labelled:
    """No label may vouch for a model that has learnt it. The shipped models have learnt none."""
    is_fair = draw.model in (draw.drawn_under, draw.adapted) or draw.model in measured()
    is_learnt = draw.model == draw.adapted and draw.unseen_score is not None
    return Labelled(
        KINDS.index(draw.label or ""),
        KINDS.index(draw.verdict),
        draw.unseen_score if is_learnt else draw.score if is_fair else None,
        Reader(draw.model, draw.language),
    )
