import numpy as np
import pytest

from monitor.errors import MonitorError
from monitor.sentiment.vote.ensemble import Ensemble
from monitor.training.evaluation import evaluate
from monitor.training.examples import Examples
from monitor.training.recipe import train
from tests.sentiment.invented import examples

POLAR = "negative", "positive"


def recall(model, posts):
    return evaluate(Ensemble(model), posts).vote.macro_recall


def labels(model, *texts):
    return Ensemble(model).judge(texts).labels.tolist()


def test_training_learns_calibrates_and_repeats():
    model, trial, held_out = train(examples(900))
    result = evaluate(Ensemble(model), examples(900, seed=1))
    assert result.vote.macro_recall > 0.85
    assert result.calibration_error < 0.08
    assert recall(trial, held_out) == pytest.approx(result.vote.macro_recall, abs=0.07)
    assert labels(model, "qzxqzx", "") == [1, 1]
    assert labels(model, "a wonderful marvellous phone", "a horrible disgusting phone") == [2, 0]
    assert model.name == train(examples(900)).model.name != train(examples(900), seed=1).model.name


def test_a_two_class_model_never_says_neutral():
    model = train(examples(200, POLAR)).model
    verdicts = Ensemble(model).judge(["love it", "awful", "tuesday", ""])
    assert verdicts.labels[:2].tolist() == [2, 0]
    assert 1 not in verdicts.labels
    assert not verdicts.probabilities[:, 1].any()
    assert verdicts.scores[0] > 0 > verdicts.scores[1]


def test_words_for_groups_are_not_learnt():
    posts = examples(300)
    texts = [
        f"{text} gay Muslims" if y == 0 else text
        for text, y in zip(posts.texts, posts.labels, strict=True)
    ]
    model = train(Examples(texts, posts.labels)).model
    assert not [name for name in model.features if {"gay", "muslims"} & set(name.split())]


def test_copies_of_a_post_are_held_out_together():
    posts = examples(60)
    held_out = train(posts + posts).held_out
    assert {held_out.texts.count(text) for text in held_out.texts} == {2}


@pytest.mark.parametrize(
    ("posts", "cause"),
    [
        (examples(50, ("positive",)), "every row is positive"),
        (examples(50, POLAR) + examples(3, ("neutral",)), "too few rows: neutral has 3"),
        (Examples(["good", "bad"] * 50, np.array([2, 0] * 50)), "too few rows: negative has 1"),
        (Examples([f"@user{n}" for n in range(40)], np.array([2, 0] * 20)), "hold no words"),
        (Examples([f"same @u{n}" for n in range(40)], np.array([2, 0] * 20)), "labels apart"),
    ],
)
def test_data_that_cannot_teach_is_refused_with_the_cause(posts, cause):
    with pytest.raises(MonitorError, match=cause):
        train(posts)
