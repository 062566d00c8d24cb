"""What a user sees of a running monitor: a live view on a terminal, and otherwise log lines."""

import logging
import sys
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from threading import Lock

from rich.cells import cell_len, set_cell_size
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from monitor.app.chores import repeating
from monitor.app.following import Following
from monitor.app.status import BILLED
from monitor.cli.output import say
from monitor.cli.summary import announce, describe
from monitor.conditions import State
from monitor.escaping import for_terminal
from monitor.insight.alerts.arming import describe_arming, read_arming
from monitor.records import LABELS, Outcome, Receipt
from monitor.store.read.queries import Filter

log = logging.getLogger(__name__)

RECENT_POSTS = 10
LATEST_VERDICTS = 500  # per keyword, behind its running sentiment
BUSIEST_KEYWORDS = 10
LOG_EVERY = 300.0  # seconds
ARMING_EVERY = 3.0
LABEL_COLOURS = ("red", "default", "green")
STATE_COLOURS = {State.LIVE: "green", State.DOWN: "red", State.FAILED: "red"}


def show_run(run: Following, receipts: Iterator[Receipt]) -> None:
    announce(run.settings, run.database)
    try:
        if sys.stderr.isatty():
            _View(run).show(receipts)
        else:
            with repeating(lambda: _log_counts(run), LOG_EVERY, run.stop):
                deque(receipts, maxlen=0)
    finally:
        _sum_up(run)


def _log_counts(run: Following) -> None:
    for source, condition in run.hub.conditions().items():
        if counts := run.counts[source]:
            log.info("%s: %s; %s", source, condition.state.value, describe(counts))
    for said in _arming(run, run.keywords[:BUSIEST_KEYWORDS]) if any(run.counts.values()) else ():
        log.info("alerts: %s", said)


def _arming(run: Following, keywords: Sequence[str]) -> list[str]:
    return describe_arming(read_arming(run.database, Filter(keywords=keywords)))


def _sum_up(run: Following) -> None:
    for source, condition in run.hub.conditions().items():
        if counts := run.counts[source]:
            say(f"{source}: {describe(counts)}")
        elif condition.state is not State.FAILED:
            say(f"{source}: nothing was read; it was {condition.state} at the end")
        if source == BILLED and (wasted := counts[Outcome.NOT_MATCHED]):
            say(f"{source}: {wasted:,} post(s) were paid for but not matched.")


class _View:
    """What this run has committed. Like totals, its sentiment includes the unsure posts."""

    def __init__(self, run: Following) -> None:
        self._run, self._lock = run, Lock()
        # By post, so that a reconnect's repeats count once.
        self._labels = defaultdict[str, dict[str, int]](dict)
        self._arming: list[str] = []
        self._recent = deque[tuple[str, int, str]](maxlen=RECENT_POSTS)

    def show(self, receipts: Iterator[Receipt]) -> None:
        live = Live(console=Console(stderr=True), get_renderable=self._draw, refresh_per_second=2)
        with live, repeating(self._look, ARMING_EVERY, self._run.stop), ExitStack() as stack:
            # Rich has put a stream in place of standard error that prints above the view.
            for handler in logging.root.handlers:
                if isinstance(handler, logging.StreamHandler):
                    stack.callback(handler.setStream, handler.stream)
                    handler.setStream(sys.stderr)
            for receipt in receipts:
                self._add(receipt)

    def _look(self) -> None:
        with self._lock:
            busiest = sorted(self._run.keywords, key=lambda word: -len(self._labels[word]))
        self._arming = _arming(self._run, busiest[:BUSIEST_KEYWORDS])

    def _add(self, receipt: Receipt) -> None:
        selection, verdicts = receipt.selection, receipt.verdicts
        sure = verdicts.reach(self._run.settings.min_confidence)
        with self._lock:
            for post, keyword, label, shown in zip(
                selection.posts, selection.keywords, verdicts.labels.tolist(), sure, strict=True
            ):
                latest = self._labels[keyword]
                if shown and post.post_id not in latest:
                    self._recent.append((keyword, label, post.text[:400]))
                latest[post.post_id] = label
                if len(latest) > LATEST_VERDICTS:
                    del latest[next(iter(latest))]

    def _draw(self) -> Group:
        with self._lock:
            recent = list(self._recent)
            labels = {word: list(self._labels[word].values()) for word in self._run.keywords}
        conditions = self._run.hub.conditions()
        width = min(
            max(cell_len(for_terminal(name)) for name in [*labels, *conditions, "alerts"]), 24
        )
        names = {keyword: set_cell_size(for_terminal(keyword), width) + "  " for keyword in labels}
        lines = [
            _line(names[keyword], (f"{LABELS[label]:10}", LABEL_COLOURS[label]), for_terminal(text))
            for keyword, label, text in recent
            if keyword in names
        ] or [_line(("Waiting for a post that matches. Ctrl-C stops.", "dim"))]
        heading = f"{'':{width}}  {'latest':>6}  negative   neutral  positive    net"
        lines += [_line(), _line((heading, "bold"))]
        for keyword in sorted(names, key=lambda word: -len(labels[word]))[:BUSIEST_KEYWORDS]:
            lines.append(_line(names[keyword], *_mood(labels[keyword])))
        lines.append(_line())
        for source, (state, detail) in conditions.items():
            coloured = f"{state.value:13}", STATE_COLOURS.get(state, "yellow")
            said = for_terminal(detail) or describe(self._run.counts[source])
            lines.append(_line(f"{source:{width}}  ", coloured, said))
        lines += [_line(f"{'alerts':{width}}  ", for_terminal(said)) for said in self._arming]
        return Group(*lines)


def _mood(labels: list[int]) -> Iterator[str | tuple[str, str]]:
    yield f"{len(labels):6}"
    if labels:
        shares = [labels.count(label) / len(labels) for label in range(len(LABELS))]
        net = shares[2] - shares[0]
        yield "".join(f"{share:10.0%}" for share in shares)
        yield f"{net:+7.2f}", LABEL_COLOURS[1 + (net > 0) - (net < 0)]


def _line(*parts: str | tuple[str, str]) -> Text:
    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")
