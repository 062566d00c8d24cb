"""Rebuilds models/languages/, which tells the language of a post that declares none."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from math import log2
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from models.recipes.corpus import HERE, invented, read
from monitor.languages import ENGLISH
from monitor.matching.language.naming import latin_words, prose_of, signs_of
from monitor.matching.language.spelling import BIAS_SCALE, BITS, SCALE, hash_runs

SETS = {
    "de": ("umsab_de", "sb10k_de", "potts_de"), "es": ("umsab_es",), "fr": ("umsab_fr",),
    "hi": ("umsab_hi",), "id": ("smsa_id", "malaya_ms"), "it": ("umsab_it",),
    "pt": ("umsab_pt", "afrisenti_pt"),
}  # fmt: skip
ENGLISH_SETS = ("semeval", "brands", "bluesky", "goemotions", "tse", "finnews", "senti4sd")
POSTS, ENGLISH_POSTS = 6000, 15_000  # at most, of a language and of an English set
MADE_UP = 600  # strings of common words, for each listed language
FLOOR = 2**-16  # the share of a text that a word is taken to have in a language that lacks it
SIGNS = 1500  # for each language

Words = list[str]

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def build(data: Annotated[Path, typer.Argument(exists=True)], output: Path) -> None:
    chance, lists = random.Random(0), listed()

    def sample(paths: Iterable[Path], most: int) -> list[str]:
        texts = [row.masked for path in paths for row in read(path)]
        return chance.sample(texts, min(most, len(texts)))

    english = [
        words_of(text)
        for name in ENGLISH_SETS
        for text in sample([data / f"train/{name}.jsonl"], ENGLISH_POSTS)
    ]
    posts = {}
    for language, names in SETS.items():
        texts = sample((data / f"languages/train/{name}.jsonl" for name in names), POSTS)
        texts += (row.masked for row in invented(f"languages/{language}.tsv"))
        posts[language] = list(map(words_of, texts))
    # Much of the romanised Hindi is plain English.
    usual = Counter(word for words in english for word in words)
    hindi = {word for word in lists["hi"] if usual[word] < len(english) / 1000}
    posts["hi"] = [words for words in posts["hi"] if len(hindi.intersection(words)) > 1]
    foreign = [words for own in posts.values() for words in own]
    for shares in lists.values():
        if common := {w: n for w, n in shares.items() if len(w) > 1 and latin_words(w) == [w]}:
            foreign += (
                chance.choices([*common], [share**0.5 for share in common.values()], k=6)
                for _ in range(MADE_UP)
            )
    output.mkdir(exist_ok=True)
    (output / "english.bin").write_bytes(spelling_weights(english, foreign, chance))
    (output / "words.tsv").write_text(word_weights(posts | {ENGLISH: english}, lists), "utf-8")


def words_of(text: str) -> Words:
    return latin_words(prose_of(text))


def spelling_weights(english: list[Words], foreign: list[Words], chance: random.Random) -> bytes:
    """Scraps of posts are learnt too, since short texts are the hard ones."""

    def with_scraps(posts: list[Words]) -> list[str]:
        cuts = [(words, chance.randrange(len(words) - 2)) for words in posts if len(words) > 4]
        scraps = [words[at : at + chance.randint(2, 5)] for words, at in cuts]
        return [" ".join(words) for words in posts + scraps if words]

    ours, theirs = with_scraps(english), with_scraps(foreign)
    _, slots, starts = hash_runs(ours + theirs)
    counts = csr_array(
        (np.ones(len(slots)), slots.astype("i"), np.append(starts, len(slots)).astype("i")),
        shape=(len(starts), 2**BITS),
    )
    model = LogisticRegression(C=0.3, solver="liblinear", dual=True, random_state=0, tol=0.1)
    model.fit(counts, np.arange(len(starts)) >= len(ours))
    weights = model.coef_[0] * SCALE
    weights[hash_runs([" "])[1]] = 0  # a run of emoji or digits says nothing
    scaled = np.append(weights, model.intercept_ * BIAS_SCALE)
    return scaled.round().clip(-127, 127).astype(np.int8).tobytes()


def word_weights(posts: dict[str, list[Words]], lists: dict[str, dict[str, float]]) -> str:
    """Lines of a language, a weight, and the signs that are 2**weight times commoner than FLOOR."""
    lines = defaultdict[tuple[str, int], list[str]](list)
    for language in posts | lists:
        own = posts.get(language, [])
        counts = Counter(sign for words in own for sign in sorted(signs_of(words)))
        counted = {sign: n / counts.total() for sign, n in counts.most_common(SIGNS) if n > 3}
        for sign, share in (counted | lists.get(language, {})).items():
            # An ending says less than a word.
            if (weight := round(log2(share / FLOOR) / (3 if sign[0] == "-" else 1))) > 0:
                lines[language, weight].append(sign)
    return "".join(f"{key[0]}\t{key[1]}\t{' '.join(sorted(lines[key]))}\n" for key in sorted(lines))


def listed() -> dict[str, dict[str, float]]:
    """Model-made lists of common letters, words and endings, with the shares of Zipf's law."""
    lines = (HERE / "invented/languages/words.txt").read_text("utf-8").splitlines()
    return {
        language: {word: 0.15 / (rank + 4) for rank, word in enumerate(words)}
        for language, *words in map(str.split, lines)
    }


if __name__ == "__main__":
    app()
