"""The margins hold as often as they say. `tests/bench/intervals.py` does this on real posts."""

from itertools import count

import numpy as np
import pytest

from monitor.insight.allowances import CAUTIOUS, measured
from monitor.insight.estimator import Labelled, Stratum, estimate, fit_audit
from monitor.sentiment.vote.ensemble import load_ensemble
from monitor.store.read.sums import Reader, Sums
from monitor.store.schema import SCALE
from tests.insight.auditing import MIDDLE, SCENARIOS, Trial, invented_pool

READER = Reader("pool", "en")


@pytest.fixture
def new(sqlite):
    random, names = np.random.default_rng(0), (f"k{number}" for number in count())
    usual = invented_pool(random)
    return lambda pool=usual: Trial(sqlite, next(names), pool, random)


@pytest.mark.parametrize(
    ("shares", "off_topic", "size"),
    [(None, 0, 50), (None, 0, 200), ([0.85, 0.1, 0.05], 0, 50), (None, 0.4, 100)],
)
def test_95_intervals_in_100_hold(shares, off_topic, size):
    random = np.random.default_rng(size)
    pool = invented_pool(random)
    places = pool.pick(random, 2000, shares)
    truth, verdicts, chances = pool.truth[places], pool.labels[places], pool.probabilities[places]
    truth[(random.random(2000) < off_topic) & (verdicts == 2)] = 3
    scores, net = chances[:, 2] - chances[:, 0], np.mean(truth[truth < 3] - 1)
    held, margins = [], []
    for _ in range(1000):
        drawn, shown = random.choice(2000, size, replace=False), verdicts.copy()
        shown[drawn] = truth[drawn]
        sums = Sums(*np.bincount(shown, minlength=4).tolist(), score=round(scores.sum() * SCALE))
        columns = (column[drawn].tolist() for column in (truth, verdicts, scores))
        strata = [Stratum(sums, [Labelled(*row, READER) for row in zip(*columns, strict=True)])]
        found = estimate(sums, {READER: 1}, fit_audit(strata), strata)
        held.append(abs(found.net - net) <= found.margin)
        margins.append(found.margin)
    assert 0.93 <= np.mean(held) <= 0.975
    if not shares:  # the model's score is worth a good many labels
        relevant = size * np.mean(truth < 3)  # labels alone would have only these
        assert np.mean(margins) < 0.9 * 1.96 * np.std(truth[truth < 3]) / relevant**0.5


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_an_audit_through_the_store_finds_the_truth(new, scenario):
    errors, margins = np.array([scenario(new, 1500, 200) for _ in range(8)]).T
    assert (abs(errors) < 2 * margins).all()
    assert abs(errors.mean()) < 1.5 * margins.mean() / 8**0.5  # the model alone is off by 0.3
    assert margins.max() < 0.2


def test_dropped_posts_weigh_the_same_when_only_some_keep_their_text(new):
    trial = new().add(12_000, days=5)
    row = trial.audit(600).row()
    assert row.unsure > 3000
    assert row.audited == 600
    assert trial.outcome().holds
    assert row.margin < 0.05


def test_posts_that_come_after_an_audit_borrow_its_correction_with_a_wider_margin(new):
    trial = new().add(1000, days=30).audit(200)
    audited = trial.row().margin
    later = trial.add(1000, MIDDLE, 30).row(since=MIDDLE)
    assert later.audited == 0
    assert later.net == pytest.approx(trial.truth(since=MIDDLE), abs=0.12)
    assert audited < trial.row().margin < later.margin < CAUTIOUS.english.level


@pytest.mark.parametrize("start", [MIDDLE, None])
def test_labels_do_not_stand_for_posts_that_were_replayed_into_their_range_later(new, start):
    trial = new().add(600, start).audit(100)
    audited = trial.row().margin
    trial.add(1200, start, shares=[0.05, 0.15, 0.8])
    assert trial.row().margin > 1.5 * audited
    trial.audit(300)
    assert trial.row().margin < audited
    assert trial.outcome().holds


def test_a_correction_is_not_carried_to_another_model(new):
    trial = new().add(1000, days=30).audit(200)
    trial.name = "other"
    assert trial.add(1000, MIDDLE, 30).row(since=MIDDLE).margin > CAUTIOUS.english.level


def test_a_difference_has_less_error_than_its_sides_unless_their_models_differ(new):
    one, other, third = new().add(3000), new().add(3000), new()
    third.name = "other"
    assert one.against(other).margin < one.row().margin < one.against(third.add(3000)).margin
    assert one.change().margin < one.against(other).margin


def test_the_shipped_model_is_measured():
    """If not, run `python -m models.recipes.errors`, with and without --referee."""
    found = measured()[load_ensemble().name]
    assert found.english.level <= CAUTIOUS.english.level < found.other_languages.level


def test_a_borrowed_correction_is_trusted_less_where_the_mood_is_not_the_audits():
    labels = [Labelled(kind, kind, kind - 1.0, READER) for kind in [0, 1, 2] * 30]
    fit = fit_audit([Stratum(Sums(1000, 1000, 1000, 0), labels)])
    alike, unlike = (
        estimate(Sums(*counts, 0), {READER: 1}, fit)
        for counts in ([300, 300, 300], [700, 100, 100])
    )
    assert unlike.margin > 0.6 > alike.margin
