"""What is known of a word before training: its valence in VADER's lexicon, and its pieces.

Both are sums over a post's features, so the voters can learn from them and still fold into one
row of weights for each feature. Scoring needs neither.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer

from monitor.sentiment.compiling import Array
from monitor.sentiment.text.spelling import NEGATED

EMOJI = {  # model-labelled, on VADER's scale of -4 to 4
    3.0: "😍🥰😘😻❤♥♡❣💕💖💗💘💙💚💛💜💝💞💓🧡🤍🩷🫶🤩🥳🎉😊😁😄😃😀",
    2.0: "🙂☺😇🤗😺😸😋😎😆👍👌👏🙌💯💪🏆🎊✨🌟😚😙",
    1.0: "😂🤣😹😉😛😜😝😌🔥🙏",
    -1.0: "😐😬😓😪😳",
    -2.0: "🙁☹😕😑😒🙄🤦😟😥😔😩😫😣😖😨😰😱😧😭😤💩😾😿",
    -3.0: "😢😞💔😡😠🤬👿🖕🤮🤢👎",
}


@cache
def valences() -> dict[str, float]:
    lines = files("vaderSentiment").joinpath("vader_lexicon.txt").read_text("utf-8").splitlines()
    entries = (line.split("\t")[:2] for line in lines)
    words = {word: float(mean) for word, mean in entries if word.isalpha() and word.islower()}
    return words | {emoji: valence for valence, group in EMOJI.items() for emoji in group}


def with_negations(words: Iterable[str]) -> Iterator[str]:
    for word in words:
        yield word
        if word.isalpha():
            yield NEGATED + word


def valence_columns(features: Sequence[str], lexicon: Mapping[str, float]) -> Array:
    """For each feature: how positive, how negative, and the same two after a negator."""
    columns = np.zeros((len(features), 4), np.float32)
    for row, feature in enumerate(features):
        if valence := lexicon.get(feature.removeprefix(NEGATED)):
            columns[row, 2 * feature.startswith(NEGATED) + (valence < 0)] = abs(valence)
    return columns


def piece_columns(features: Sequence[str]) -> csr_array:
    """The runs of letters in each word, through which `lovelier` learns from `love`."""
    return csr_array(CountVectorizer(analyzer=_pieces, dtype=np.float32).fit_transform(features))


def _pieces(feature: str) -> list[str]:
    word = feature.removeprefix(NEGATED)
    if " " in word:
        return []
    mark, padded = feature[: -len(word)], f"<{word}>"
    runs = {padded[at : at + size] for size in (3, 4, 5) for at in range(len(padded) - size + 1)}
    return [" " + word, *(mark + run for run in runs)]
