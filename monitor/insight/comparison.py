"""Whether two keywords, or two periods of one, really differ in net sentiment."""

from msgspec import Struct

from monitor.insight.estimator import margin_between_keywords, margin_between_periods
from monitor.insight.totals import Mood, keyword_moods
from monitor.store.database import Database
from monitor.store.read.queries import Filter


class Comparison(Struct):
    a: str  # what each side is called
    b: str
    posts_a: int
    posts_b: int
    net_a: float
    net_b: float
    difference: float  # net_a − net_b
    margin: float  # difference ± margin is a 95% interval
    real: bool  # whether that interval leaves out 0
    audited: int  # random labels on both sides
    models: str
    verdict: str


def compare_sides(
    database: Database, a: str, side_a: Filter, b: str, side_b: Filter
) -> Comparison | None:
    """Each filter names one keyword, and if it is the same, other times. None if one is empty."""
    moods_a, moods_b = keyword_moods(database, side_a), keyword_moods(database, side_b)
    one, other = (next(iter(moods.values()), Mood()) for moods in (moods_a, moods_b))
    if not (first := one.estimate) or not (second := other.estimate):
        return None
    difference = round(first.net - second.net, 4)
    if moods_a.keys() == moods_b.keys():
        margin = margin_between_periods(first.basis, second.basis, one.fit)
    else:
        margin = margin_between_keywords(first.basis, one.fit, second.basis, other.fit)
    margin = round(min(margin, 2 + abs(difference)), 4)
    real, size = abs(difference) > margin, f"{abs(difference):.2f} ± {margin:.2f}"
    if real:
        way = "positive" if difference > 0 else "negative"
        verdict = f"The difference is real: {a} is more {way} than {b}, by {size}."
    else:
        verdict = f"No clear difference: {a} and {b} are {size} apart, which error could explain."
    if not real and bool(one.fit.labels) != bool(other.fit.labels):
        verdict += f" An audit of {b if one.fit.labels else a} too would narrow that."
    models = sorted({*one.models.split(), *other.models.split()})
    if len(models) > 1:
        verdict += " The posts were scored by different models, which the margin allows for."
    return Comparison(
        a,
        b,
        one.sums.posts,
        other.sums.posts,
        first.net,
        second.net,
        difference,
        margin,
        real,
        one.audited + other.audited,
        " ".join(models),
        verdict,
    )
