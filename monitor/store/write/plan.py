"""Decides what a batch changes. The answer is that of taking its events one at a time.

Most posts are new and simply appended. Only those that are held already, sent twice or withdrawn
are played through in order.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from itertools import compress
from operator import and_

from msgspec import Struct

from monitor.records import AccountDeletion, Outcome, Post, Selection
from monitor.store.schema import DELETED
from monitor.store.write.columns import COUNTS, PERSONAL, VERDICT, Columns, to_millis
from monitor.store.write.held import FIELDS, Change, Held
from monitor.store.write.history import History, Key, Past, keys_of
from monitor.store.write.says import redated


class Policy(Struct, frozen=True):
    """What a writer was asked to do."""

    watches: Mapping[str, int]  # each keyword, and the number of its definition
    min_confidence: float
    sample: bool
    rescore: bool
    live: bool  # then a deletion comes after its post, and most concern posts that we never held


class Plan:
    """Works on `rows` in place, where a held post's verdict, time or pruning carries over."""

    def __init__(
        self, selection: Selection, rows: Columns, skipped: Columns, past: Past, policy: Policy
    ) -> None:
        self._selection, self._rows, self._past, self._policy = selection, rows, past, policy
        self._histories, self._skipped = past.histories, set(keys_of(skipped))
        self._settled: dict[int, Outcome] = {}
        self._changes: dict[int, Change] = {}  # by the `id` of the row as it shall be
        self._redrawn: dict[int, int] = {}  # likewise, the index of the text that it is drawn with

        self.appended = [True] * len(selection.posts)
        self.undone: list[int] = []  # taken, then withdrawn later in the same batch
        self.removed: list[Held] = []
        self.voided: list[Held] = []  # by an edit or a deletion, so their labels go too
        self.erased: dict[Key, int] = {}
        self.banned: list[AccountDeletion] = []

        contested = self._contested()
        for place in sorted([*contested, *past.targets]):
            if place in contested:
                self._take_post(place, contested[place])
            else:
                self._take_withdrawal(place, past.targets[place])

    @property
    def changes(self) -> list[Change]:
        return list(self._changes.values())

    def outcomes(self) -> dict[Outcome, int]:
        """A post with rows for several keywords counts once, as stored if any of them is."""
        places = self._selection.places
        scored = set(compress(places, self.appended)).difference(self._settled)
        stored = scored.intersection(compress(places, self.enters_results()))
        counts = Counter(self._settled.values()) + Counter(self._selection.outcomes)
        counts += {Outcome.STORED: len(stored), Outcome.UNSURE: len(scored) - len(stored)}
        return dict(counts)

    def enters_results(self) -> list[bool]:
        return list(map(and_, self.appended, self._rows["stored"]))

    def exclude(self, seen: Iterable[tuple[Key, int]], skipped: Columns) -> None:
        """Rows that an earlier definition matched, where this one did not match the same post."""
        spared = set(zip(keys_of(skipped), skipped["keyword"], strict=True))
        for key, version in seen:
            for keyword, held in (
                self._histories[key].rows.items() if key in self._histories else ()
            ):
                outdated = held.watch != self._policy.watches.get(keyword, held.watch)
                if outdated and held.version == version and (key, keyword) not in spared:
                    self._changing(held).excluded = 1

    def recognise(self, skipped: Columns) -> list[bool]:
        """Rows that count though their language is skipped now. Returns which ones to draw."""
        policy, drawn = self._policy, []
        for index, key in enumerate(keys_of(skipped)):
            keyword, version = skipped["keyword"][index], skipped["version"][index]
            held = self._histories[key].rows.get(keyword) if key in self._histories else None
            drawn.append(False)
            if held and held.index is None and held.version == version:
                self._changing(held).watch, held.excluded = policy.watches[keyword], 0
                if policy.rescore and not held.stored:  # schema 1 took it for English
                    held.language = skipped["language"][index]
                if policy.sample and not (held.stored or held.pruned or held.drawn):
                    held.drawn, drawn[-1] = 1, True
        return drawn

    def _contested(self) -> dict[int, list[int]]:
        """The rows of each post that is more than a plain append, by place."""
        rows, places = self._rows, self._selection.places
        ids = rows["post_id"]
        suspects = {key[1] for key in (*self._histories, *self._skipped)}
        suspects.update(key[1] for keys in self._past.targets.values() for key in keys)
        if any(rows["alias"]):
            suspects.update(list(compress(ids, map(suspects.__contains__, rows["alias"]))))
        if self._past.forgotten:
            times = rows["keyword"], rows["source"], rows["created_at"]
            suspects.update(compress(ids, map(self._past.is_forgotten, *times)))
        if len(set(ids)) < len(ids):
            arrivals = Counter(dict(zip(places, ids, strict=True)).values())
            suspects.update(post_id for post_id, count in arrivals.items() if count > 1)
        contested = defaultdict(list)
        if suspects:
            for index in compress(range(len(ids)), map(suspects.__contains__, ids)):
                contested[places[index]].append(index)
        return contested

    def _take_post(self, place: int, indexes: list[int]) -> None:
        rows, first = self._rows, indexes[0]
        key = (rows["source"][first], rows["post_id"][first], rows["fingerprint"][first])
        history, version = self._histories[key], rows["version"][first]
        if (alias := rows["alias"][first]) and self._histories[key[0], alias, 0].erased == DELETED:
            self._erase(key)
        before = list(history.rows.values())
        stale = version < history.newest
        edited = not stale and self._remove_older(history, version)
        for index in indexes:
            if stale:
                self.appended[index] = rows["drawn"][index] = False
            else:
                self.appended[index] = self._admit(history, index, before)
        if edited:
            self._settled[place] = Outcome.EDIT
        elif not any(self.appended[index] for index in indexes):
            self._settled[place] = Outcome.DUPLICATE

    def _admit(self, history: History, index: int, before: list[Held]) -> bool:
        rows = self._rows
        if held := history.rows.get(rows["keyword"][index]):
            self._refresh(held, index)
            if held.stored or held.confidence < self._policy.min_confidence:
                return False
            self._remove(history, held)  # promoted, with the verdict and label that it has
            for name in (*VERDICT, "user_label", "model_sentiment"):
                rows[name][index] = getattr(held, name)
            rows["stored"][index], rows["drawn"][index] = True, 0
            rows["repeat"][index] = held.repeat if held.pruned else 0
        if before:
            self._date(index, before[0].created_at)
        if self._past.is_forgotten(*(rows[n][index] for n in ("keyword", "source", "created_at"))):
            rows["drawn"][index] = 0
            return False
        if any(row.pruned for row in before):
            for name, blank in (PERSONAL | {"pruned": 1, "drawn": 0}).items():
                rows[name][index] = blank
        held = Held(**{name: rows[name][index] for name in FIELDS}, index=index)
        history.rows[held.keyword] = held
        return True

    def _refresh(self, held: Held, index: int) -> None:
        """What a copy of a held post can tell, and what its row may lack from schema 1."""
        rows, policy, held = self._rows, self._policy, self._changing(held)
        held.watch, held.excluded = rows["watch"][index], 0
        if policy.rescore:
            held.judge(*(rows[name][index] for name in VERDICT))
            held.language = rows["language"][index]
        rows["drawn"][index] = 0
        if not held.pruned:
            if held.fingerprint and not held.drawn:  # its time may be read better now
                held.created_at = rows["created_at"][index] or held.created_at
            self._date(index, held.created_at)
            if held.say is None:
                held.say = rows["say"][index]
            if held.stored:
                for name in COUNTS:  # the highest, so that an older copy undoes nothing
                    if (count := rows[name][index]) is not None:
                        setattr(held, name, max(count, getattr(held, name) or 0))
            elif policy.sample and not held.drawn and held.confidence < policy.min_confidence:
                held.drawn = rows["drawn"][index] = 1
                self._redrawn[id(held)] = index
        if held.index is not None:
            for name in FIELDS:
                rows[name][held.index] = getattr(held, name)

    def _date(self, index: int, created_at: str | None) -> None:
        if self._rows["created_at"][index] != created_at:
            self._rows["created_at"][index] = created_at
            [self._rows["millis"][index]] = to_millis([created_at])
            self._rows["say"][index] = redated(
                self._rows["say"][index], self._rows["millis"][index]
            )

    def _take_withdrawal(self, place: int, keys: list[Key]) -> None:
        event, self._settled[place] = self._selection.withdrawals[place]
        whole_account = isinstance(event, AccountDeletion) and not self._policy.live
        if whole_account and isinstance(event, AccountDeletion):
            self.banned.append(event)
        for key in keys:
            history = self._histories[key]
            known = history.rows or history.erased is not None
            if isinstance(event, Post):
                if event.version >= history.newest:
                    if self._remove_older(history, event.version):
                        self._settled[place] = Outcome.EDIT
                    history.erased = self.erased[key] = event.version
            elif whole_account and not known:
                history.banned = True
            elif known or history.skipped or key in self._skipped or not self._policy.live:
                self._erase(key)

    def _erase(self, key: Key) -> None:
        history = self._histories[key]
        for held in list(history.rows.values()):
            self.voided.append(held)
            self._remove(history, held)
        history.erased = self.erased[key] = DELETED

    def _remove_older(self, history: History, version: int) -> bool:
        """Other keywords' rows stay: only the monitor that watches them can match them afresh."""
        older = [
            held
            for held in history.rows.values()
            if held.version < version and held.keyword in self._policy.watches
        ]
        for held in older:
            self.voided.append(held)
            self._remove(history, held)
        return bool(older)

    def _changing(self, held: Held) -> Held:
        if held.index is None and id(held) not in self._changes:
            self._changes[id(held)] = copy(held), held
        return held

    def _remove(self, history: History, held: Held) -> None:
        del history.rows[held.keyword]
        if held.index is None:
            self.removed.append(self._changes.pop(id(held), [held])[0])
        index = self._redrawn.pop(id(held), held.index)
        if index is not None:
            self.undone.append(index)
