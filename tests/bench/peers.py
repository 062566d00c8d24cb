"""What a user would write instead of the monitor: fastText, VADER, or no scoring (the floor).

As a script, it replays an X stream file:  peers.py PEER FEED DATABASE
"""

import re
import sqlite3
import sys
from pathlib import Path

KEYWORD = "acme"
TOKEN = re.compile(r"\w+(?:'\w+)?|[^\w\s]")
SCHEMA = """
pragma journal_mode = wal; pragma synchronous = normal;
create table results (id integer primary key, keyword, source, post_id, created_at, author,
    lang, url, text, sentiment, confidence, unique (keyword, source, post_id));
create index by_time on results (keyword, created_at);
"""


def tokenise(text):
    return " ".join(TOKEN.findall(text.lower()))


def train_fasttext(rows, folder):
    """Leaves a model in the folder, from rows with a `text` and a `label`."""
    import fasttext

    corpus = folder / "fasttext.txt"
    corpus.write_text("".join(f"__label__{r['label']} {tokenise(r['text'])}\n" for r in rows))
    settings = {"wordNgrams": 2, "dim": 20, "bucket": 500_000, "thread": 1, "verbose": 0}
    fasttext.train_supervised(str(corpus), **settings).save_model(str(folder / "fasttext.bin"))


def load_peer(name, folder):
    """A function from texts to pairs of label and confidence."""
    if name == "floor":
        return lambda texts: [("neutral", 1.0)] * len(texts)
    if name == "fasttext":
        import fasttext

        model = fasttext.load_model(str(folder / "fasttext.bin"))
        return lambda texts: [
            (labels[0].removeprefix("__label__"), float(chances[0]))
            for labels, chances in zip(*model.predict(list(map(tokenise, texts))), strict=True)
        ]
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    vader = SentimentIntensityAnalyzer()
    return lambda texts: [
        ("positive" if score >= 0.05 else "negative" if score <= -0.05 else "neutral", abs(score))
        for score in (vader.polarity_scores(text)["compound"] for text in texts)
    ]


def replay(name, feed, database):
    import orjson

    score = load_peer(name, feed.parent)
    matches = re.compile(rf"\b{KEYWORD}\b", re.IGNORECASE).search
    insert = f"insert or ignore into results values (null, '{KEYWORD}', 'x', ?,?,?,?,?,?,?,?)"
    store = sqlite3.connect(database)
    store.executescript(SCHEMA)
    with feed.open("rb") as lines:
        while batch := lines.readlines(1 << 20):
            posts = [p for line in batch if matches((p := orjson.loads(line)["data"])["text"])]
            verdicts = score([post["text"] for post in posts])
            rows = [
                (p["id"], p["created_at"], p["author_id"], p["lang"],
                 f"https://x.com/i/status/{p['id']}", p["text"], *verdict)
                for p, verdict in zip(posts, verdicts, strict=True)
            ]  # fmt: skip
            store.executemany(insert, rows)
            store.commit()
    store.close()


if __name__ == "__main__":
    replay(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
