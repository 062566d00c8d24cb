"""Turns texts into the rows of `monitor classify`."""

import codecs
import logging
import os
from collections.abc import Iterable, Iterator, Sequence

from monitor.cli.options import OutputFormat
from monitor.cli.output import Row, write_pages
from monitor.config import Settings
from monitor.errors import MonitorError
from monitor.matching import Matcher
from monitor.pipeline.overlap import in_thread
from monitor.pipeline.scoring import add_referee, load_voters
from monitor.records import LABELS, Outcome, Verdicts

log = logging.getLogger(__name__)


class Classifier:
    def __init__(
        self, settings: Settings, as_replay: bool, explain: bool, form: OutputFormat
    ) -> None:
        self._voters = load_voters(settings)
        self._judge = add_referee(self._voters, settings)
        self._matcher = Matcher(settings.watch, settings.lang) if as_replay else None
        self._min_confidence = settings.min_confidence
        self._explain, self._form = explain, form
        self._columns = ["sentiment", "confidence", "score"]
        self._columns += ["keyword", "outcome"] * as_replay + ["votes", "words", "model"] * explain
        self._columns += ["text"]

    def write(self, batches: Iterable[list[str]]) -> None:
        scored = in_thread(map(self._score, batches))
        write_pages(self._columns, (self._rows(*each) for each in scored), self._form)

    def _score(self, texts: list[str]) -> tuple[list[str], list[str], dict[int, str], Verdicts]:
        """The texts, the same as the model read them, the keywords by index, and the verdicts."""
        read, keywords = texts.copy(), dict[int, str]()
        for index, keyword, masked in self._matcher.find(texts) if self._matcher else ():
            if index not in keywords:
                read[index], keywords[index] = masked, keyword
        return texts, read, keywords, self._judge.judge(read)

    def _rows(
        self, texts: list[str], read: list[str], keywords: dict[int, str], verdicts: Verdicts
    ) -> list[Row]:
        confidence = verdicts.confidence.tolist()
        cells: dict[str, Sequence[object]] = {
            "text": texts,
            "sentiment": [LABELS[label] for label in verdicts.labels.tolist()],
            "confidence": confidence,
            "score": verdicts.scores.tolist(),
            "model": verdicts.models,
        }
        if self._matcher:
            cells["keyword"] = [keywords.get(index) for index in range(len(texts))]
            cells["outcome"] = [
                Outcome.NOT_MATCHED if index not in keywords
                else Outcome.OTHER_LANGUAGE if not self._matcher.can_read(None, text)
                else Outcome.STORED if confidence[index] >= self._min_confidence
                else Outcome.UNSURE
                for index, text in enumerate(read)
            ]  # fmt: skip
        if self._explain:
            cells["votes"], cells["words"] = zip(*map(self._reasons, read), strict=True)
        return list(zip(*(cells[name] for name in self._columns), strict=True))

    def _reasons(self, text: str) -> tuple[object, object]:
        votes, words = self._voters.explain(text)
        if self._form is OutputFormat.JSONL:
            return votes, dict(words)
        camps = {label: [voter for voter in votes if votes[voter] == label] for label in LABELS}
        return (
            "; ".join(f"{label}: {', '.join(camp)}" for label, camp in camps.items() if camp),
            ", ".join(f"{word} {weight:+.2f}" for word, weight in words),
        )


def read_texts(arguments: Sequence[str] | None) -> Iterator[list[str]]:
    """As many whole lines as have arrived, so that a file is quick and a typist need not wait."""
    if arguments:
        yield [_decode(os.fsencode(argument)) for argument in arguments]
        return
    # Not sys.stdin: at exit, Python aborts if a thread is still waiting on that one.
    with open(0, "rb", closefd=False) as stdin:
        while block := stdin.read1(1 << 19):
            if not block.endswith(b"\n"):
                block += stdin.readline()
            yield _decode(block).replace("\r\n", "\n").removesuffix("\n").split("\n")


def _decode(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise MonitorError("the input is UTF-16: convert it to UTF-8, as with `iconv -f utf-16`")
    text = raw.decode("utf-8-sig", "replace")
    if "\ufffd" in text and "\ufffd".encode() not in raw:
        log.warning("some input is not UTF-8, and is scored with \ufffd in its place")
    return text
