import hashlib
import json
import os
import random
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from monitor.errors import MonitorError
from monitor.records import LABELS, MASK, Verdicts
from monitor.sentiment.referee.judge import load_referee
from tests.support import WordJudge

CUES = {"negative": "awful", "neutral": "table", "positive": "lovely"}


class Voters:
    """Call everything neutral with no opinion behind it; unanimously if the text says "sure"."""

    name = "voters"

    def judge(self, texts, languages=()):
        confidence = np.array([1 if "sure" in text.split() else 4 / 7 for text in texts], float)
        probabilities = np.full((len(texts), 3), 1 / 3)
        return Verdicts(
            np.ones(len(texts), int), confidence, probabilities, ["voters"] * len(texts)
        )


@pytest.fixture(scope="module")
def shipped():
    return load_referee(Voters())


def labels(judge, texts):
    return [LABELS[label] for label in judge.judge(texts).labels]


def other_model(
    folder, names=LABELS, graph="model.onnx", outputs=3, positions=512, mask="attention_mask"
):
    """A model that counts cue words, in the files and with the inputs that exporters give it."""
    words = ["?", *(CUES[name] for name in ("negative", "neutral", "positive"))]
    table = np.zeros((len(words), outputs), np.float32)
    for column, name in enumerate(names[:outputs]):
        table[1:, column] = [4 * label.startswith(name.lower()) for label in LABELS]
    constants = {"table": table, "axis": np.array([1]), "places": np.zeros(positions, np.int64)}
    nodes = [
        helper.make_node("CumSum", [mask, "axis"], ["counts"], exclusive=1),
        helper.make_node("Gather", ["places", "counts"], ["zeros"]),
        helper.make_node("Add", ["input_ids", "zeros"], ["ids"]),
        helper.make_node("Gather", ["table", "ids"], ["cues"]),
        helper.make_node("ReduceSum", ["cues", "axis"], ["logits"], keepdims=0),
    ]
    model = helper.make_graph(
        nodes,
        "cues",
        [
            helper.make_tensor_value_info(n, TensorProto.INT64, ["b", "t"])
            for n in ("input_ids", mask)
        ],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(model, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    folder = Path(folder)
    (folder / graph).parent.mkdir(parents=True)
    (folder / graph).write_bytes(model.SerializeToString())
    (folder / "config.json").write_text(json.dumps({"id2label": dict(enumerate(names))}))
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)


def test_it_reads_every_post_and_can_overrule_a_unanimous_vote():
    referee = load_referee(Voters(), other_model("mine"))
    verdicts = referee.judge(["sure awful", "awful", "sure table"])
    assert verdicts.models == [referee.name] * 3
    assert verdicts.labels.tolist() == [0, 0, 1]
    assert verdicts.scores[0] == verdicts.scores[1] < -0.5


def test_its_name_follows_its_weights_and_its_voters(shipped):
    assert re.fullmatch("referee-[0-9a-f]{6}", shipped.name)
    first, copy = (load_referee(Voters(), other_model(f"{at}/mine")).name for at in "ab")
    assert first == copy and first.startswith("referee:mine-")
    Path("b/mine/model.onnx").write_bytes(
        Path(other_model("c", positions=513), "model.onnx").read_bytes()
    )
    assert load_referee(Voters(), "b/mine").name != first
    assert load_referee(WordJudge(), "a/mine").name != first


def test_a_clear_ruling_passes_the_default_threshold_and_a_doubtful_one_does_not():
    verdicts = load_referee(Voters(), other_model("mine")).judge(["awful", "awful lovely", "hm"])
    clear, torn, blank = verdicts.confidence
    assert 1 > clear >= 0.8 > torn > blank


def test_an_empty_batch(shipped):
    assert shipped.judge([]).probabilities.shape == (0, 3)


@pytest.mark.parametrize(
    "names", [*permutations(LABELS), ("POS", "NEG", "NEU"), ("Neutral", "Positive", "Negative")]
)
def test_the_label_order_comes_from_the_config(names):
    judge = load_referee(Voters(), other_model("mine", names, graph="onnx/model.onnx"))
    assert labels(judge, list(CUES.values())) == list(CUES)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"names": ("NEGATIVE", "POSITIVE"), "outputs": 2}, "names NEGATIVE, POSITIVE"),
        ({"names": ("LABEL_0", "LABEL_1", "LABEL_2")}, "names LABEL_0"),
        ({"names": ("negative", "negative", "positive")}, "names negative, negative"),
        ({"names": (*LABELS, "mixed"), "outputs": 4}, "mixed"),
        ({"outputs": 5}, "3 finite scores"),
        ({"positions": 16}, "model.onnx"),
        ({"mask": "pixel_values"}, "pixel_values"),
    ],
)
def test_a_model_that_does_not_fit_is_refused_at_the_start(fault, cause):
    with pytest.raises(MonitorError, match=cause) as refusal:
        load_referee(Voters(), other_model("mine", **fault))
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.onnx"])
def test_a_broken_or_missing_file_is_named(file, capfd):
    path = Path(other_model("mine"), file)
    path.write_text("{}")
    with pytest.raises(MonitorError, match=f"{file} as a referee"):
        load_referee(Voters(), "mine")
    path.unlink()
    with pytest.raises(MonitorError, match=f"{file} as a referee: there is no such file"):
        load_referee(Voters(), "mine")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("source", ["", "nowhere", "./no/where", "/nowhere", "mine/model.onnx"])
def test_a_mistyped_folder_is_not_sought_on_the_hub(source):
    other_model("mine")
    with pytest.raises(MonitorError, match="Give the folder"):
        load_referee(Voters(), source)


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    return done.stdout + done.stderr


@pytest.mark.parametrize("library", ["onnxruntime", "tokenizers", "huggingface_hub"])
def test_a_missing_library_names_the_extra(library):
    output = python(
        f"import sys; sys.modules['{library}'] = None\n"
        "from monitor.sentiment.referee.judge import load_referee; load_referee(None)"
    )
    assert f"MonitorError: The referee needs {library}" in output
    assert ".[referee]" in output


@pytest.mark.parametrize("version", ["0.13.3", "1.0.0"])
def test_a_wrong_version_of_a_library_is_not_blamed_on_the_model(version, monkeypatch):
    record = Path(f"site/tokenizers-{version}.dist-info/METADATA")
    record.parent.mkdir(parents=True)
    record.write_text(f"Name: tokenizers\nVersion: {version}\n")
    monkeypatch.syspath_prepend("site")
    with pytest.raises(MonitorError, match=rf"needs tokenizers.*, not {version}.*\[referee\]"):
        load_referee(Voters())


@pytest.fixture
def hub():
    """Serves one model as the Hugging Face hub would; yields the client's settings and the log."""
    folder = Path(other_model("served", graph="onnx/model.onnx"))
    (folder / "model.safetensors").write_text("not needed")
    served = {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*.*")}
    digests = {name: hashlib.sha1(body).hexdigest() for name, body in served.items()}
    commit, asked = "a" * 40, []
    about = {"id": "owner/mood", "sha": commit, "siblings": [{"rfilename": n} for n in served]}
    tree = [{"type": "file", "path": n, "size": len(served[n]), "oid": digests[n]} for n in served]

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            name = self.path.removeprefix(f"/owner/mood/resolve/{commit}/")
            body = served.get(name, b"")
            if self.path.startswith("/api/models/owner/mood/"):
                body = json.dumps(tree if "/tree/" in self.path else about).encode()
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", digests.get(name, "none"))
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield (
            {
                "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
                "HF_HOME": str(Path("cache").resolve()),
                "HF_HUB_CACHE": str(Path("cache").resolve()),
                "HF_HUB_OFFLINE": "0",
                "NO_PROXY": "127.0.0.1",
                "no_proxy": "127.0.0.1",
            },
            asked,
        )
        server.shutdown()


def test_a_model_comes_from_the_hub_by_name_and_then_from_the_cache(hub):
    client, asked = hub
    load = (
        "from monitor.sentiment.referee.judge import load_referee\n"
        "from monitor.sentiment.vote.ensemble import load_ensemble\n"
        "print(load_referee(load_ensemble(), '{}').name)"
    )
    assert python(load.format("owner/mood"), **client).startswith("referee:owner/mood-")
    assert not any("safetensors" in path for path in asked)
    offline = {**client, "HF_HUB_OFFLINE": "1"}
    assert python(load.format("owner/mood"), **offline).startswith("referee:owner/mood-")
    assert "MonitorError: The referee model 'owner/typo'" in python(
        load.format("owner/typo"), **client
    )


def test_the_shipped_referee_is_under_25_megabytes():
    folder = files("monitor.models") / "referee"
    assert sum(len(file.read_bytes()) for file in folder.iterdir()) < 25_000_000


POSTS = {
    f"I really love my new {MASK}": "positive",
    f"{MASK} is so good": "positive",
    f"Can't wait for the {MASK} show tonight!": "positive",
    f"No problems at all with {MASK}, works well": "positive",
    f"{MASK} 😍": "positive",
    f"got my {MASK} :)": "positive",
    f"{MASK} will publish its report on Tuesday": "neutral",
    f"Does anyone know when {MASK} opens?": "neutral",
    MASK: "neutral",
    f"{MASK} isn't good": "negative",
    f"I don't like {MASK}": "negative",
    f"Waited three hours and {MASK} still hasn't called back": "negative",
    f"{MASK} is so bad": "negative",
    f"{MASK} 😡": "negative",
    f"got my {MASK} :(": "negative",
}


def test_the_shipped_referee_reads_mood_negation_and_emoji(shipped):
    assert dict(zip(POSTS, labels(shipped, list(POSTS)), strict=True)) == POSTS


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: f"{text} https://example.com/terrible?awful=1",
        lambda text: f"www.example.com/love {text}",
        lambda text: f"@happy_fan @hate.bsky.social {text} @sad@example.social",
        lambda text: text.replace("'", "’"),
        lambda text: (
            text.replace("so ", "sooooo ").replace("good", "goooood").replace("love", "looove")
        ),
        lambda text: text.replace(MASK, f"#{MASK}"),
        lambda text: text.replace(MASK, f"@{MASK}"),
        lambda text: text.replace(" ", " \n "),
        str.upper,
    ],
)
def test_what_carries_no_mood_changes_no_probability(shipped, rewrite):
    plain, rewritten = shipped.judge(list(POSTS)), shipped.judge(list(map(rewrite, POSTS)))
    assert rewritten.probabilities.tolist() == plain.probabilities.tolist()


def test_a_verdict_is_the_same_to_the_last_bit_in_any_batch(shipped):
    alone = {text: shipped.judge([text]) for text in POSTS}
    batch = random.Random(0).choices(list(POSTS), k=40)
    together = shipped.judge([*batch, "what a long post " * 100])
    for i, text in enumerate(batch):
        assert together.probabilities[i].tolist() == alone[text].probabilities[0].tolist()
        assert together.confidence[i] == alone[text].confidence[0]


@pytest.mark.parametrize("unit", ["I love it ", "a", "aaabbb", "@a.", "#aB", "😍", "\ufdfa"])
def test_only_the_start_of_a_huge_post_is_read(shipped, unit):
    huge, huger = shipped.judge([unit * 5_000, unit * 100_000]).probabilities
    assert huge.tolist() == huger.tolist()


@settings(max_examples=50)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from(f"@#o {MASK}\0\ud83d")))
def test_any_text_gets_a_verdict(shipped, text):
    verdicts = shipped.judge([text])
    assert verdicts.probabilities.sum() == pytest.approx(1)
    assert 0.33 <= verdicts.confidence[0] <= 1
