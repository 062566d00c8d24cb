"""`monitor classify`."""

import codecs
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from shlex import quote
from typing import Annotated, Any

import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import output_format, write_pages
from monitor.cli.replay import Encoding, SheetName, TextField
from monitor.errors import MonitorError, UsageError
from monitor.exporting import as_own_csv, save
from monitor.records import LABELS

commands = typer.Typer()
log = logging.getLogger(__name__)

_CSV = {";": ";"}  # Excel in much of Europe opens no other
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_FILE_NAME = re.compile(r"(?!http)\S+\.(csv|tsv|xlsx?|ods|parquet|jsonl?|ndjson)(\.gz)?", re.I)


@commands.command()
def classify(
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", show_default=False)] = None,
    file: Annotated[
        Path | None,
        Option("--file", metavar="FILE", help="A table, to have back with the verdict's columns."),
    ] = None,
    output: options.Output = None,
    text_field: TextField = None,
    encoding: Encoding = None,
    sheet: SheetName = None,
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
    """Score the arguments, each line of standard input, or each row of a table.

    There is one row for each, and nothing is stored. With --keyword, --min-confidence or --lang,
    a row also tells what a replay would do with it, for the first keyword that it matches.
    """
    from monitor.app.classify import Classifier

    _check_source(texts or [], file)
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
    with ExitStack() as stack:
        if file:
            table = stack.enter_context(classifier.table(file, text_field, encoding, sheet))
            columns, pages, separator = table.columns, table.pages, table.separator
        else:
            columns, pages, separator = classifier.columns, classifier.pages(_read_texts(texts)), ""
        if separator and output and output.suffix.lower() == ".tsv":
            form, separator = OutputFormat.CSV, "\t"
        else:
            form, separator = output_format(form, output), separator and _CSV.get(separator, ",")
        if explain and form is not OutputFormat.JSONL:
            at = len(columns) - (3 if file else 4)
            pages = ([(*r[:at], *_in_words(*r[at:])) for r in page] for page in pages)
        if file and output and separator and form is OutputFormat.CSV:
            with file.open("rb") as own:
                marked = own.read(3).startswith(_MARKS) or encoding not in (None, "utf-8")
            save(as_own_csv(columns, pages, separator, marked), output)
        else:
            write_pages(columns, pages, form, output)


def _check_source(texts: Sequence[str], file: Path | None) -> None:
    if file and texts:
        raise UsageError("give texts or --file, not both")
    for text in texts:
        if _FILE_NAME.fullmatch(text) or ("." in text and os.path.isfile(text)):  # noqa: PTH113
            raise UsageError(
                f"{text} looks like a file: to score its rows, "
                f"run `monitor classify --file {quote(text)} --output scored.xlsx`"
            )


def _in_words(votes: Any, words: Any, *rest: Any) -> tuple[Any, ...]:
    if votes is None:
        return votes, words, *rest
    camps = {label: [voter for voter in votes if votes[voter] == label] for label in LABELS}
    votes = "; ".join(f"{label}: {', '.join(camp)}" for label, camp in camps.items() if camp)
    words = ", ".join(f"{word} {weight:+.2f}" for word, weight in words.items())
    return votes, words, *rest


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
