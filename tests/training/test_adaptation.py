import numpy as np
import pytest

from monitor.errors import MonitorError
from monitor.sentiment.vote.ensemble import Ensemble
from monitor.sentiment.vote.modelfile import read_model
from monitor.training.adaptation import adapt
from monitor.training.examples import Examples
from monitor.training.recipe import train
from tests.sentiment.invented import examples
from tests.sentiment.test_behaviour import PLAIN
from tests.training.test_recipe import POLAR, labels, recall

JARGON = {
    "negative": ["downgrade", "dilution", "delisting", "writedown"],
    "neutral": ["great", "loss", "filing", "quarter"],
    "positive": ["buyback", "killing", "upgrade", "dividend"],
}


def test_adapting_learns_a_domain_and_remembers_the_rest():
    base, unseen = read_model(), examples(300, seed=1, words=JARGON)
    model = adapt(base, examples(150, words=JARGON))
    assert recall(model, unseen) > max(0.8, recall(base, unseen) + 0.2)
    assert labels(model, "what a wonderful day", "this is disgusting", "qzxqzx") == [2, 0, 1]
    assert base.name == read_model().name


def test_adapting_on_two_labels_keeps_the_third():
    model = adapt(read_model(), examples(100, POLAR, words=JARGON))
    texts = "dilution and delisting", "The meeting is on Monday at nine", "buyback and dividend"
    assert labels(model, *texts) == [0, 1, 2]
    negative, neutral, positive = Ensemble(model).judge(texts).scores
    assert negative < -abs(neutral) <= abs(neutral) < positive


def test_mistakes_alone_leave_the_right_verdicts_standing():
    base, feed, unseen = read_model(), examples(1500, noise=0.6), examples(1500, seed=1, noise=0.6)
    mistakes = feed.take(np.flatnonzero(labels(base, *feed.texts) != feed.labels)[:400])
    model = adapt(base, mistakes)
    assert len(mistakes) == 400
    assert recall(model, unseen) > recall(base, unseen) - 0.01
    assert labels(model, *PLAIN) == labels(base, *PLAIN)


def test_twenty_corrections_of_one_label_are_learnt():
    base = read_model()
    texts = [f"{start} got {end}" for start in ("we", "I", "they", "you", "she") for end in
             ("zorked", "zorked today", "zorked on Monday", "zorked at nine")]  # fmt: skip
    model = adapt(base, Examples(texts, np.zeros(20, int)))
    assert (labels(base, "he was zorked"), labels(model, "he was zorked")) == ([1], [0])
    assert labels(model, *PLAIN) == labels(base, *PLAIN)


def test_a_base_model_must_have_the_labels():
    with pytest.raises(MonitorError, match="base model has no label neutral"):
        adapt(train(examples(60, POLAR)).model, examples(60))


def test_a_two_class_model_can_be_adapted():
    base = train(examples(100, POLAR)).model
    model = adapt(base, examples(100, POLAR, words=JARGON))
    assert labels(model, "dilution downgrade", "buyback dividend", "awful", "superb") == [
        0,
        2,
        0,
        2,
    ]
    assert 1 not in labels(model, "", "tuesday")
