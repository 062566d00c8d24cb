"""What a user sees of a running monitor: a live view on a terminal, and otherwise log lines."""

import logging
import sys
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from threading import Event, Lock
from typing import TYPE_CHECKING

from monitor.cli.summary import describe
from monitor.escaping import for_terminal
from monitor.records import LABELS, Outcome, Receipt
from monitor.sources.live.background import repeating
from monitor.sources.live.heartbeat import Conditions
from monitor.store.state.health import State

if TYPE_CHECKING:
    from rich.console import RenderableType

log = logging.getLogger(__name__)

RECENT_POSTS = 10
LATEST_VERDICTS = 500  # per keyword, behind its running sentiment
BUSIEST_KEYWORDS = 10
PROBLEMS_PER_LINE = 5  # malformed records logged between two summaries
LOG_EVERY = 300.0  # seconds
REDRAW_EVERY = 0.5
LABEL_COLOURS = ("red", "default", "green")
STATE_COLOURS = {State.LIVE: "green", State.DOWN: "red", State.FAILED: "red"}


class Tally:
    """What this run has committed. Like totals, its sentiment includes the unsure posts."""

    def __init__(self, keywords: Sequence[str], min_confidence: float) -> None:
        self.lock = Lock()
        self.outcomes: dict[str, Counter[Outcome]] = defaultdict(Counter)
        self.labels = {keyword: deque[int](maxlen=LATEST_VERDICTS) for keyword in keywords}
        self.recent = deque[tuple[str, int, str]](maxlen=RECENT_POSTS)
        self._min_confidence = min_confidence
        self._seen: dict[tuple[str, str], None] = {}  # so that a reconnect's repeats count once
        self._problems, self._problems_since = 0, time.monotonic()

    def add(self, receipt: Receipt) -> None:
        selection, verdicts = receipt.selection, receipt.verdicts
        self._log_problems(selection.checkpoint.feed, selection.problems)
        sure = (verdicts.confidence >= self._min_confidence).tolist()
        with self.lock:
            self.outcomes[selection.checkpoint.feed].update(receipt.outcomes)
            for post, keyword, label, shown in zip(
                selection.posts, selection.keywords, verdicts.labels.tolist(), sure, strict=True
            ):
                if (keyword, post.post_id) not in self._seen:
                    self._seen[keyword, post.post_id] = None
                    self.labels[keyword].append(label)
                    if shown:
                        self.recent.append((keyword, label, post.text))
            if len(self._seen) > 20 * LATEST_VERDICTS:
                self._seen = dict.fromkeys(list(self._seen)[-10 * LATEST_VERDICTS :])

    def shares(self, keyword: str) -> list[float]:
        labels = self.labels[keyword]
        return [labels.count(label) / len(labels) for label in range(len(LABELS))]

    def _log_problems(self, feed: str, problems: Sequence[str]) -> None:
        if time.monotonic() > self._problems_since + LOG_EVERY:
            self._problems, self._problems_since = 0, time.monotonic()
        for problem in problems[: PROBLEMS_PER_LINE - self._problems]:
            log.warning("%s: skipped a malformed record: %s", feed, problem)
            self._problems += 1


def show_tally(
    tally: Tally, conditions: Callable[[], Conditions], stop: Event
) -> AbstractContextManager[None]:
    if sys.stderr.isatty():
        return _on_terminal(tally, conditions, stop)
    return repeating(lambda: _log_totals(tally, conditions()), LOG_EVERY, stop)


def _log_totals(tally: Tally, conditions: Conditions) -> None:
    with tally.lock:
        for source, condition in conditions.items():
            if counts := tally.outcomes.get(source):
                log.info("%s: %s; %s", source, condition.state.value, describe(counts))


@contextmanager
def _on_terminal(tally: Tally, conditions: Callable[[], Conditions], stop: Event) -> Iterator[None]:
    from rich.console import Console
    from rich.live import Live

    handlers = [h for h in logging.root.handlers if isinstance(h, logging.StreamHandler)]
    with Live(console=Console(stderr=True), auto_refresh=False) as live:
        # Rich has put a stream in place of standard error that prints above the view.
        streams = [handler.setStream(sys.stderr) for handler in handlers]
        shown: object = None

        def redraw() -> None:
            nonlocal shown
            with tally.lock:
                now = conditions(), {source: n.total() for source, n in tally.outcomes.items()}
                if now == shown:
                    return
                shown, view = now, _draw(tally, now[0])
            live.update(view, refresh=True)

        try:
            with repeating(redraw, REDRAW_EVERY, stop):
                yield
        finally:
            redraw()
            for handler, stream in zip(handlers, streams, strict=True):
                handler.setStream(stream or handler.stream)


def _draw(tally: Tally, conditions: Conditions) -> "RenderableType":
    from rich.cells import cell_len, set_cell_size
    from rich.console import Group
    from rich.text import Text

    def line(*parts: str | tuple[str, str]) -> Text:
        return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")

    width = min(max(cell_len(for_terminal(name)) for name in [*tally.labels, *conditions]), 24)
    names = {keyword: set_cell_size(for_terminal(keyword), width) for keyword in tally.labels}
    lines = [
        line(f"{names[keyword]}  ", (f"{LABELS[label]:10}", LABEL_COLOURS[label]), text)
        for keyword, label, whole in tally.recent
        for text in [for_terminal(whole[:400])]
    ] or [line(("Waiting for a post that matches. Ctrl-C stops.", "dim"))]
    heading = f"{'':{width}}  {'latest':>6}  negative   neutral  positive    net"
    lines += [line(), line((heading, "bold"))]
    for keyword in sorted(names, key=lambda word: -len(tally.labels[word]))[:BUSIEST_KEYWORDS]:
        row = line(f"{names[keyword]}  {len(tally.labels[keyword]):6}")
        if tally.labels[keyword]:
            shares = tally.shares(keyword)
            net = shares[2] - shares[0]
            row.append("".join(f"{share:10.0%}" for share in shares))
            row.append(f"{net:+7.2f}", LABEL_COLOURS[1 + (net > 0) - (net < 0)])
        lines.append(row)
    lines.append(line())
    for source, condition in conditions.items():
        state = (f"{condition.state.value:13}", STATE_COLOURS.get(condition.state, "yellow"))
        detail = for_terminal(condition.detail) or describe(tally.outcomes.get(source, {}))
        lines.append(line(f"{source:{width}}  ", state, detail))
    return Group(*lines)
