"""The labels that users give to posts."""

from collections.abc import Iterable
from copy import copy

from sqlalchemy import Connection, bindparam, union_all

from monitor.store.engines import Backend
from monitor.store.schema import results, unsure
from monitor.store.write.held import Change, amend, read_held, select_held

Label = tuple[str, str, str, int | None, str | None]  # keyword, source, post_id, fingerprint, label

_WITH_ID = union_all(
    *(select_held(t).filter_by(post_id=bindparam("id")) for t in (results, unsure))
)


def set_labels(connection: Connection, backend: Backend, labels: Iterable[Label]) -> list[int]:
    """Returns how many posts each one found, stored or dropped.

    A label of None undoes the last. With no fingerprint, every post that has the id is meant.
    """
    changes: dict[tuple[str, str, str, int], Change] = {}
    found = []
    for keyword, source, post_id, fingerprint, label in labels:
        meant = [
            held
            for held in read_held(connection, _WITH_ID, {"id": post_id})
            if (held.keyword, held.source) == (keyword, source)
            and fingerprint in (None, held.fingerprint)
        ]
        for held in meant:
            labelled = copy(held)
            labelled.show(held.model_sentiment or held.sentiment, label)
            changes[keyword, source, post_id, held.fingerprint] = held, labelled
        found.append(len(meant))
    amend(connection, backend, list(changes.values()))
    return found
