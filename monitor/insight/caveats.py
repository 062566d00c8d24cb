"""What a reader must know beside a report's figures, in sentences."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from monitor.insight.allowances import measured
from monitor.insight.audit import Audit
from monitor.insight.drawing import UNSAMPLED, has_fair_sample
from monitor.insight.totals import MORE_LABELS, KeywordTotals, keyword_totals
from monitor.languages import ENGLISH
from monitor.records import LABELS
from monitor.store.database import Database
from monitor.store.read.queries import Filter
from monitor.store.read.sums import Range, is_topic, read_measures, read_ranges
from monitor.store.read.watches import read_watches
from monitor.store.state.audits import read_rounds

NAMED = 3  # keywords in one sentence, and keywords whose audit is spelt out

Kind = Literal[
    "models", "redefined", "unsettled", "language", "topic", "skipped", "unsampled", "audit"
]


class Caveat(Struct):
    kind: Kind
    keyword: str | None  # None if it concerns them all
    message: str


def caveats(
    database: Database,
    wanted: Filter,
    rows: Sequence[KeywordTotals] | None = None,
    audits: bool = True,
) -> list[Caveat]:
    """`rows` are the filter's `keyword_totals`, if they are at hand.

    With `audits`, it also tells whether the busiest keywords are audited, or could be.
    """
    rows = keyword_totals(database, wanted) if rows is None else rows
    return [
        *_models(database, wanted, rows),
        *_watches(database, wanted, {row.keyword for row in rows}),
        *_languages(database, wanted),
        *_audits(database, wanted, [row for row in rows if row.posts], NAMED * audits),
    ]


def read_unsettled(database: Database, wanted: Filter) -> Counter[str]:
    """For each keyword, the dropped posts that only an earlier definition is known to match."""
    current = {keyword: history[-1].number for keyword, history in read_watches(database).items()}
    counts = Counter[str]()
    dropped = read_measures(database, wanted, ["keyword", "watch"], [" + ".join(LABELS)])
    for keyword, number, posts in dropped:
        counts[keyword] += posts * (number != current.get(keyword, number))
    return +counts


def read_skipped(database: Database, wanted: Filter) -> Counter[str]:
    """For each language, the matching posts that were not scored."""
    return +Counter(dict(map(tuple, read_measures(database, wanted, ["language"], ["skipped"]))))


def _models(database: Database, wanted: Filter, rows: Sequence[KeywordTotals]) -> Iterator[Caveat]:
    if len({name for row in rows for name in row.models.split()}) < 2:
        return
    # That other languages have a model of their own is no mixture.
    users: dict[bool, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for (keyword, _), readers in read_ranges(database, wanted, [Range.of(wanted)]).items():
        for (model, language), sums in readers.items():
            if sums.posts:
                users[language == ENGLISH][model].add(keyword)
    for models in users.values():
        if len(models) > 1:
            named = "; ".join(f"{model} for {_some(models[model])}" for model in sorted(models))
            yield Caveat(
                "models",
                None,
                f"This mixes models ({named}), so figures can differ for that reason alone."
                " `monitor rescore` settles stored posts, and `replay --rescore` dropped ones.",
            )


def _watches(database: Database, wanted: Filter, keywords: set[str]) -> Iterator[Caveat]:
    histories = read_watches(database)
    changed = {k: history for k, history in histories.items() if k in keywords and history[1:]}
    unsettled = read_unsettled(database, wanted) if changed else Counter()
    for keyword, history in sorted(changed.items()):
        yield Caveat(
            "redefined",
            keyword,
            f"{keyword} was redefined on {history[-1].since:%Y-%m-%d %H:%M} UTC. Stored posts that"
            " it no longer matches do not count, and it gains earlier posts only by a replay.",
        )
        if count := unsettled[keyword]:
            yield Caveat(
                "unsettled",
                keyword,
                f"{count:,} dropped posts of {keyword} still count by an earlier definition, having"
                " no text to match again. Replaying their file settles them.",
            )


def _languages(database: Database, wanted: Filter) -> Iterator[Caveat]:
    if skipped := read_skipped(database, wanted):
        most = ", ".join(f"{name} {count:,}" for name, count in skipped.most_common(5))
        yield Caveat(
            "language",
            None,
            f"{skipped.total():,} matching post(s) were skipped for their language ({most})."
            " To include them, run or replay with --lang any, which needs the `referee` extra.",
        )


def _audits(
    database: Database, wanted: Filter, rows: Sequence[KeywordTotals], spelt_out: int
) -> Iterator[Caveat]:
    if is_topic(wanted):
        message = "Dropped and pruned posts have no text to search, so only stored posts count."
        yield Caveat("topic", None, message)
        return
    rounds = read_rounds(database)
    for place, row in enumerate(rows):
        keyword = row.keyword
        if keyword in rounds and (skipped := Audit(database, keyword, rounds[keyword]).skipped):
            message = (
                f"{skipped:,} posts were passed over in the audit of {keyword}, which can bias it."
                " Labels count only as far as half the posts have one. `monitor audit` asks again."
            )
            yield Caveat("skipped", keyword, message)
        if place >= spelt_out:
            continue
        if not row.audited and not has_fair_sample(database, keyword, wanted):
            yield Caveat(
                "unsampled", keyword, f"{keyword} has no fair sample to audit: {UNSAMPLED}."
            )
        else:
            yield Caveat("audit", keyword, _standing(row))


def _standing(row: KeywordTotals) -> str:
    if row.audited:
        said = f"{row.keyword} is audited, with {row.audited:,} random labels."
    elif row.off_topic is not None:
        said = f"{row.keyword} is corrected by an audit of its other posts."
    elif measured().keys() >= set(row.models.split()):
        said = f"{row.keyword} is not audited, so its margin allows for the model's usual error."
    else:
        said = (
            f"{row.keyword} is not audited, and a model that was never measured gets a wide margin."
        )
    if row.off_topic:
        said += f" About {row.off_topic:.0%} of its posts are off topic, and left out of its mood."
    if row.margin_if_audited and row.margin_if_audited < (row.margin or 0) - 0.01:
        said += (
            f" {min(MORE_LABELS, row.posts):,} {'more ' * bool(row.audited)}labels would narrow"
            f" ±{row.margin:.2f} to about ±{row.margin_if_audited:.2f}:"
            f" monitor audit -k {shlex.quote(row.keyword)}"
        )
    return said


def _some(keywords: Iterable[str]) -> str:
    names = sorted(keywords)
    return ", ".join(names[:NAMED]) + f" and {len(names) - NAMED:,} more" * (len(names) > NAMED)
