import json

from models.recipes import vote as shipped
from monitor.records import LABELS
from monitor.sentiment.vote.ensemble import load_ensemble
from monitor.training.evaluation import evaluate
from tests.sentiment.invented import WORDS, examples, invent, write_jsonl

SLANG = {
    "negative": ["grotty", "naff"],
    "neutral": ["whilst", "fortnight"],
    "positive": ["lush", "peng"],
}


def write_opinions(path, posts):
    rows = (
        {"text": text, "probabilities": [0.9 if name == label else 0.05 for name in LABELS]}
        for text, label in posts
    )
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_the_recipe_learns_from_people_and_from_the_teacher(tmp_path, monkeypatch):
    monkeypatch.setattr(shipped, "VOTER_ROWS", 1500)
    for seed, name in enumerate(shipped.SOURCES):
        write_jsonl(tmp_path / "train" / f"{name}.jsonl", invent(300, seed=seed))
    for seed, name in enumerate(shipped.CALIBRATION, 10):
        write_jsonl(tmp_path / "dev" / f"{name}.jsonl", invent(150, seed=seed))
    posts = write_opinions(tmp_path / "teacher.jsonl", invent(600, words=SLANG))
    lexicon = [(word, label) for label, words in WORDS.items() for word in words]

    shipped.build(
        tmp_path, posts, write_opinions(tmp_path / "words.jsonl", lexicon), tmp_path / "m"
    )

    ensemble = load_ensemble(tmp_path / "m")
    for words in (WORDS, SLANG):
        assert evaluate(ensemble, examples(300, seed=20, words=words)).vote.macro_recall > 0.75
