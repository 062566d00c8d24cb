"""Shrinks a multilingual vocabulary, whose embeddings are most of its model."""

import json
import re

from tokenizers import Tokenizer

# Japanese and Korean are common on the feeds, and have few lessons to vouch for their pieces.
_FAVOURED = re.compile("[\u3040-\u30ff\uac00-\ud7af]")


def prune(tokenizer: Tokenizer, used: set[int], size: int) -> tuple[Tokenizer, list[int]]:
    """A Unigram tokenizer of `size` pieces, and the id that each had.

    It keeps those `used`, every single character so that any word can be spelt, and then the
    commonest. Special pieces come first in such a vocabulary, and so keep their ids.
    """
    layout = json.loads(tokenizer.to_str())
    pieces = layout["model"]["vocab"]
    special = layout["model"]["unk_id"]

    def worth(at: int) -> tuple[bool, float]:
        piece, score = pieces[at]
        return at <= special or at in used or len(piece) == 1 or bool(
            _FAVOURED.search(piece)
        ), score

    layout["added_tokens"] = [token for token in layout["added_tokens"] if token["id"] <= special]
    kept = sorted(sorted(range(len(pieces)), key=worth, reverse=True)[:size])
    layout["model"]["vocab"] = [(pieces[at][0], round(pieces[at][1], 4)) for at in kept]
    return Tokenizer.from_str(json.dumps(layout)), kept
