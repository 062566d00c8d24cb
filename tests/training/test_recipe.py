import numpy as np
import pytest

from monitor.errors import MonitorError
from monitor.sentiment.vote.ensemble import Ensemble
from monitor.sentiment.vote.modelfile import read_model
from monitor.training.evaluation import evaluate
from monitor.training.examples import Examples
from monitor.training.recipe import train
from tests.sentiment.invented import examples

JARGON = {
    "negative": ["downgrade", "dilution", "delisting", "writedown"],
    "neutral": ["great", "loss", "filing", "quarter"],
    "positive": ["buyback", "killing", "upgrade", "dividend"],
}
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


def test_copies_of_a_post_are_held_out_together():
    posts = examples(60)
    held_out = train(posts + posts).held_out
    assert {held_out.texts.count(text) for text in held_out.texts} == {2}


def test_adapting_learns_a_domain_and_remembers_the_rest():
    base, unseen = read_model(), examples(300, seed=1, words=JARGON)
    model = train(examples(150, words=JARGON), base).model
    assert recall(model, unseen) > max(0.8, recall(base, unseen) + 0.2)
    assert labels(model, "what a wonderful day", "this is disgusting", "qzxqzx") == [2, 0, 1]
    assert base.name == read_model().name


def test_adapting_on_two_labels_keeps_the_third():
    model = train(examples(100, POLAR, words=JARGON), read_model()).model
    texts = "dilution and delisting", "The meeting is on Monday at nine", "buyback and dividend"
    assert labels(model, *texts) == [0, 1, 2]
    negative, neutral, positive = Ensemble(model).judge(texts).scores
    assert negative < -abs(neutral) <= abs(neutral) < positive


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


def test_a_base_model_must_have_the_labels():
    with pytest.raises(MonitorError, match="base model has no label neutral"):
        train(examples(60), train(examples(60, POLAR)).model)


def test_a_two_class_model_can_be_adapted():
    base = train(examples(100, POLAR)).model
    model = train(examples(100, POLAR, words=JARGON), base).model
    assert labels(model, "dilution downgrade", "buyback dividend", "awful", "superb") == [
        0,
        2,
        0,
        2,
    ]
    assert 1 not in labels(model, "", "tuesday")
