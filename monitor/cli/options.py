"""Options that several commands share. None means that the settings decide."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option


class OutputFormat(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"
    XLSX = "xlsx"
    PARQUET = "parquet"


Config = Annotated[Path | None, Option("--config", metavar="FILE", help="A TOML file of settings.")]
Db = Annotated[
    str | None, Option("--db", metavar="PATH_OR_URL", help="A SQLite file or a postgresql:// URL.")
]
Format = Annotated[
    OutputFormat, Option("--format", case_sensitive=False, help="How to write the rows.")
]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write here, in the format of its ending."),
]

Watches = Annotated[
    list[str] | None,
    Option("--keyword", "-k", help="A phrase to match, or a configured watch. Repeatable."),
]
Model = Annotated[Path | None, Option("--model", metavar="FILE", help="A model to score with.")]
Referee = Annotated[
    bool | None, Option("--referee/--no-referee", help="Have a transformer read every post.")
]
RefereeModel = Annotated[
    str | None,
    Option("--referee-model", metavar="FOLDER_OR_NAME", help="Another ONNX model as referee."),
]
MinConfidence = Annotated[
    float | None,
    Option("--min-confidence", metavar="X", help="The share of votes a result needs, 0 to 1."),
]
Lang = Annotated[
    str | None, Option("--lang", metavar="CODES", help="Languages to score: en,es,ja or any.")
]

Keywords = Annotated[
    list[str] | None, Option("--keyword", "-k", help="Only this keyword. Repeatable.")
]
Sources = Annotated[list[str] | None, Option("--source", help="Only this platform. Repeatable.")]
Since = Annotated[
    str | None, Option("--since", metavar="TIME", help="From this date, ISO time or age (2h).")
]
Until = Annotated[
    str | None, Option("--until", metavar="TIME", help="Before this date, ISO time or age.")
]
Sentiments = Annotated[
    list[str] | None, Option("--sentiment", help="negative, neutral or positive. Repeatable.")
]
Search = Annotated[str | None, Option("--search", help="Words that the text must hold.")]
Theme = Annotated[
    str | None, Option("--theme", metavar="NAME", help="Only this theme; see `monitor themes`.")
]
Langs = Annotated[
    list[str] | None, Option("--lang", metavar="CODES", help="Only these languages: en,es.")
]
Reposts = Annotated[bool, Option("--reposts/--no-reposts", help="Whether reposts count.")]
