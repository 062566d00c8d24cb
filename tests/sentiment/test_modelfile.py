import json
import os
import pickle
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from monitor import find_features, load_model
from monitor.errors import MonitorError
from monitor.records import LABELS
from monitor.sentiment.vote.ensemble import load_ensemble
from monitor.sentiment.vote.folding import mean_of_scores
from monitor.sentiment.vote.modelfile import FORMAT, Model, read_model, write_model

PATH = Path("model.pickle")
TINY = Model(
    ["negative", "neutral", "positive"],
    ["only"],
    "good\nbad",
    np.array([[0, -2, -2], [2, 2, 0]], np.float32),
    np.array([[-1, 0, 1], [-1, 0, 1], [0, 0, 0]], np.float32),
    mean_of_scores(1),
)


def stored(**changes):
    write_model(TINY, PATH)
    return pickle.dumps(pickle.loads(PATH.read_bytes()) | changes, 4)


def test_the_first_format_stays_readable():
    fields = {
        "format": 1,
        "labels": ["negative", "neutral", "positive"],
        "voters": ["only"],
        "vocabulary": "good\n¬good".encode(),
        "weights": np.array([0, -2, -2, 2, 2, 0], "<f4").tobytes(),
        "biases": np.array([-1, 0, 1, -1, 0, 1, 0, 0, 0], "<f4").tobytes(),
        "calibration": bytes(4 * 3 * 7),
    }
    PATH.write_bytes(pickle.dumps(fields, 4))
    assert load_ensemble(PATH).judge(["not good", "so", "good"]).labels.tolist() == [0, 1, 2]


def test_a_model_of_the_first_release_keeps_its_name_and_verdicts():
    folder = Path(__file__).parents[1] / "released" / "0.1.0"
    expected = json.loads((folder / "verdicts.json").read_bytes())
    ensemble = load_ensemble(folder / "model.pickle")
    texts, labels, confidence, scores = map(list, zip(*expected["verdicts"], strict=True))
    verdicts = ensemble.judge(texts)
    assert ensemble.name == expected["name"]
    assert (verdicts.labels.tolist(), verdicts.confidence.tolist()) == (labels, confidence)
    assert verdicts.scores.tolist() == pytest.approx(scores, abs=1e-4)
    assert [LABELS[label] for label in labels] == load_model(folder / "model.pickle").classify_many(
        map(find_features, texts)
    )


def test_the_name_is_short_and_follows_the_weights():
    write_model(TINY, PATH)
    assert read_model(PATH).name == TINY.name != replace(TINY, weights=TINY.weights * 2).name
    assert len(TINY.name) <= 12


def test_a_pickle_cannot_run_code():
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        PATH.write_bytes(pickle.dumps({"format": 1, "voters": [Trap()]}, protocol))
        with pytest.raises(MonitorError, match="more than plain data"):
            read_model(PATH)
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"text,label\n",
        pickle.dumps([1, 2]),
        b"\x80\x04]r\xff\xff\xff\x7f.",  # a memo of two billion items
        b"\x80\x04\x8e" + (2**40).to_bytes(8, "little"),  # a terabyte of bytes
        b"\x80\x04\x95" + (2**40).to_bytes(8, "little") + b"].",  # a frame of as much
        b"\x80\x04" + b"]" * 100_000 + b"a" * 99_999 + b".",  # deep nesting
    ],
    ids=range(7),
)
def test_other_files_are_refused(data):
    PATH.write_bytes(data)
    with pytest.raises(MonitorError, match="is not a model"):
        read_model(PATH)


@pytest.mark.parametrize(
    "changes",
    [
        {"vocabulary": b"one\ntwo\nthree"},
        {"vocabulary": b"\xff\nb"},
        {"voters": ["one", "two"]},
        {"voters": []},
        {"labels": ["spam", "ham"]},
        {"weights": bytes(20)},
        {"weights": np.full(6, np.nan, "<f4").tobytes()},
        {"biases": bytes(12)},
        {"calibration": np.full(21, np.inf, "<f4").tobytes()},
        {"format": "1"},
    ],
    ids=lambda changes: min(changes),
)
def test_parts_that_do_not_fit_are_refused(changes):
    PATH.write_bytes(stored(**changes))
    with pytest.raises(MonitorError, match="is damaged"):
        read_model(PATH)


def test_a_cut_or_altered_file_is_refused_or_still_scores():
    whole, chance = stored(), random.Random(0)
    for length in range(len(whole)):
        PATH.write_bytes(whole[:length])
        with pytest.raises(MonitorError):
            read_model(PATH)
        PATH.write_bytes(whole[:length] + chance.randbytes(1) + whole[length + 1 :])
        try:
            verdicts = load_ensemble(PATH).judge(["good bad"])
        except MonitorError:
            continue
        assert verdicts.probabilities.sum() == pytest.approx(1)


def test_a_newer_format_asks_for_an_upgrade():
    PATH.write_bytes(pickle.dumps({"format": FORMAT + 1, "shape": (1.5, None)}, 4))
    with pytest.raises(MonitorError, match="newer release: upgrade"):
        read_model(PATH)


@pytest.mark.parametrize("path", ["missing.pickle", "."])
def test_an_unreadable_path_is_named(path):
    with pytest.raises(MonitorError, match=f"cannot read the model {path}"):
        read_model(Path(path))


def test_a_failed_write_leaves_the_old_model_and_no_litter():
    resource = pytest.importorskip("resource")
    before, limits = stored(), resource.getrlimit(resource.RLIMIT_FSIZE)
    PATH.write_bytes(before)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(MonitorError, match="cannot write the model"):
            write_model(replace(TINY, vocabulary="fine\npoor"), PATH)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert PATH.read_bytes() == before
    assert list(Path().iterdir()) == [PATH]
