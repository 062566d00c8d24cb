"""`monitor classify`."""

import codecs
import logging
import os
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import write_pages
from monitor.errors import MonitorError
from monitor.records import LABELS

commands = typer.Typer()
log = logging.getLogger(__name__)


@commands.command()
def classify(
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", show_default=False)] = None,
    keyword: options.Watches = None,
    explain: Annotated[
        bool, Option("--explain", help="Add each voter's vote, and the words that weighed most.")
    ] = False,
    form: options.Format = OutputFormat.TABLE,
    min_confidence: options.MinConfidence = None,
    lang: options.Lang = None,
    model: options.Model = None,
    referee: options.Referee = None,
    referee_model: options.RefereeModel = None,
    config: options.Config = None,
) -> None:
    """Score the arguments, or each line of standard input.

    There is one row for each, and nothing is stored. With --keyword, --min-confidence or --lang,
    a row also tells what a replay would do with it, for the first keyword that it matches.
    """
    from monitor.app.classify import Classifier

    classifier = Classifier(
        keywords=keyword,
        explain=explain,
        min_confidence=min_confidence,
        lang=lang,
        model=model,
        referee=referee,
        referee_model=referee_model,
        config=config,
    )
    pages = classifier.pages(_read_texts(texts))
    if explain and form is not OutputFormat.JSONL:
        pages = ([_in_words(*row) for row in page] for page in pages)
    write_pages(classifier.columns, pages, form)


def _in_words(*row: Any) -> tuple[Any, ...]:
    *verdict, votes, words, model, text = row
    camps = {label: [voter for voter in votes if votes[voter] == label] for label in LABELS}
    votes = "; ".join(f"{label}: {', '.join(camp)}" for label, camp in camps.items() if camp)
    words = ", ".join(f"{word} {weight:+.2f}" for word, weight in words.items())
    return *verdict, votes, words, model, text


def _read_texts(arguments: Sequence[str] | None) -> Iterator[list[str]]:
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
