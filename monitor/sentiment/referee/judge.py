"""A transformer that reads every post, and can overrule even a unanimous vote."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from xxhash import xxh3_64_hexdigest

from monitor.records import Judge, Verdicts
from monitor.sentiment.referee.extra import require_extra

if TYPE_CHECKING:
    from monitor.sentiment.referee.transformer import Transformer

SHIPPED = "referee"
VOTERS_WEIGHT = 0.2
# A probability, and the share of votes that stands for it on the scale of `min_confidence`.
# The middle point was chosen on development data: there 0.8 keeps as many posts as it does of the
# vote alone, and a greater share of them are right.
PROBABILITIES = (1 / 3, 0.55, 1.0)
SHARES = (1 / 3, 0.8, 1.0)


class Referee:
    """A `Judge` that blends a transformer's probabilities with the voters'."""

    def __init__(self, voters: Judge, transformer: Transformer, name: str) -> None:
        # Like the vote's, the name changes whenever a verdict could.
        self.name = f"{name}-{xxh3_64_hexdigest(transformer.digest() + voters.name.encode())[:6]}"
        self._voters = voters
        self._transformer = transformer

    def judge(self, texts: Sequence[str], languages: Sequence[str] = ()) -> Verdicts:
        blend = VOTERS_WEIGHT * self._voters.judge(texts).probabilities
        blend += (1 - VOTERS_WEIGHT) * self._transformer.probabilities(texts)
        confidence = np.interp(blend.max(axis=1), PROBABILITIES, SHARES).round(3)
        return Verdicts(blend.argmax(axis=1), confidence, blend, [self.name] * len(texts))


def load_referee(voters: Judge, source: str | None = None) -> Judge:
    """Put a referee over `voters`: the shipped one, or `source`, a folder or a name on the hub."""
    require_extra("The referee")
    from monitor.sentiment.referee.locating import find_model
    from monitor.sentiment.referee.transformer import Transformer

    if source is None:
        return Referee(voters, Transformer(Path(str(files("monitor.models") / SHIPPED))), SHIPPED)
    folder, name = find_model(source)
    return Referee(voters, Transformer(folder), f"{SHIPPED}:{name}")
