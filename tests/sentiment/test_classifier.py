from itertools import permutations

import nltk
import pytest
from nltk.classify import ClassifierI, SklearnClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.svm import LinearSVC, NuSVC
from sklearn.tree import DecisionTreeClassifier

from monitor import VoteClassifier, find_features, load_model, save_model
from monitor.errors import MonitorError
from monitor.sentiment.vote.ensemble import load_ensemble
from tests.sentiment.invented import invent

TEXTS = [text for text, _ in invent(300, seed=1, noise=0.9)] + ["", "zebra"]
FEATURES = [find_features(text) for text in TEXTS]


class Fixed:
    def __init__(self, label, **chances):
        self.label = label
        if chances:
            self.prob_classify = lambda _: nltk.DictionaryProbDist(chances)

    def classify(self, _):
        return self.label


def seven(posts):
    rows = [(find_features(text), label) for text, label in posts]
    estimators = [
        MultinomialNB(),
        BernoulliNB(),
        LogisticRegression(),
        SGDClassifier(random_state=0),
        LinearSVC(random_state=0),
        NuSVC(kernel="linear"),
    ]
    wrapped = [SklearnClassifier(estimator, sparse=False).train(rows) for estimator in estimators]
    return [nltk.NaiveBayesClassifier.train(rows), *wrapped]


def test_confidence_is_the_winners_share_of_the_votes():
    vote = VoteClassifier(*map(Fixed, "aabbbbb"))
    assert isinstance(vote, ClassifierI)
    assert (vote.classify({}), vote.confidence({})) == ("b", 5 / 7)
    assert vote.classify_many([]) == []


@pytest.mark.parametrize("sure", ["pos", "neg"])
def test_scores_settle_a_tie_in_any_order(sure):
    unsure = "neg" if sure == "pos" else "pos"
    voters = Fixed(sure, **{sure: 0.9, unsure: 0.1}), Fixed(unsure, **{sure: 0.4, unsure: 0.6})
    assert {VoteClassifier(*order).classify({}) for order in permutations(voters)} == {sure}


def test_a_tie_without_scores_is_neutral_in_any_order():
    voters = map(Fixed, ["negative", "neutral", "positive"])
    assert {VoteClassifier(*order).classify({}) for order in permutations(voters)} == {"neutral"}


@pytest.mark.parametrize(
    "names",
    [
        {"negative": "negative", "neutral": "neutral", "positive": "positive"},
        {"negative": "neg", "positive": "pos"},
        {"negative": "negative", "neutral": "neutral"},
    ],
    ids=lambda names: "-".join(names.values()),
)
def test_each_folded_voter_and_the_vote_agree_with_their_originals(names):
    voters = seven([(text, names[label]) for text, label in invent(200, tuple(names), noise=0.6)])
    save_model(VoteClassifier(*voters), "own.pickle")
    model = load_model("own.pickle")
    assert model.labels() == list(names)
    for voter, folded in zip(voters, model.voters, strict=True):
        assert [names[v] for v in folded.classify_many(FEATURES)] == voter.classify_many(FEATURES)

    original = VoteClassifier(*voters).classify_texts(TEXTS)
    labels, confidences = model.classify_texts(TEXTS)
    assert ([names[label] for label in labels], confidences) == original
    assert min(confidences) < 0.6

    chances = model.ensemble.judge(TEXTS).probabilities
    assert chances.shape == (len(TEXTS), 3)
    assert chances.any(axis=0).sum() == len(names)


def test_labels_may_sort_in_another_order():
    names = {"negative": "neg", "neutral": "Neutral", "positive": "POSITIVE"}
    posts = invent(200, noise=0)
    vote = VoteClassifier(*seven([(text, names[label]) for text, label in posts]))
    save_model(vote, "own.pickle")
    texts, labels = zip(*posts, strict=True)
    for voter in load_model("own.pickle").voters:
        assert voter.classify_many(map(find_features, texts)) == list(labels)


def test_ties_fall_the_same_way_once_folded():
    vote = VoteClassifier(*seven(invent(200, noise=0.6))[1:])
    save_model(vote, "own.pickle")
    results = vote.classify_texts(TEXTS)
    assert load_model("own.pickle").classify_texts(TEXTS) == results
    assert 0.5 in results.confidences


def test_naive_bayes_trained_on_absent_words_counts_them():
    posts = invent(200, noise=0.6)
    words = {word for text, _ in posts for word in text.split()}

    def textbook(text):
        return {word: word in text.split() for word in words}

    bayes = nltk.NaiveBayesClassifier.train([(textbook(text), label) for text, label in posts])
    save_model(VoteClassifier(bayes), "own.pickle")
    model, featuresets = load_model("own.pickle"), [textbook(text) for text in TEXTS]
    expected = bayes.classify_many(featuresets)
    assert model.classify_texts(TEXTS).labels == model.classify_many(featuresets) == expected


def test_shipped_voters_can_sit_in_a_new_vote():
    model = load_model()
    seated = VoteClassifier(*model.voters).classify_texts(TEXTS)
    for (label, confidence), expected in zip(
        zip(*seated, strict=True), zip(*model.classify_texts(TEXTS), strict=True), strict=True
    ):
        assert confidence == expected[1]
        assert label == expected[0] or confidence < 0.5


def test_shipped_voters_can_be_saved_beside_new_ones():
    own = SklearnClassifier(MultinomialNB()).train(
        [(find_features(text), label) for text, label in invent(200)]
    )
    voters = [*load_model().voters[1:4], own]
    save_model(VoteClassifier(*voters), "mixed.pickle")
    saved = load_model("mixed.pickle").voters
    assert [voter.name for voter in saved][::3] == ["MultinomialNB", "MultinomialNB 2"]
    # The new voter's words count toward a post's length, which can tip the others on a tie.
    for voter, folded in zip(voters, saved, strict=True):
        assert sum(folded.classify(each) != voter.classify(each) for each in FEATURES) < 0.03 * len(
            FEATURES
        )

    save_model(VoteClassifier(*voters[:3]), "three.pickle")
    for voter, folded in zip(voters, load_model("three.pickle").voters, strict=False):
        assert folded.classify_many(FEATURES) == voter.classify_many(FEATURES)


def test_a_loaded_model_saves_unchanged(tmp_path):
    save_model(load_model(), "copy.pickle")
    assert load_ensemble(tmp_path / "copy.pickle").name == load_ensemble().name


@pytest.mark.parametrize(
    ("estimator", "labels", "cause"),
    [
        (DecisionTreeClassifier(), ("neg", "pos"), "not linear"),
        (NuSVC(), ("neg", "pos"), "not linear"),
        (MultinomialNB(), ("spam", "ham"), "the labels"),
    ],
)
def test_what_cannot_be_folded_is_named(estimator, labels, cause, tmp_path):
    rows = [(features, labels[at % 2]) for at, features in enumerate(FEATURES[:20])]
    voter = SklearnClassifier(estimator, sparse=False).train(rows)
    with pytest.raises(MonitorError, match=cause):
        save_model(VoteClassifier(voter), "own.pickle")
    assert not list(tmp_path.iterdir())


def test_text_in_place_of_features_is_a_clear_mistake():
    with pytest.raises(TypeError, match="find_features"):
        load_model().classify("good")
    with pytest.raises(TypeError, match="several texts"):
        load_model().classify_texts("good")
