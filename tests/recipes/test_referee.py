"""The referee's recipe, on encoders small enough to train in a second."""

import json
import random

import numpy as np
import pytest
from scipy.special import erf, softmax
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from models.recipes.export import Embeddings, read_layers, to_onnx
from models.recipes.spellings import SPELLINGS, respell
from models.recipes.vocabulary import prune
from monitor.records import LABELS
from monitor.sentiment.referee.transformer import Transformer
from monitor.sentiment.referee.wordpieces import Reader
from tests.recipes.data import write_data

WORDS = ["[PAD]", "[UNK]", "[CLS]", "awful", "table", "love", "sad", "<", "3", ":", "(", "it"]
WIDTH, HEADS = 32, 2
HEAD = "pooler.dense", "classifier"


def tokenizer():
    made = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "[UNK]"))
    made.normalizer = normalizers.Lowercase()
    made.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    made.post_processor = processors.TemplateProcessing("[CLS] $A", special_tokens=[("[CLS]", 2)])
    return made


def config():
    return {
        "model_type": "bert",
        "id2label": dict(enumerate(LABELS)),
        "vocab_size": len(WORDS),
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 2,
        "num_attention_heads": HEADS,
        "layer_norm_eps": 1e-12,
        "pad_token_id": 0,
    }


def random_weights():
    rng = np.random.default_rng(0)
    tables = {"word": len(WORDS), "position": 512, "token_type": 1}
    weights = {
        f"embeddings.{name}_embeddings.weight": rng.normal(1, size=(rows, WIDTH))
        for name, rows in tables.items()
    }
    dense, norms = list(HEAD), ["embeddings"]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        dense += [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        dense += [
            f"{layer}.{part}.dense" for part in ("attention.output", "intermediate", "output")
        ]
        norms += [f"{layer}.attention.output", f"{layer}.output"]
    for name in dense:
        rows = 3 if name == HEAD[1] else WIDTH
        weights[f"{name}.weight"] = rng.normal(0, WIDTH**-0.5, (rows, WIDTH))
        weights[f"{name}.bias"] = rng.normal(0, 0.2, rows)
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = rng.normal(1, 0.2, WIDTH)
        weights[f"{name}.LayerNorm.bias"] = rng.normal(0, 0.2, WIDTH)
    return {name: value.astype(np.float32) for name, value in weights.items()}


def textbook_encoder(weights, ids):
    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    places = np.arange(len(ids))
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
    return softmax(dense(np.tanh(dense(x[0], HEAD[0])), HEAD[1]))


def test_the_exported_graph_computes_what_the_encoder_does(tmp_path):
    weights = random_weights()
    graph = to_onnx(weights, config())
    table = weights["embeddings.word_embeddings.weight"]
    table[:] = Embeddings.round(table).table()
    (tmp_path / "model.onnx").write_bytes(graph.SerializeToString())
    (tmp_path / "config.json").write_text(json.dumps(config()))
    tokenizer().save(str(tmp_path / "tokenizer.json"))

    texts = ["", "love", "awful", "sad table", "table sad", "love it " * 200]
    expected = [textbook_encoder(weights, Reader(tokenizer()).ids(t)) for t in texts]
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
    tokens = respell(tokenizer()).encode("IT😍😍 table🍕 it😭🏽").tokens
    assert tokens == ["[CLS]", "it", "love", "<", "3", "table", "it", "sad", ":", "("]
    spelt = "".join(SPELLINGS.values())
    assert len(set(spelt)) == len(spelt)


def test_every_group_is_read_as_the_same_one():
    read = respell(tokenizer()).normalizer.normalize_str
    assert read("GAY Muslims, a Mexican") == read("Irish women, a Jew") == "local locals, a local"
    assert read("blackmail by a mango") == "blackmail by a mango"


def test_the_layers_are_read_back_from_a_graph():
    weights = random_weights()
    dense, norms = read_layers(to_onnx(weights, config()))
    assert dense[0] == pytest.approx(
        weights["encoder.layer.0.attention.self.query.weight"], abs=0.01
    )
    assert dense[-1].tolist() == weights["classifier.bias"].tolist()
    assert norms[-1].tolist() == weights["encoder.layer.1.output.LayerNorm.bias"].tolist()


def test_the_whole_recipe_learns_and_goes_on_from_a_checkpoint(tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers", reason="needs the finetune extra")
    from models.recipes import referee as recipe

    chance = random.Random(0)
    cues = {"negative": "awful", "neutral": "table", "positive": "love"}
    labels = chance.choices(LABELS, k=2000)
    write_data(tmp_path, [("it " * chance.randrange(3) + cues[label], label) for label in labels])
    transformers.set_seed(0)
    settings = transformers.AutoConfig.for_model(**config(), initializer_range=0.1)
    transformers.AutoModel.from_config(settings).save_pretrained("encoder")
    tokenizer().save("encoder/tokenizer.json")
    start = tmp_path / "start.onnx"
    start.write_bytes(to_onnx(random_weights(), config()).SerializeToString())
    monkeypatch.setattr(recipe, "ENCODER", "encoder")
    monkeypatch.setattr(recipe, "LAYERS", 2)
    course = recipe.Course(5e-3, {"brands": 2000, "tse": 2000}, drills=[])
    monkeypatch.setattr(recipe, "COURSES", [course])

    recipe.build(tmp_path, start, tmp_path / "work")
    first = (tmp_path / "work/referee/model.onnx").read_bytes()
    found = Transformer(tmp_path / "work/referee").probabilities(
        [f"it {cue}" for cue in cues.values()]
    )
    assert found.diagonal().min() > 0.7
    monkeypatch.setattr(recipe.Learner, "_logits", None)  # nothing is left to learn
    recipe.build(tmp_path, start, tmp_path / "work")
    assert (tmp_path / "work/referee/model.onnx").read_bytes() == first


def test_a_pruned_vocabulary_keeps_what_is_used_and_can_still_spell_anything():
    common = [("ab", -2.0), ("ba", -3.0), ("aa", -8.0), ("bb", -9.0), ("ねこ", -9.5)]
    pieces = [("<s>", 0.0), ("<unk>", 0.0), *common, ("a", -10.0), ("b", -11.0)]
    pruned, kept = prune(Tokenizer(models.Unigram(pieces, 1)), used={5}, size=7)
    assert [pieces[at][0] for at in kept] == ["<s>", "<unk>", "ab", "bb", "ねこ", "a", "b"]
    assert [pruned.id_to_token(at) for at in range(7)] == [pieces[at][0] for at in kept]
    assert pruned.encode("aa").tokens == ["a", "a"]
