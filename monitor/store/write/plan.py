"""Decides what a batch changes. The answer is that of taking its events one at a time.

Most posts are new and simply appended. Only those that are held already, repeated or withdrawn
are played through in order.
"""

from collections import Counter, defaultdict
from itertools import compress

from monitor.records import Outcome, Post, Selection
from monitor.store.schema import DELETED
from monitor.store.write.columns import PERSONAL, VERDICT, Columns, to_millis
from monitor.store.write.held import Held
from monitor.store.write.history import History, Key, Targets


class Plan:
    """Works on `rows` in place, where a held post's verdict, time or pruning carries over."""

    def __init__(
        self,
        selection: Selection,
        rows: Columns,
        histories: defaultdict[Key, History],
        targets: Targets,
        keywords: frozenset[str],
        min_confidence: float,
    ) -> None:
        self._selection, self._rows, self._histories = selection, rows, histories
        self._keywords, self._min_confidence = keywords, min_confidence
        self._settled: dict[int, Outcome] = {}

        self.appended = [True] * len(selection.posts)
        self.undone: list[int] = []  # appended, then withdrawn later in the same batch
        self.removed: list[Held] = []
        self.erased: dict[Key, int] = {}

        contested = self._contested(targets)
        for place in sorted([*contested, *targets]):
            if place in contested:
                self._take_post(place, contested[place])
            else:
                self._take_withdrawal(place, targets[place])

    def outcomes(self) -> dict[Outcome, int]:
        """A post with rows for several keywords counts once, as stored if any of them is."""
        places = self._selection.places
        scored = set(compress(places, self.appended)).difference(self._settled)
        stored = scored.intersection(compress(places, self.enters_results()))
        counts = Counter(self._settled.values()) + Counter(self._selection.outcomes)
        counts += {Outcome.STORED: len(stored), Outcome.UNSURE: len(scored) - len(stored)}
        return dict(counts)

    def enters_results(self) -> list[bool]:
        return [new and kept for new, kept in zip(self.appended, self._rows["stored"], strict=True)]

    def _contested(self, targets: Targets) -> dict[int, list[int]]:
        """The rows of each post that is more than a plain append, by place."""
        ids, places = self._rows["post_id"], self._selection.places
        suspects = {key[1] for key in self._histories}
        suspects.update(key[1] for keys in targets.values() for key in keys)
        if len(set(ids)) < len(ids):
            arrivals = Counter(dict(zip(places, ids, strict=True)).values())
            suspects.update(post_id for post_id, count in arrivals.items() if count > 1)
        contested = defaultdict(list)
        for index in compress(range(len(ids)), map(suspects.__contains__, ids)):
            contested[places[index]].append(index)
        return contested

    def _take_post(self, place: int, indexes: list[int]) -> None:
        rows, first = self._rows, indexes[0]
        key = (rows["source"][first], rows["post_id"][first], rows["fingerprint"][first])
        history, version = self._histories[key], rows["version"][first]
        before = list(history.rows.values())
        stale = version < _newest(history)
        edited = not stale and self._remove_older(history, version)
        for index in indexes:
            self.appended[index] = not stale and self._admit(history, index, before)
        if edited:
            self._settled[place] = Outcome.EDIT
        elif not any(self.appended[index] for index in indexes):
            self._settled[place] = Outcome.DUPLICATE

    def _admit(self, history: History, index: int, before: list[Held]) -> bool:
        rows = self._rows
        if held := history.rows.get(rows["keyword"][index]):
            if held.stored or held.confidence < self._min_confidence:
                return False
            self._remove(history, held)  # promoted, with the verdict that it was given then
            for name in VERDICT:
                rows[name][index] = getattr(held, name)
            rows["stored"][index] = True
        if before:
            rows["created_at"][index] = before[0].created_at
            [rows["millis"][index]] = to_millis([before[0].created_at])
        if any(row.pruned for row in before):
            rows["pruned"][index] = 1
            for name, blank in PERSONAL.items():
                rows[name][index] = blank
        fields = {name: rows[name][index] for name in Held.__struct_fields__[:-1]}
        history.rows[fields["keyword"]] = Held(**fields, index=index)
        return True

    def _take_withdrawal(self, place: int, keys: list[Key]) -> None:
        event, self._settled[place] = self._selection.withdrawals[place]
        for key in keys:
            history = self._histories[key]
            if isinstance(event, Post):
                if event.version >= _newest(history) and self._remove_older(history, event.version):
                    self._settled[place] = Outcome.EDIT
                    history.erased = self.erased[key] = event.version
            elif history.rows or history.erased is not None:
                for held in list(history.rows.values()):
                    self._remove(history, held)
                history.erased = self.erased[key] = DELETED

    def _remove_older(self, history: History, version: int) -> bool:
        """Other keywords' rows stay: only the monitor that watches them can match them afresh."""
        older = [
            held
            for held in history.rows.values()
            if held.version < version and held.keyword in self._keywords
        ]
        for held in older:
            self._remove(history, held)
        return bool(older)

    def _remove(self, history: History, held: Held) -> None:
        del history.rows[held.keyword]
        if held.index is None:
            self.removed.append(held)
        else:
            self.undone.append(held.index)


def _newest(history: History) -> int:
    return max([history.erased or 0, *(held.version for held in history.rows.values())])
