from itertools import repeat

import numpy as np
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
            # NLTK takes an input once or not at all, so each one's evidence is asked for alone.
            alone = voter.prob_classify_many({at: True} for at in range(view.shape[1]))
            evidence = np.array([[each.logprob(label) for label in labels] for each in alone])
            expected = [LABELS.index(labels[at]) for at in (matrix @ view @ evidence).argmax(1)]
        else:
            rows = matrix if name.endswith("NB") else normalised(matrix)
            expected = voter.predict(rows @ view).tolist()
        assert cast == expected, name
    assert (votes != votes[:, :1]).any()
