"""Tells the days on which a feed ran from those that a wrong clock or a blank cell made up."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

DAY, NEAR_FUTURE, LONG_SILENCE = timedelta(days=1), timedelta(days=7), timedelta(days=365)
EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)
FEW = 0.02  # of the posts


def without_strays(
    posts: Mapping[datetime, int], now: datetime, anchored: bool
) -> tuple[datetime, datetime] | None:
    """From the start of the first real day to the end of the last, given the posts of each day.

    A run of days is stray if a long silence parts it from the rest and it has few posts, or if it
    cannot be true. Such runs stand only if there is nothing else, and no range `anchored` earlier.
    """
    runs: list[list[datetime]] = []
    for day in sorted(posts):
        if not runs or day - runs[-1][-1] > (NEAR_FUTURE if day > now else LONG_SILENCE):
            runs.append([])
        runs[-1].append(day)
    possible = [run for run in runs if run[-1] >= EARLIEST and run[0] <= now + NEAR_FUTURE]
    if not (runs := possible or [run for run in runs if not anchored or run[0] <= now]):
        return None
    sizes = [sum(posts[day] for day in run) for run in runs]
    least = min(FEW * sum(sizes), max(sizes))
    kept = [run for run, size in zip(runs, sizes, strict=True) if size >= least]
    return kept[0][0], min(kept[-1][-1], datetime.max.replace(tzinfo=UTC) - DAY) + DAY
