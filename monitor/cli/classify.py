"""`monitor classify`."""

import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import Row, write_pages
from monitor.records import LABELS, Verdicts

if TYPE_CHECKING:
    from monitor.sentiment.ensemble import Explanation

commands = typer.Typer()


@commands.command()
def classify(
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", show_default=False)] = None,
    keyword: options.Watches = None,
    explain: Annotated[
        bool, Option("--explain", help="Add each voter's vote, and the words that weighed most.")
    ] = False,
    form: options.Format = OutputFormat.TABLE,
    model: options.Model = None,
    referee: options.Referee = None,
    referee_model: options.RefereeModel = None,
    config: options.Config = None,
) -> None:
    """Score the arguments, or each line of standard input.

    There is one row for each, and nothing is stored. With --keyword, a text is scored as a replay
    would score it for the first keyword that it matches.
    """
    from monitor.config import load_settings
    from monitor.matching import Matcher
    from monitor.pipeline.overlap import in_thread
    from monitor.pipeline.scoring import add_referee, load_voters

    settings = load_settings(
        config, keyword, model=model, referee=referee, referee_model=referee_model
    )
    voters = load_voters(settings)
    judge, matcher = add_referee(voters, settings), Matcher(settings.watch, settings.lang)

    def score(batch: list[str]) -> tuple[dict[str, Sequence[object]], list[str], Verdicts]:
        given: dict[str, Sequence[object]] = {"text": batch}
        read = batch
        if keyword:
            matches = {index: match for index, *match in reversed(list(matcher.find(batch)))}
            given["keyword"] = [matches[n][0] if n in matches else None for n in range(len(batch))]
            read = [matches[n][1] if n in matches else text for n, text in enumerate(batch)]
        return given, read, judge.judge(read)

    columns = ["sentiment", "confidence", "score"]
    columns += ["keyword"] * bool(keyword) + ["votes", "words", "model"] * explain + ["text"]

    def pages() -> Iterator[list[Row]]:
        batches = [[_decode(os.fsencode(text)) for text in texts]] if texts else _read_lines()
        for cells, read, verdicts in in_thread(map(score, batches)):
            cells["sentiment"] = [LABELS[label] for label in verdicts.labels.tolist()]
            cells["confidence"] = verdicts.confidence.tolist()
            cells["score"] = verdicts.scores.tolist()
            if explain:
                reasons = [_reasons(voters.explain(text), form) for text in read]
                cells["votes"], cells["words"] = zip(*reasons, strict=True)
                cells["model"] = verdicts.models
            yield list(zip(*(cells[name] for name in columns), strict=True))

    write_pages(columns, pages(), form)


def _read_lines() -> Iterator[list[str]]:
    """As many whole lines as have arrived, so that a file is quick and a typist need not wait."""
    # Not sys.stdin: at exit, Python aborts if a thread is still waiting on that one.
    stdin = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    while block := stdin.read1(1 << 19):
        if not block.endswith(b"\n"):
            block += stdin.readline()
        yield _decode(block).replace("\r\n", "\n").removesuffix("\n").split("\n")


def _decode(raw: bytes) -> str:
    return raw.decode("utf-8-sig", "replace")


def _reasons(explanation: "Explanation", form: OutputFormat) -> tuple[object, object]:
    words = {word: round(weight, 2) for word, weight in explanation.words}
    if form is OutputFormat.JSONL:
        return explanation.votes, words
    camps = {
        label: [voter for voter, vote in explanation.votes.items() if vote == label]
        for label in LABELS
    }
    return (
        "; ".join(f"{label}: {', '.join(voters)}" for label, voters in camps.items() if voters),
        ", ".join(f"{word} {weight:+.2f}" for word, weight in words.items()),
    )
