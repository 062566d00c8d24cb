"""Scores texts, or the rows of a table, and stores nothing."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from monitor.app.scoring import add_referee, load_voters
from monitor.config import load_settings
from monitor.errors import UsageError
from monitor.exporting import distinct
from monitor.formats.fields import USUAL_NAMES, normalise
from monitor.languages import is_among
from monitor.matching import Matcher, tell_languages
from monitor.pipeline.overlap import in_thread
from monitor.records import LABELS, Event, Outcome, Post, Skipped
from monitor.sources.file import FileOptions
from monitor.sources.file.tables import Sheet, open_sheet

log = logging.getLogger(__name__)

Row = tuple[Any, ...]


def classify(
    texts: Any = None,
    *,
    file: str | os.PathLike[str] | None = None,
    text_field: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """A dict for each text: of a list, a Series, a DataFrame's text column, or one string.

    With a `file` instead, each dict is one of its rows with the verdict added. The other options
    are those of `Classifier`, which are those of `monitor classify`.
    """
    classifier = Classifier(**options)
    if file is None:
        (rows,) = classifier.pages([_listed(texts)])
        return [dict(zip(classifier.columns, row, strict=False)) for row in rows]
    with classifier.table(file, text_field, encoding, sheet) as table:
        keys = distinct(table.columns)
        return [dict(zip(keys, row, strict=True)) for page in table.pages for row in page]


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
        self._judge, self._model_lang = add_referee(self._voters, settings), settings.model_lang
        as_replay = bool(keywords or lang or min_confidence is not None)
        watches = settings.watch if keywords else ()
        self._matcher = Matcher(watches, settings.lang) if as_replay else None
        self._min_confidence, self._explain = settings.min_confidence, explain
        self._lang, self._warned = settings.lang, False
        self.columns = ["sentiment", "confidence", "score"]
        self.columns += ["keyword", "outcome", "lang"] * as_replay
        self.columns += ["votes", "words", "model"] * explain + ["text"]

    def pages(self, batches: Iterable[list[str]]) -> Iterator[list[Row]]:
        """A row for each text of each batch."""
        return in_thread(map(self._rows, batches))

    @contextmanager
    def table(
        self,
        file: str | os.PathLike[str],
        text_field: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> Iterator[Sheet]:
        """The file's columns and rows, then the verdict's. A row with no text gets no verdict."""
        options = FileOptions(text_field, time_field="", encoding=encoding, sheet=sheet)
        with open_sheet(os.fsdecode(file), options) as own:
            taken, added = set(map(str.casefold, own.columns)), list[str]()
            for name in self.columns[:-1]:
                while name in taken:
                    name = f"monitor_{name}"
                added.append(name)
            yield Sheet(own.columns + added, in_thread(map(self._beside, own.pages)), own.separator)

    def _beside(self, page: list[tuple[Sequence[Any], Event]]) -> list[Row]:
        posts = [event for _, event in page if isinstance(event, Post)]
        verdicts = iter(self._rows([post.text for post in posts], [post.lang for post in posts]))
        if problems := [e.problem for _, e in page if isinstance(e, Skipped) and e.problem]:
            log.warning("%d row(s) get no verdict: %s", len(problems), problems[0])
        none = (None,) * len(self.columns)
        return [
            (*cells, *(next(verdicts) if isinstance(event, Post) else none)[:-1])
            for cells, event in page
        ]

    def _rows(self, texts: list[str], tags: Sequence[str | None] = ()) -> list[Row]:
        read, keywords = texts.copy(), dict[int, str]()  # as the model reads them
        for index, keyword, masked in self._matcher.find(texts) if self._matcher else ():
            if index not in keywords:
                read[index], keywords[index] = masked, keyword
        languages = tell_languages(read, tags)
        verdicts = self._judge.judge(read, languages)
        cells: dict[str, list[Any]] = {
            "text": texts,
            "sentiment": [LABELS[label] for label in verdicts.labels.tolist()],
            "confidence": verdicts.confidence.tolist(),
            "score": verdicts.scores.tolist(),
            "model": list(verdicts.models),
            "lang": list(languages),
        }
        foreign = {language for language in set(languages) if not is_among(language, self._lang)}
        for index in [n for n, language in enumerate(languages) if language in foreign]:
            cells["sentiment"][index] = cells["confidence"][index] = cells["score"][index] = None
        if foreign and not self._warned:
            self._warned = True
            log.warning("texts in other languages get no verdict: --lang any scores them")
        if self._matcher:
            sure = verdicts.reach(self._min_confidence)
            cells["keyword"] = [keywords.get(index) for index in range(len(texts))]
            cells["outcome"] = [
                Outcome.NOT_MATCHED.value if index not in keywords
                else Outcome.OTHER_LANGUAGE.value if language in foreign
                else Outcome.STORED.value if sure[index]
                else Outcome.UNSURE.value
                for index, language in enumerate(languages)
            ]  # fmt: skip
        if self._explain:
            explanations = [
                self._voters.explain(text) if is_among(language, self._model_lang) else ({}, [])
                for text, language in zip(read, languages, strict=True)
            ]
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
