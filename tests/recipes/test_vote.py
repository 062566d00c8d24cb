import msgspec

from models.recipes import corpus, vote
from monitor.records import LABELS, MASK
from monitor.sentiment.vote.ensemble import load_ensemble
from monitor.training.evaluation import evaluate
from tests.recipes.data import write_data
from tests.sentiment.invented import WORDS, examples, invent

SLANG = {
    "negative": ["grotty", "naff"],
    "neutral": ["whilst", "fortnight"],
    "positive": ["lush", "peng"],
}


def opinions(posts):
    return {text: [0.9 if name == label else 0.05 for name in LABELS] for text, label in posts}


def test_the_recipe_learns_from_labels_and_from_the_referee(tmp_path, monkeypatch):
    monkeypatch.setattr(vote, "VOTER_ROWS", 1500)
    monkeypatch.setattr(vote, "HELD_OUT", 100)
    drills = [(f"{MASK} is no doubt great", (0, 0, 1)), (f"{MASK} is no doubt awful", (1, 0, 0))]
    monkeypatch.setattr(vote, "drills", lambda _: drills * 30)
    monkeypatch.setattr(corpus, "invented", list)
    slang = invent(600, words=SLANG)
    write_data(tmp_path, labelled := invent(300), slang)
    undecided = {text: [1 / 3] * 3 for text, _ in labelled}
    lexicon = opinions((word, label) for label, words in WORDS.items() for word in words)
    taught = vote.Taught(undecided | opinions(slang), lexicon)
    (tmp_path / "opinions.json").write_bytes(msgspec.json.encode(taught))

    vote.build(tmp_path, tmp_path / "opinions.json", tmp_path / "m")

    ensemble = load_ensemble(tmp_path / "m")
    for words in (WORDS, SLANG):
        assert evaluate(ensemble, examples(300, seed=20, words=words)).vote.macro_recall > 0.75
    assert ensemble.judge(["no doubt naff", "no doubt lush"]).labels.tolist() == [0, 2]


def test_own_labels_are_found_by_a_posts_digest(tmp_path, monkeypatch):
    labels = {corpus.digest("so so"): {None: "neutral", "Zorbly": "negative"}}
    monkeypatch.setattr(corpus, "_own_labels", lambda: labels)
    write_data(tmp_path, [], [("so so", None), ("unseen", None)])
    assert corpus.training_sets(tmp_path)["brands"] == [
        corpus.Row("so so", None, "neutral"),
        corpus.Row("so so", "Zorbly", "negative"),
        corpus.Row("unseen"),
    ]
