from itertools import repeat

import pytest
from nltk import NaiveBayesClassifier

from monitor.records import LABELS
from monitor.sentiment.vote.ensemble import Ensemble
from monitor.training.lexicon import valence_columns, valences
from monitor.training.matrix import Presence, balanced, normalised
from monitor.training.voters import VOTERS, Lesson, fit_voters
from tests.sentiment.invented import examples


@pytest.mark.parametrize("labels", [LABELS, ("negative", "positive")], ids=len)
def test_each_folded_voter_agrees_with_the_estimator_it_came_from(labels):
    known = examples(300, labels, noise=0.6)
    posts = Presence.of(known.texts)
    priors = valence_columns(posts.features, valences())
    lesson = Lesson(posts, known.labels, balanced(known.labels), priors, seed=0)
    texts = [
        " ".join(text.split()[: 2 + n % 6]) for n, text in enumerate(examples(300, seed=1).texts)
    ]
    matrix = Presence.of(texts, posts.features).matrix[:, : len(posts.features)]

    votes = Ensemble(fit_voters(repeat(lesson))).scorer.score_texts(texts).votes
    for (name, fit), cast in zip(VOTERS.items(), votes.T.tolist(), strict=True):
        view, voter = fit(lesson)
        assert type(voter).__name__ == name
        if isinstance(voter, NaiveBayesClassifier):
            featuresets = [dict.fromkeys(row, True) for row in (matrix @ view).tolil().rows]
            expected = [LABELS.index(label) for label in voter.classify_many(featuresets)]
        else:
            rows = matrix if name.endswith("NB") else normalised(matrix)
            expected = voter.predict(rows @ view).tolist()
        assert cast == expected, name
    assert (votes != votes[:, :1]).any()
