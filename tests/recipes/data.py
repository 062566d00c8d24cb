"""A data folder in the shape that the recipes read, with the same invented posts in each set."""

from tests.sentiment.invented import write_jsonl

SETS = {
    "train": "semeval goemotions tse dynasent senti4sd brands bluesky",
    "targets/train": "election newsmtsc dong sentfin mams",
    "dev": "tweeteval bluesky goemotions",
}


def write_data(folder, posts, unlabelled=()):
    (folder / "targets").mkdir()
    for part, names in SETS.items():
        for name in names.split():
            write_jsonl(folder / part / f"{name}.jsonl", posts)
    for name in ("brands", "bluesky", "tweets"):
        write_jsonl(folder / "unlabelled" / f"{name}.jsonl", [(t, None) for t, _ in unlabelled])
