"""Scores texts, and stores nothing."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from monitor.app.scoring import add_referee, load_voters
from monitor.config import load_settings
from monitor.errors import UsageError
from monitor.formats.fields import USUAL_NAMES, normalise
from monitor.matching import Matcher
from monitor.pipeline.overlap import in_thread
from monitor.records import LABELS, Outcome, Verdicts


def classify(texts: Any, **options: Any) -> list[dict[str, Any]]:
    """A dict for each text: of a list, a Series, a DataFrame's text column, or one string.

    The options are those of `Classifier`, which are those of `monitor classify`.
    """
    classifier = Classifier(**options)
    (rows,) = classifier.pages([_listed(texts)])
    return [dict(zip(classifier.columns, row, strict=False)) for row in rows]


class Classifier:
    """With keywords, a threshold or a language, a row also tells what a replay would do."""

    def __init__(
        self,
        *,
        keywords: str | Iterable[str] | None = None,
        explain: bool = False,
        min_confidence: float | None = None,
        lang: str | None = None,
        model: str | Path | None = None,
        referee: bool | None = None,
        referee_model: str | Path | None = None,
        config: str | Path | None = None,
    ) -> None:
        judging = {"model": model, "referee": referee, "referee_model": referee_model}
        settings = load_settings(
            config, keywords, min_confidence=min_confidence, lang=lang, **judging
        )
        self._voters = load_voters(settings)
        self._judge = add_referee(self._voters, settings)
        as_replay = bool(keywords or lang or min_confidence is not None)
        watches = settings.watch if keywords else ()
        self._matcher = Matcher(watches, settings.lang) if as_replay else None
        self._min_confidence, self._explain = settings.min_confidence, explain
        self.columns = ["sentiment", "confidence", "score"]
        self.columns += ["keyword", "outcome"] * as_replay + ["votes", "words", "model"] * explain
        self.columns += ["text"]

    def pages(self, batches: Iterable[list[str]]) -> Iterator[list[tuple[Any, ...]]]:
        """A row for each text of each batch."""
        return (self._rows(*each) for each in in_thread(map(self._score, batches)))

    def _score(self, texts: list[str]) -> tuple[list[str], list[str], dict[int, str], Verdicts]:
        """The texts, the same as the model read them, the keywords by index, and the verdicts."""
        read, keywords = texts.copy(), dict[int, str]()
        for index, keyword, masked in self._matcher.find(texts) if self._matcher else ():
            if index not in keywords:
                read[index], keywords[index] = masked, keyword
        return texts, read, keywords, self._judge.judge(read)

    def _rows(
        self, texts: list[str], read: list[str], keywords: dict[int, str], verdicts: Verdicts
    ) -> list[tuple[Any, ...]]:
        cells: dict[str, Sequence[object]] = {
            "text": texts,
            "sentiment": [LABELS[label] for label in verdicts.labels.tolist()],
            "confidence": verdicts.confidence.tolist(),
            "score": verdicts.scores.tolist(),
            "model": verdicts.models,
        }
        if self._matcher:
            sure = verdicts.reach(self._min_confidence)
            cells["keyword"] = [keywords.get(index) for index in range(len(texts))]
            cells["outcome"] = [
                Outcome.NOT_MATCHED.value if index not in keywords
                else Outcome.OTHER_LANGUAGE.value if not self._matcher.can_read(None, text)
                else Outcome.STORED.value if sure[index]
                else Outcome.UNSURE.value
                for index, text in enumerate(read)
            ]  # fmt: skip
        if self._explain:
            explanations = list(map(self._voters.explain, read))
            cells["votes"] = [votes for votes, _ in explanations]
            cells["words"] = [dict(words) for _, words in explanations]
        return list(zip(*(cells[name] for name in self.columns), strict=True))


def _listed(texts: Any) -> list[str]:
    if isinstance(texts, str):
        texts = [texts]
    elif hasattr(texts, "columns"):
        columns = {normalise(str(name)): name for name in texts.columns}
        if not (usual := [name for name in USUAL_NAMES["text"] if name in columns]):
            raise UsageError("the table has no column of text: pass the column itself")
        texts = texts[columns[usual[0]]]
    if hasattr(texts, "fillna"):
        texts = texts.astype(object).fillna("").astype(str)
    try:
        return [text.encode("utf-8", "replace").decode() for text in texts]
    except (AttributeError, TypeError):
        raise UsageError("classify takes strings, as a list or as a column of a table") from None
