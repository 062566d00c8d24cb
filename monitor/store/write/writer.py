"""The one writer. It promises:

1. A result at or over the threshold is appended to `results`. One under it gets no row there,
   and its text is not kept, but for a small random `sample`.
2. Dropped posts still count in `totals`. `unsure` keeps just enough of each to count it once,
   erase it, and tell authors apart.
3. Rows and the source's position commit in one transaction, so after a kill and a restart the
   database equals that of an unbroken run. A repeat changes nothing, a new keyword adds its rows,
   a lower threshold promotes dropped posts, and a scored post keeps its verdict. (On SQLite a
   power cut can undo the last commits, and their positions with them.)
4. Every record read has one outcome.
5. A deletion erases a post from rows and totals for good, and pruned text stays away. Of a post's
   versions the newest wins. In a replay both hold in whatever order the events come.
6. Readers never block the writer, and several writers can share a database.
7. The schema changes by migrations only. A newer or foreign database is refused untouched.
"""

from collections.abc import Sequence
from itertools import compress
from operator import not_

import numpy as np
from sqlalchemy import Connection

from monitor.config import Watch
from monitor.records import Outcome, Receipt, Selection, Verdicts
from monitor.store.database import Database
from monitor.store.engines import overwriting
from monitor.store.schema import (
    IDENTITY,
    about,
    aliases,
    draws,
    erased,
    erased_accounts,
    results,
    unsure,
)
from monitor.store.state.feeds import save_checkpoint
from monitor.store.state.health import LIVE_SCOPE
from monitor.store.write import inheritance, lottery, repeats, skipping
from monitor.store.write.columns import (
    Columns,
    fields,
    identify,
    pick,
    to_columns,
    without_defaults,
)
from monitor.store.write.held import amend, note_models, remove
from monitor.store.write.history import keys_of, look_up
from monitor.store.write.plan import Plan, Policy
from monitor.store.write.retention import ROW_BYTES, add_slack
from monitor.store.write.says import Speakers, days_of, says_of
from monitor.store.write.tally import tally
from monitor.store.write.watches import define


class Writer:
    """Making one puts its watches' definitions in force. With none, the keyword is `*`."""

    def __init__(
        self,
        database: Database,
        min_confidence: float,
        watches: Sequence[Watch],
        scope: str,
        *,
        sample: bool = True,
        rescore: bool = False,
    ) -> None:
        self._database, self._backend, self._scope = database, database.backend, scope
        numbers = define(database, watches)
        self._policy = Policy(numbers, min_confidence, sample, rescore, scope == LIVE_SCOPE)
        self._speakers = Speakers()

    def commit(self, selection: Selection, verdicts: Verdicts) -> Receipt:
        selection, policy = self._backend.storable(selection), self._policy
        rows = to_columns(selection, verdicts, policy.min_confidence)
        rows["watch"] = list(map(policy.watches.__getitem__, rows["keyword"]))
        rows["drawn"] = list(map(not_, rows["stored"])) if policy.sample else [0] * len(rows["id"])
        rows["say"] = says_of(rows)
        # Kept only if the transaction commits.
        speakers, self._speakers = self._speakers, Speakers()
        with self._database.writing() as connection:
            outcomes = selection.outcomes
            if selection.posts or selection.withdrawals or selection.skipped or selection.unmatched:
                outcomes = self._write(connection, selection, rows, speakers)
            checkpoint, scope = selection.checkpoint, self._scope
            save_checkpoint(connection, self._backend, checkpoint, outcomes, scope, policy.watches)
        self._speakers = speakers
        return Receipt(outcomes, selection, verdicts)

    def _write(
        self, connection: Connection, selection: Selection, rows: Columns, speakers: Speakers
    ) -> dict[Outcome, int]:
        backend, policy = self._backend, self._policy
        foreign = [post for post, _ in selection.skipped]
        skipped = identify(foreign, [keyword for _, keyword in selection.skipped])
        unmatched = identify(selection.unmatched, [])
        parts = rows, skipped, unmatched
        if not policy.live:
            inheritance.adopt(
                connection, backend, parts, (selection.posts, foreign, selection.unmatched)
            )

        past = look_up(connection, backend, selection, parts)
        plan = Plan(selection, rows, skipped, past, policy)
        plan.exclude(zip(keys_of(unmatched), unmatched["version"], strict=True), skipped)
        skipped["drawn"] = plan.recognise(skipped)

        remove(connection, backend, plan.removed)
        speakers.catch_up(connection, days_of(rows) if any(rows["say"]) else set())
        amend(connection, backend, plan.changes)
        lottery.draw(connection, backend, rows, plan.undone)
        lottery.draw(connection, backend, skipped, ())
        self._append(connection, rows, plan, speakers)
        skipping.record(connection, backend, skipped, past)
        self._remember(connection, selection, plan)
        return plan.outcomes()

    def _append(
        self, connection: Connection, rows: Columns, plan: Plan, speakers: Speakers
    ) -> None:
        # A row that is undone within its batch uses up an id too, as it would across batches.
        appended, stored = (
            np.frombuffer(bytes(plan.appended), bool),
            np.frombuffer(bytes(rows["stored"]), bool),
        )
        last_result, last_unsure = speakers.seen
        in_results = last_result + (appended & stored).cumsum()
        in_unsure = last_unsure + (appended & ~stored).cumsum()
        ids = np.where(stored, in_results, in_unsure).tolist()
        if appended.any():
            speakers.seen = int(in_results[-1]), int(in_unsure[-1])
            last = dict(zip(("last_result_id", "last_unsure_id"), speakers.seen, strict=True))
            connection.execute(about.update(), last)
            note_models(connection, self._backend, compress(rows["model"], plan.appended))

        lasting = plan.appended.copy()
        for index in plan.undone:
            lasting[index] = False
        rows = pick(rows | {"id": ids}, lasting)
        repeats.mark(connection, self._backend, speakers, rows, plan)
        for table, chosen in ((results, rows["stored"]), (unsure, [*map(not_, rows["stored"])])):
            if any(chosen):
                self._backend.append(connection, table, pick(without_defaults(table, rows), chosen))
        tally(connection, self._backend, rows, +1)

    def _remember(self, connection: Connection, selection: Selection, plan: Plan) -> None:
        """Notes what later deletions and copies must know."""
        if plan.voided:
            self._backend.delete(connection, draws, fields(plan.voided, IDENTITY))
            add_slack(connection, len(plan.voided) * ROW_BYTES)
        if plan.erased:
            connection.execute(
                overwriting(self._backend, erased),
                [
                    {"source": source, "post_id": post_id, "version": version}
                    for (source, post_id, _), version in plan.erased.items()
                ],
            )
        accounts = [{"source": each.source, "prefix": each.prefix} for each in plan.banned]
        aliased = [post for post in selection.posts if post.alias]
        others = [{"source": p.source, "alias": p.alias, "post_id": p.post_id} for p in aliased]
        for table, new in ((erased_accounts, accounts), (aliases, others)):
            if new:
                connection.execute(self._backend.insert(table).on_conflict_do_nothing(), new)
