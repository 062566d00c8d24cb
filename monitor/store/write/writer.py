"""The one writer. It promises:

1. A result at or over the threshold is appended to `results`. One under it gets no row there,
   and its text is not kept.
2. Dropped posts still count in `totals`. `unsure` keeps just enough of each to count it once,
   erase it, and tell authors apart.
3. Rows and the source's position commit in one transaction, so after a kill and a restart the
   database equals that of an unbroken run. A repeat changes nothing, a new keyword adds its rows,
   a lower threshold promotes dropped posts, and a scored post keeps its verdict. (On SQLite a
   power cut can undo the last commits, and their positions with them.)
4. Every record read has one outcome.
5. A deletion erases a post from rows and totals for good, and pruned text stays away. Deletions
   of posts that we never held leave no trace. Of a post's versions the newest wins.
6. Readers never block the writer, and several writers can share a database.
7. The schema changes by migrations only. A newer or foreign database is refused untouched.
"""

from collections.abc import Sequence
from itertools import accumulate

from sqlalchemy import Connection, select

from monitor.config import Watch
from monitor.matching import keywords_of
from monitor.records import Receipt, Selection, Verdicts
from monitor.store.database import Database
from monitor.store.engines import overwriting
from monitor.store.schema import about, aliases, erased, models, results, unsure
from monitor.store.state.feeds import save_checkpoint
from monitor.store.write.columns import Columns, pick, to_columns, without_defaults
from monitor.store.write.held import remove
from monitor.store.write.history import look_up
from monitor.store.write.plan import Plan
from monitor.store.write.tally import tally


class Writer:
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
        self._database, self._backend = database, database.backend
        self._min_confidence = min_confidence
        self._keywords = frozenset(keywords_of(watches))
        self._scope = scope

    def commit(self, selection: Selection, verdicts: Verdicts) -> Receipt:
        selection = self._backend.storable(selection)
        rows = to_columns(selection, verdicts, self._min_confidence)
        with self._database.writing() as connection:
            outcomes = selection.outcomes
            if selection.posts or selection.withdrawals:
                held = look_up(connection, self._backend, selection, rows)
                plan = Plan(selection, rows, *held, self._keywords, self._min_confidence)
                remove(connection, self._backend, plan.removed)
                self._append(connection, rows, plan)
                self._remember(connection, selection, plan)
                outcomes = plan.outcomes()
            save_checkpoint(
                connection,
                self._backend,
                selection.checkpoint,
                outcomes,
                self._scope,
                self._keywords,
            )
        return Receipt(outcomes, selection, verdicts)

    def _append(self, connection: Connection, rows: Columns, plan: Plan) -> None:
        # A row that is undone within its batch uses up an id too, as it would across batches.
        last_id = connection.execute(select(about.c.last_result_id)).scalar_one()
        _, *ids = accumulate(plan.enters_results(), initial=last_id)
        if not any(plan.appended):
            return
        connection.execute(about.update(), {"last_result_id": ids[-1]})
        names = set(pick({"model": rows["model"]}, plan.appended)["model"])
        new_model = self._backend.insert(models).on_conflict_do_nothing()
        connection.execute(new_model, [{"name": name} for name in names])

        lasting = plan.appended.copy()
        for index in plan.undone:
            lasting[index] = False
        rows = pick(rows | {"id": ids}, lasting)
        dropped = [not stored for stored in rows["stored"]]
        for table, chosen in ((results, rows["stored"]), (unsure, dropped)):
            if any(chosen):
                columns = without_defaults(table, rows)
                self._backend.append(connection, table, pick(columns, chosen))
        tally(connection, self._backend, rows, +1)

    def _remember(self, connection: Connection, selection: Selection, plan: Plan) -> None:
        """Notes what later deletions and repeats must know."""
        if plan.erased:
            connection.execute(
                overwriting(self._backend, erased),
                [
                    {"source": source, "post_id": post_id, "version": version}
                    for (source, post_id, _), version in plan.erased.items()
                ],
            )
        if aliased := [post for post in selection.posts if post.alias]:
            connection.execute(
                self._backend.insert(aliases).on_conflict_do_nothing(),
                [{"source": p.source, "alias": p.alias, "post_id": p.post_id} for p in aliased],
            )
