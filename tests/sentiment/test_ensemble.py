import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor import find_features, load_model
from monitor.records import LABELS
from monitor.sentiment.text.features import MAX_CHARACTERS
from monitor.sentiment.vote import scorer
from monitor.training.calibration import find_margins
from monitor.training.matrix import Presence
from tests.sentiment.invented import invent
from tests.sentiment.test_features import awkward

MODEL = load_model()
ENSEMBLE = MODEL.ensemble
TEXTS = [text for text, _ in invent(300, noise=0.8)]


def same(first, second):
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


@given(st.lists(awkward | st.sampled_from(TEXTS), max_size=6))
def test_any_text_gets_the_same_verdict_in_a_batch_alone_and_through_features(texts):
    verdicts = ENSEMBLE.judge(texts)
    assert len(verdicts.labels) == len(texts)
    for text, label, confidence, chances, _ in zip(texts, *verdicts, strict=True):
        features = find_features(text)
        assert (MODEL.classify(features), MODEL.confidence(features)) == (LABELS[label], confidence)
        assert [MODEL.prob_classify(features).prob(name) for name in LABELS] == chances.tolist()
        assert ENSEMBLE.judge([text]).probabilities.tolist() == [chances.tolist()]
        assert chances.sum() == pytest.approx(1)


def test_the_kernels_give_the_margins_that_the_model_file_defines():
    texts, model = [*TEXTS, "good good good", "", "qzxqzx"], ENSEMBLE.model
    matrix = Presence.of(texts, model.features).matrix[:, : len(model.weights)]
    known, (blank, fixed, growing) = matrix.sum(axis=1), model.biases
    usual = matrix @ model.weights + fixed + np.outer(np.sqrt(known + 1), growing)
    margins, counted = find_margins(model, texts)
    assert counted.tolist() == known.tolist()
    assert np.allclose(margins, np.where(known[:, None], usual, blank), atol=1e-3)


def test_every_feature_finds_its_own_row():
    rows = MODEL.ballot(dict.fromkeys(ENSEMBLE.features, True)).rows
    assert np.array_equal(rows, np.arange(len(ENSEMBLE.features)))


def test_a_batch_too_large_for_one_pass_keeps_its_order(monkeypatch):
    texts = [*TEXTS, "great " * MAX_CHARACTERS, "acme " + "😂" * 10_000, *TEXTS]
    whole = ENSEMBLE.judge(texts)
    monkeypatch.setattr(scorer, "CHUNK_CHARACTERS", 2 * MAX_CHARACTERS)
    assert same(ENSEMBLE.judge(texts), whole)


def test_a_large_batch_takes_bounded_memory():
    ENSEMBLE.judge(TEXTS)
    tracemalloc.start()
    ENSEMBLE.judge(["word 😂 " * 5000] * 500)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 25_000_000


def test_threads_can_share_a_model():
    batches = [TEXTS[start:] * 10 for start in range(16)]
    with ThreadPoolExecutor(4) as threads:
        assert all(map(same, threads.map(ENSEMBLE.judge, batches), map(ENSEMBLE.judge, batches)))


def test_an_explanation_gives_the_votes_and_the_heaviest_words():
    text = "The staff were lovely but the food was awful"
    votes, words = ENSEMBLE.explain(text)
    assert votes == {voter.name: voter.classify(find_features(text)) for voter in MODEL.voters}
    assert dict(words)["awful"] < 0 < dict(words)["lovely"]
    assert {word for word, _ in words[:2]} == {"awful", "lovely"}
    assert ENSEMBLE.explain("").words == []


def test_scoring_imports_no_training_library_and_loading_no_compiler():
    code = (
        "import sys; from monitor.sentiment.vote.ensemble import load_ensemble\n"
        "heavy = lambda: [m for m in ('numba', 'nltk', 'sklearn') if m in sys.modules]\n"
        "ensemble = load_ensemble(); print(heavy()); ensemble.judge(['good']); print(heavy())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n['numba']\n"
