"""The referee's recipe, on encoders small enough to train in a second."""

import json
import random

import numpy as np
import pytest
from scipy.special import erf, softmax
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from models.recipes import corpus
from models.recipes.export import Embeddings, to_onnx
from models.recipes.spellings import SPELLINGS, spell_emoji
from monitor.records import LABELS, MASK
from monitor.sentiment.referee.transformer import Transformer
from monitor.sentiment.referee.wordpieces import Reader

WORDS = ["[PAD]", "[UNK]", "[CLS]", "awful", "table", "love", "sad", "<", "3", ":", "(", "it"]
WIDTH, HEADS = 32, 2
HEAD = {
    "bert": ("pooler.dense", "classifier"),
    "roberta": ("classifier.dense", "classifier.out_proj"),
}


def tokenizer():
    made = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "[UNK]"))
    made.normalizer = normalizers.Lowercase()
    made.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    made.post_processor = processors.TemplateProcessing("[CLS] $A", special_tokens=[("[CLS]", 2)])
    return made


def config(family):
    return {
        "model_type": family,
        "id2label": dict(enumerate(LABELS)),
        "vocab_size": len(WORDS),
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 2,
        "num_attention_heads": HEADS,
        "layer_norm_eps": 1e-12,
        "pad_token_id": 0,
    }


def random_weights(family):
    rng = np.random.default_rng(0)
    tables = {"word": len(WORDS), "position": 512, "token_type": 1}
    weights = {
        f"embeddings.{name}_embeddings.weight": rng.normal(1, size=(rows, WIDTH))
        for name, rows in tables.items()
    }
    dense, norms = list(HEAD[family]), ["embeddings"]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        dense += [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        dense += [
            f"{layer}.{part}.dense" for part in ("attention.output", "intermediate", "output")
        ]
        norms += [f"{layer}.attention.output", f"{layer}.output"]
    for name in dense:
        rows = 3 if name == HEAD[family][1] else WIDTH
        weights[f"{name}.weight"] = rng.normal(0, WIDTH**-0.5, (rows, WIDTH))
        weights[f"{name}.bias"] = rng.normal(0, 0.2, rows)
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = rng.normal(1, 0.2, WIDTH)
        weights[f"{name}.LayerNorm.bias"] = rng.normal(0, 0.2, WIDTH)
    return {name: value.astype(np.float32) for name, value in weights.items()}


def textbook_encoder(weights, family, ids):
    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    places = np.arange(len(ids)) + (family == "roberta")
    rows = {"word": list(ids), "position": places, "token_type": 0}
    x = sum(weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in rows.items())
    x = norm(x, "embeddings")
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        q, k, v = (
            dense(x, f"{layer}.attention.self.{part}").reshape(len(ids), HEADS, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        mixed = softmax(q @ k.swapaxes(1, 2) / np.sqrt(WIDTH / HEADS), -1) @ v
        mixed = dense(mixed.swapaxes(0, 1).reshape(x.shape), f"{layer}.attention.output.dense")
        x = norm(x + mixed, f"{layer}.attention.output")
        wide = dense(x, f"{layer}.intermediate.dense")
        wide *= (1 + erf(wide / np.sqrt(2))) / 2
        x = norm(x + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
    return softmax(dense(np.tanh(dense(x[0], HEAD[family][0])), HEAD[family][1]))


@pytest.mark.parametrize(("family", "packed"), [("bert", True), ("roberta", False)])
def test_the_exported_graph_computes_what_the_encoder_does(tmp_path, family, packed):
    weights, words = random_weights(family), None
    if packed:
        table = weights["embeddings.word_embeddings.weight"]
        words = Embeddings.round(table)
        table[:] = words.table()
    graph = to_onnx(weights, config(family), words)
    (tmp_path / "model.onnx").write_bytes(graph.SerializeToString())
    (tmp_path / "config.json").write_text(json.dumps(config(family)))
    tokenizer().save(str(tmp_path / "tokenizer.json"))

    texts = ["", "love", "awful", "sad table", "table sad", "love it " * 200]
    expected = [textbook_encoder(weights, family, Reader(tokenizer()).ids(t)) for t in texts]
    assert np.ptp(expected, axis=0).max() > 0.1
    assert Transformer(tmp_path).probabilities(texts) == pytest.approx(
        np.array(expected), abs=0.015
    )


def test_four_bit_embeddings_keep_all_but_a_tenth_of_each_word():
    rng = np.random.default_rng(0)
    spread = rng.normal(size=(500, 384)) * rng.uniform(0.5, 5, (500, 1))
    words = Embeddings.round(spread + 7)
    error = np.linalg.norm(words.table() - 7 - spread, axis=1) / np.linalg.norm(spread, axis=1)
    assert words.codes.max() == 15
    assert error.max() < 0.3 and error.mean() < 0.12


def test_emoji_are_spelt_out_and_never_swallow_a_word():
    tokens = spell_emoji(tokenizer()).encode("IT😍😍 table🍕 it😭🏽").tokens
    assert tokens == ["[CLS]", "it", "love", "<", "3", "table", "it", "sad", ":", "("]
    spelt = "".join(SPELLINGS.values())
    assert len(set(spelt)) == len(spelt)


def test_lessons_weigh_rare_labels_up_and_keep_the_teacher_for_the_unlabelled():
    taught = [0.2, 0.3, 0.5]
    labels = ["negative"] + ["neutral"] * 6 + ["positive"] * 2 + [None] * 50
    rows = [corpus.Row("@user hi", label, taught) for label in labels]
    texts, targets = corpus.student_lessons(rows, seed=0)
    from_people = targets[:9] - (1 - corpus.GOLD_WEIGHT) * np.array(taught)
    assert from_people.sum(axis=0) == pytest.approx([3 * corpus.GOLD_WEIGHT] * 3, abs=1e-5)
    assert targets[-1] == pytest.approx(taught)
    assert set(texts) == {"@user hi", f"{MASK} hi"}


def test_the_whole_recipe_learns_and_repeats_itself(tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers", reason="needs the finetune extra")
    from models.recipes import referee as recipe

    chance = random.Random(0)
    cues = {"negative": "awful", "neutral": "table", "positive": "love"}
    rows = [
        {"text": "it " * chance.randrange(3) + cues[label], "label": label}
        for label in chance.choices(LABELS, k=400)
    ]
    for name in [*(f"train/{name}" for name in corpus.TRAINING_SETS), "unlabelled/tweets"]:
        path = tmp_path / f"{name}.jsonl"
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(map(json.dumps, rows)))
    for role, family in (("TEACHER", "roberta"), ("STUDENT", "bert")):
        transformers.set_seed(0)
        settings = {**config(family), "initializer_range": 0.1}
        encoder = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(**settings))
        encoder.save_pretrained(family)
        tokenizer().save(f"{family}/tokenizer.json")
        small = recipe.Plan(family, layers=2, frozen=0, rate=5e-3)
        monkeypatch.setattr(recipe, role, small)

    recipe.teach(tmp_path, tmp_path / "teacher")
    recipe.label(tmp_path, tmp_path / "teacher", tmp_path / "labels.jsonl")
    for folder in ("one", "two"):
        recipe.distil(tmp_path / "labels.jsonl", tmp_path / folder)

    found = Transformer(tmp_path / "one").probabilities([f"it {cue}" for cue in cues.values()])
    assert found.diagonal().min() > 0.7
    assert (tmp_path / "one/model.onnx").read_bytes() == (tmp_path / "two/model.onnx").read_bytes()
