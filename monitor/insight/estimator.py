"""Turns sums over posts, and any random labels among them, into a mood and its margin.

It starts from the counted verdicts. Random labels correct those by regression on the model's score
(prediction-powered inference: Angelopoulos et al. 2023). Posts that no label stands for borrow
the correction of the keyword's whole audit, and are allowed the model's error (docs/audit.md).
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import hypot, sqrt
from statistics import fmean
from types import MappingProxyType
from typing import NamedTuple

from monitor.insight.allowances import Allowance, Mix, allowance_for, overlap
from monitor.store.read.sums import Reader, Sums
from monitor.store.schema import SCALE

Z = 1.96
WHOLE = 10_000  # shares are whole parts of this, so that the three add up exactly
ENOUGH = 50  # labels to speak for any number of posts; fewer speak for a part of them
# What is expected before any label. It steadies a fit to few labels, or to labels all alike.
USUAL_SLOPES, SLOPE_WEIGHT = (-0.5, 0.0, 0.5, 0.0), 1.0
USUAL_SPREAD = 0.28
# A model hears only part of a change of mood. For each unit heard it misses this much, which is the
# vote's mean on three development sets.
UNHEARD = 0.95

Shares = Sequence[float]  # negative, neutral, positive and irrelevant
KINDS = range(4)
NO_CHANGE = (0.0, 0.0, 0.0, 0.0)


class Labelled(NamedTuple):
    label: int  # a place in `Shares`
    verdict: int  # the model's
    score: float | None  # None if the model may have learnt this label
    reader: Reader


class Stratum(NamedTuple):
    """Some posts, and labels for a simple random sample of them."""

    sums: Sums
    labels: Sequence[Labelled]


class Fit(NamedTuple):
    """What all of a keyword's random labels say of the model."""

    labels: int = 0
    slopes: Shares = NO_CHANGE  # of the shares on the score
    shift: Shares = NO_CHANGE  # from the model's shares to the labeller's
    spread: float = USUAL_SPREAD  # the variance of a label about the regression
    mix: Mix = MappingProxyType({})
    net: float = 0  # as counted, of the posts that the labels stand for


class Basis(NamedTuple):
    """What an estimate rests on, from which its margin and that of a difference follow."""

    allowance: Allowance
    mix: Mix
    sampling: float  # the sampling margin
    labelled: float = 0  # the share of the posts that its own labels stand for
    unlabelled: float = 1  # the rest
    borrowed: float = 0  # the part of the rest that takes the correction of the whole audit
    own: float = 0  # the squared margin of its own labels
    unheard: float = 0  # what the borrowed correction may miss, where the mood is not the audit's


class Estimate(NamedTuple):
    negative: float
    neutral: float
    positive: float
    net: float
    margin: float  # half the width of a 95% interval for what people would say
    sampling_margin: float  # the same for other posts from the same crowd, read by the same model
    off_topic: float | None
    basis: Basis


UNAUDITED = Fit()
_NOTHING = Basis(Allowance(0, 0, 0), {}, 0, unlabelled=0)


def fit_audit(strata: Sequence[Stratum]) -> Fit:
    if not (labels := [label for stratum in strata for label in stratum.labels]):
        return UNAUDITED
    slopes, shift = _slopes(labels), [0.0] * 4
    for stratum in strata:
        # The sums hold the labels already, which the posts that borrow this shift lack.
        relabelled = Counter(each.label for each in stratum.labels)
        relabelled.subtract(each.verdict for each in stratum.labels)
        for kind, change in enumerate(_correction(stratum, slopes)):
            change += relabelled[kind] / stratum.sums.judged
            shift[kind] += change * len(stratum.labels) / len(labels)
    readers = Counter(each.reader for each in labels)
    mix = {reader: count / len(labels) for reader, count in readers.items()}
    net = sum(_net(stratum.sums) * len(stratum.labels) for stratum in strata) / len(labels)
    return Fit(len(labels), slopes, shift, _spread(labels, slopes), mix, net)


def estimate(
    sums: Sums,
    mix: Mix,
    fit: Fit = UNAUDITED,
    strata: Sequence[Stratum] = (),
    topic: bool = False,
) -> Estimate:
    """Needs at least one post. `strata` are the parts of `sums` that have labels."""
    allowance = allowance_for(mix).for_topic() if topic else allowance_for(mix)
    basis, shares = Basis(allowance, mix, _sampling_margin(sums)), _counted(sums)
    if fit.labels:
        basis, corrected = _corrected(sums, basis, fit, strata)
        # If every label is `irrelevant`, nothing is known of the posts that are not.
        basis, shares = (
            (basis, corrected) if any(corrected[:3]) else (basis._replace(own=4), shares)
        )
    relevant = sum(shares[:3])
    negative = round(WHOLE * shares[0] / relevant)
    positive = min(round(WHOLE * shares[2] / relevant), WHOLE - negative)
    net = (positive - negative) / WHOLE
    margin = max(sqrt(_squared_margin(basis, _NOTHING, fit)), basis.sampling)
    return Estimate(
        negative / WHOLE,
        (WHOLE - negative - positive) / WHOLE,
        positive / WHOLE,
        net,
        round(min(margin, 1 + abs(net)), 4),
        round(basis.sampling, 4),
        round(shares[3] / sum(shares), 4) if fit.labels else None,
        basis,
    )


def margin_with_labels(sums: Sums, fit: Fit, labels: int) -> float:
    """The margin to expect from this many random labels in all."""
    labels = min(labels, sums.judged)
    expected = _z(labels) * sqrt(fit.spread * (1 / labels - 1 / sums.judged))
    return round(max(expected, _sampling_margin(sums)), 4)


def margin_between_periods(one: Basis, other: Basis, fit: Fit) -> float:
    """For two separate ranges of one keyword."""
    return max(sqrt(_squared_margin(one, other, fit)), hypot(one.sampling, other.sampling))


def margin_between_keywords(one: Basis, one_fit: Fit, other: Basis, other_fit: Fit) -> float:
    apart = _squared_margin(one, _NOTHING, one_fit) + _squared_margin(other, _NOTHING, other_fit)
    a, b = one.allowance, other.allowance
    shared = max(2 * a.level * b.level - a.between_keywords * b.between_keywords, 0)
    shared *= overlap(one.mix, other.mix)
    shared *= (one.unlabelled - one.borrowed) * (other.unlabelled - other.borrowed)
    return max(sqrt(max(apart - shared, 0)), hypot(one.sampling, other.sampling))


def _squared_margin(a: Basis, b: Basis, fit: Fit) -> float:
    """Of the difference between two parts of one keyword. Against `_NOTHING`, of one part."""
    level = max(a.allowance.level, b.allowance.level)
    drift = max(a.allowance.between_periods, b.allowance.between_periods)
    borrowed = a.borrowed - b.borrowed
    # The model's error cancels where both sides have it, or an audit takes it out.
    exposed = a.unlabelled - b.unlabelled - borrowed
    total = (level * exposed) ** 2
    # What remains is each side's own drift from the keyword's error, which `level` includes.
    total += drift**2 / 2 * (a.unlabelled**2 + b.unlabelled**2 - exposed**2)
    if both := a.unlabelled * b.unlabelled:  # other models make other mistakes
        total += 2 * both * (level * (1 - overlap(a.mix, b.mix))) ** 2
    # Chance mistakes in single posts, which are about as large as sampling error.
    total += a.unlabelled * a.sampling**2 + b.unlabelled * b.sampling**2
    if borrowed:  # a side's own labels are among those that it borrows from
        whole_audit = _z(fit.labels) ** 2 * fit.spread / fit.labels
        total += whole_audit * borrowed * (borrowed + 2 * (a.labelled - b.labelled))
    return max(total + (a.unheard - b.unheard) ** 2 + a.own + b.own, 0)


def _corrected(
    sums: Sums, basis: Basis, fit: Fit, strata: Sequence[Stratum]
) -> tuple[Basis, Shares]:
    shares, labelled, variance = _counted(sums), 0.0, 0.0
    for stratum in strata:
        count, posts = len(stratum.labels), stratum.sums.judged
        weight = min(posts / sums.judged, count / min(ENOUGH, sums.judged))
        shares = _moved(shares, _correction(stratum, fit.slopes), weight)
        labelled += weight
        variance += weight**2 * max(1 / count - 1 / posts, 0)
    if labels := [label for stratum in strata for label in stratum.labels]:
        variance *= _z(len(labels)) ** 2 * _spread(labels, fit.slopes)
    unlabelled = max(1 - labelled, 0)
    # A correction holds only for the model and the language that it was measured on.
    borrowed = unlabelled * min(fit.labels / ENOUGH, 1) ** 2 * overlap(basis.mix, fit.mix)
    unheard = UNHEARD * borrowed * (_net(sums) - fit.net)
    basis = basis._replace(
        labelled=labelled, unlabelled=unlabelled, borrowed=borrowed, own=variance, unheard=unheard
    )
    return basis, [share if share > 1e-9 else 0 for share in _moved(shares, fit.shift, borrowed)]


def _correction(stratum: Stratum, slopes: Shares) -> Shares:
    """The labels' shares, moved to the score of all the posts, less the counted shares."""
    sums, labels = stratum
    found = [sum(each.label == kind for each in labels) / len(labels) for kind in KINDS]
    luck = fmean(_scores(labels)) - sums.score / SCALE / sums.judged
    return _moved(_moved(found, slopes, -luck), _counted(sums), -1)


def _slopes(labels: Sequence[Labelled]) -> Shares:
    """None at all if a score is missing: the labels alone are fair, whatever the model learnt."""
    if any(each.score is None for each in labels):
        return NO_CHANGE
    scores = _centred(_scores(labels))
    products = [SLOPE_WEIGHT * slope for slope in USUAL_SLOPES]
    for each, score in zip(labels, scores, strict=True):
        products[each.label] += score
    squares = SLOPE_WEIGHT + sum(score**2 for score in scores)
    return [product / squares for product in products]


def _spread(labels: Sequence[Labelled], slopes: Shares) -> float:
    """How much one label moves `net`, which is a ratio, as irrelevant posts have no part in it."""
    signs = [each.label - 1 for each in labels if each.label < 3]
    net, relevant = sum(signs) / max(len(signs), 1), (len(signs) + 1) / (len(labels) + 1)
    worth = [value / relevant for value in (-1 - net, -net, 1 - net, 0)]
    slope = sum(a * b for a, b in zip(worth, slopes, strict=True))
    misses = _centred([worth[each.label] - slope * (each.score or 0) for each in labels])
    # Room for a rare kind of miss that these labels lack, which is largest in a one-sided feed.
    unseen = 1.2 + 4 * (sum(signs) / (len(signs) + 4)) ** 4
    return (sum(miss**2 for miss in misses) + unseen / relevant**2) / max(len(labels), 6)


def _sampling_margin(sums: Sums) -> float:
    """Two more posts on each side keep a handful of like posts from looking certain."""
    posts = sums.posts + 4
    variance = (sums.positive + sums.negative + 4) / posts
    variance -= ((sums.positive - sums.negative) / posts) ** 2
    return Z * sqrt(variance / sums.posts)


def _z(labels: int) -> float:
    """Close to Student's t, for a spread that is itself estimated."""
    return Z + 2.4 / (labels + 4)


def _counted(sums: Sums) -> Shares:
    judged = sums.judged
    return [count / judged for count in sums[:4]]


def _net(sums: Sums) -> float:
    return (sums.positive - sums.negative) / sums.judged


def _moved(shares: Shares, change: Shares, times: float) -> Shares:
    return [share + times * step for share, step in zip(shares, change, strict=True)]


def _scores(labels: Iterable[Labelled]) -> list[float]:
    return [each.score or 0 for each in labels]


def _centred(values: Sequence[float]) -> list[float]:
    mean = fmean(values)
    return [value - mean for value in values]
