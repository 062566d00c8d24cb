import csv
import json
import os
import pickle
from pathlib import Path

import pytest

from tests.sentiment.invented import invent, write_jsonl

VOTERS = [
    "NaiveBayesClassifier", "MultinomialNB", "BernoulliNB", "LogisticRegression",
    "SGDClassifier", "LinearSVC", "NuSVC",
]  # fmt: skip


@pytest.fixture
def data(tmp_path):
    return write_jsonl(tmp_path / "labels.jsonl", invent(150))


def accuracies(printed):
    rows = [line.split() for line in printed.splitlines()[2:10]]
    return {row[0]: float(row[1]) for row in rows}


def sentiments(monitor, *texts):
    printed = monitor("classify", "--model", "model.pickle", "--format", "jsonl", *texts).stdout
    return [json.loads(line)["sentiment"] for line in printed.splitlines()]


def test_a_trained_model_is_scored_and_runs_in_the_monitor(monitor, data):
    done = monitor("train", data)
    assert list(accuracies(done.stdout)) == [*VOTERS, "vote"]
    assert accuracies(done.stdout)["vote"] > 0.7
    assert "[7/7] fitting NuSVC" in done.stderr
    assert sentiments(monitor, "refund crashed", "bargain thanks") == ["negative", "positive"]


def test_adapting_shows_the_score_before(monitor, data):
    assert "vote before adapting" in monitor("train", data, "--base", "default", "-o", "a").stdout
    assert Path("a").stat().st_size > 10**6


def test_no_gain_is_reported_for_a_file_of_mistakes(monitor, tmp_path):
    mistakes = [(f"so lovely, zorked {number} times", "negative") for number in range(20)]
    printed = monitor(
        "train", write_jsonl(tmp_path / "a.jsonl", mistakes), "--base", "default"
    ).stdout
    assert "gets 20 of these 20 posts wrong" in printed
    assert "accuracy" not in printed
    few = write_jsonl(tmp_path / "few.jsonl", mistakes[1:])
    assert "needs 20" in monitor("train", few, "--base", "default", status=1).stderr


def test_a_pickle_that_is_no_model_is_not_replaced(monitor, data):
    Path("model.pickle").write_bytes(pickle.dumps({"notes": "mine"}))
    assert "is not a model" in monitor("train", data, status=2).stderr


def test_evaluation_gives_the_error_for_each_target(monitor):
    Path("a.csv").write_text(
        "text,target,label\nAngry Birds is great,angry birds,positive\n"
        "I hate Acme,Acme,positive\nthe acme of style,Acme,irrelevant\n"
    )
    result = json.loads(monitor("evaluate", "a.csv", "--format", "jsonl").stdout)
    errors = {name: net["net_error"] for name, net in result["targets"].items()}
    assert errors == {"angry birds": 0, "Acme": -2}
    assert (result["posts"], result["irrelevant"], result["mean_target_error"]) == (2, 1, 1)
    assert "by target, with a mean error of 1.000" in monitor("evaluate", "a.csv").stdout


def test_the_classic_recipe(monitor, tmp_path):
    for number, (text, label) in enumerate(invent(400, ("negative", "positive"))):
        folder = tmp_path / "corpora" / "movie_reviews" / label[:3]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(text)
    done = monitor("train", "--recipe", "classic", env=os.environ | {"NLTK_DATA": str(tmp_path)})
    assert list(accuracies(done.stdout)) == [*VOTERS, "vote"]
    assert accuracies(done.stdout)["vote"] > 0.7
    assert done.stdout.count(" : 1") == 15
    assert sentiments(monitor, "awful rude", "superb bargain") == ["negative", "positive"]


def test_a_failed_training_leaves_the_old_model(monitor, tmp_path):
    Path("model.pickle").write_bytes(older := pickle.dumps({"format": 1}))
    few = write_jsonl(tmp_path / "few.jsonl", invent(9))
    assert "too few rows" in monitor("train", few, status=1).stderr
    assert Path("model.pickle").read_bytes() == older


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("", 2, "name the labelled files"),
        ("labels.jsonl --recipe classic", 2, "movie reviews alone"),
        ("labels.jsonl -o labels.jsonl", 2, "exists and is not a model"),
        ("labels.jsonl -o .", 2, "is a folder"),
        ("labels.jsonl -o absent/model.pickle", 1, "cannot write to the folder absent"),
    ],
)
def test_mistakes_are_caught_before_training(monitor, data, arguments, status, cause):
    assert cause in monitor("train", *arguments.split(), status=status).stderr


def test_evaluation_in_each_format(monitor, data):
    result = json.loads(monitor("evaluate", data, "--format", "jsonl").stdout)
    assert list(result["voters"]) == VOTERS
    assert [sum(row.values()) for row in result["confusion"].values()] == [50, 50, 50]
    right = sum(row[label] for label, row in result["confusion"].items())
    assert result["vote"]["accuracy"] == right / 150
    assert result["true_net"] == 0
    assert result["informative"]["awful"] < 0 < result["informative"]["love"]

    steps = list(csv.DictReader(monitor("evaluate", data, "--format", "csv").stdout.splitlines()))
    assert [float(step["kept"]) for step in steps] == [
        s["kept"]["share"] for s in result["trade_off"]
    ]

    report = monitor("evaluate", data).stdout
    assert accuracies(report)["vote"] == round(right / 150, 3)
    assert f"calibration error: {result['calibration_error']:.3f}" in report
