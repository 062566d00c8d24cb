import numpy as np
import pytest

from monitor.records import Verdicts
from monitor.training.evaluation import (
    Kept,
    Net,
    Score,
    calibration_error,
    net_by_target,
    score,
    trade_off,
)
from monitor.training.examples import Examples

TRUTH = np.array([0, 0, 0, 1, 2, 2])
VERDICTS = Verdicts(
    np.array([0, 0, 1, 1, 2, 0]),
    np.array([7, 6, 4, 6, 7, 6]) / 7,
    np.array([[0.95, 0.05, 0]] * 2 + [[0.25, 0.55, 0.2]] * 2 + [[0, 0.05, 0.95], [0.95, 0.05, 0]]),
    ["model"] * 6,
)


def test_macro_recall_weighs_each_label_that_occurs_alike():
    assert score(TRUTH, VERDICTS.labels) == Score(4 / 6, (2 / 3 + 1 + 1 / 2) / 3, 2 / 3)
    assert score(np.array([0, 0, 2]), np.array([0, 1, 2])).macro_recall == 0.75


def test_each_target_has_its_own_net_whatever_its_letter_case():
    examples = Examples([""] * 6, TRUTH, ["Zorbly", "Acme", "ACME", "", "acme", "zorbly"])
    assert net_by_target(examples, VERDICTS.labels) == {
        "Acme": Net(3, pytest.approx(-1 / 3), 0, pytest.approx(1 / 3)),
        "Zorbly": Net(2, 0, -1, -1),
    }


def test_calibration_error_compares_claims_with_accuracy_in_each_bin():
    expected = 4 / 6 * (0.95 - 3 / 4) + 2 / 6 * (0.55 - 1 / 2)
    assert calibration_error(TRUTH, VERDICTS) == pytest.approx(expected)


def test_the_trade_off_has_a_threshold_to_type_for_each_number_of_votes():
    steps = trade_off(TRUTH, VERDICTS, 7)
    assert [step.min_confidence for step in steps] == [0.57, 0.71, 0.85, 1]
    assert [step.accuracy_at_step for step in steps] == [0, None, 2 / 3, 1]
    assert steps[2].kept == Kept(5 / 6, 4 / 5)
    assert steps[3].labels == {
        "negative": Kept(1 / 3, 1),
        "neutral": Kept(0, None),
        "positive": Kept(1, 1),
    }
