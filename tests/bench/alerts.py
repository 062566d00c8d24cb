"""False alerts, missed incidents and the cost of looking, on seeded feeds in real databases.

python -m tests.bench.alerts [--months 20] [--runs 400] [--seed 1000] [--rows 1000000]
"""

import argparse
import tempfile
import time
from contextlib import contextmanager
from datetime import timedelta

import numpy as np

from monitor.insight.alerts.detection import find_alerts
from monitor.records import Post
from monitor.store.database import open_database
from tests.insight.simulation import DAY, Simulation, at, flood
from tests.support import feed

SPACING = DAY + 97  # minutes between trials in one feed, which so fall at every time of day
TRIALS = 15  # in each feed, after a week of history


@contextmanager
def stored(posts, keywords=("acme",)):
    with tempfile.TemporaryDirectory() as folder, open_database(f"{folder}/a.db", write=True) as db:
        feed(db, posts, keywords)
        yield db


def alerts_in(posts):
    with stored(posts) as db:
        return find_alerts(db, [])


def quiet_months(seeds):
    counts, plain = [], []
    for seed in seeds:
        counts.append(len(alerts_in(Simulation(seed, 30 * DAY).posts())))
        periods = Simulation(seed, 30 * DAY).counts()[0].reshape(-1, 5).sum(axis=1)
        hours = np.lib.stride_tricks.sliding_window_view(periods[:-1], 12)
        plain.append((periods[12:] > hours.mean(axis=1) + 3 * hours.std(axis=1, ddof=1)).sum())
    print(f"quiet month: {np.mean(counts):.2f} alerts on average, at most 1 in", end=" ")
    print(f"{sum(count <= 1 for count in counts)} of {len(counts)}; worst {max(counts)}")
    print(f"  3 sigma above the last hour flags {min(plain)} to {max(plain)} five-minute periods")


def incidents(kind, seeds):
    trials = []
    for seed in seeds:
        starts = 7 * DAY + seed * 389 % DAY + SPACING * np.arange(TRIALS)
        simulated = Simulation(seed, starts[-1] + 240)
        for start in starts:
            if kind == "tripled volume":
                simulated.rate[start : start + 60] *= 3
            else:
                simulated.share[start : start + 60] += 0.3
        raised = np.array(
            [(a.raised_at - at(0)) / timedelta(minutes=1) for a in alerts_in(simulated.posts())]
        )
        for start in starts:
            delays = raised[(raised > start) & (raised < start + 240)] - start
            trials.append((start % DAY / 60, min(delays, default=np.inf), len(delays)))
    hours, delays, counts = np.array(trials).T
    print(f"{kind}: {len(trials)} runs, median delay {np.median(delays):.0f} min,", end=" ")
    print(f"{(counts > 1).sum()} raised twice")
    for name, chosen in (
        ("at any time of day", hours >= 0),
        ("in the busier half", (hours >= 9) & (hours < 21)),
        ("in the quieter half", (hours < 9) | (hours >= 21)),
    ):
        caught = (
            f"{(delays[chosen] <= limit).mean():.0%} in {limit} min" for limit in (15, 30, 60)
        )
        print(f"  {name}: {', '.join(caught)}")


def best_possible_swing(seed, months=100):
    """The likelihood-ratio test over 15 minutes, told the true shares before and after."""
    simulated = Simulation(seed, months * 30 * DAY)

    def evidence(share):
        simulated.share[:] = share
        posts, negative = simulated.counts()
        return negative * np.log(0.5 / 0.2) - (posts - negative) * np.log(0.8 / 0.5)

    calm = np.convolve(evidence(0.2), np.ones(15), "valid")
    running = (
        evidence(np.resize([0.2] * 15 + [0.5] * 15, len(simulated.share))).reshape(-1, 30).cumsum(1)
    )
    best = (running[:, 15:] - running[:, :15]).max(axis=1)
    print("the best test of a swing, at any time of day:")
    for bar in (8, 7, np.quantile(best, 0.1)):
        false = (np.diff(np.flatnonzero(calm >= bar)) > 90).sum() / months
        print(f"  {(best >= bar).mean():.0%} in 15 min costs {false:.1f} false alerts a month")


def nuisances(seeds):
    raised = {"500 copies": 0, "outage and catch-up": 0, "outage with no catch-up": 0}
    for seed in seeds:
        starts = 2 * DAY + seed * 389 % DAY + SPACING * np.arange(TRIALS)
        posts = Simulation(seed, starts[-1] + 600).posts()
        missed = {int(start) + minute for start in starts for minute in range(180)}
        during = [(post.created_at - at(0)) // timedelta(minutes=1) in missed for post in posts]
        seen = [post for post, down in zip(posts, during, strict=True) if not down]
        late = [post for post, down in zip(posts, during, strict=True) if down]
        copies = [post for start in starts for post in flood(start)]
        anyway = {alert.raised_at.date() for alert in alerts_in(posts)}
        for name, events in zip(raised, (posts + copies, seen + late, seen), strict=True):
            raised[name] += sum(a.raised_at.date() not in anyway for a in alerts_in(events))
    for name, count in raised.items():
        print(f"{name}: {count} more alerts in {len(seeds) * TRIALS} runs")


def cost(rows):
    random = np.random.default_rng(0)
    for name, days, count in (
        ("one day", 1, 1),
        ("4 posts a minute", rows / 4 / DAY, 1),
        ("100 keywords, a week", 7, 100),
        ("100 keywords, ten years", 3650, 100),
        ("one keyword, ten years", 3650, 1),
    ):
        keywords = [f"brand{number}" for number in range(count)]
        posts = (
            Post("x", str(n), f"brand{n % count} is {mood}", at(minute), f"user{n}")
            for n, (minute, mood) in enumerate(
                zip(
                    np.sort(random.random(rows)) * days * DAY,
                    random.choice(["bad", "good"], rows, p=[0.2, 0.8]),
                    strict=True,
                )
            )
        )
        with stored(posts, keywords) as db:
            start = time.process_time()
            found = find_alerts(db, keywords)
            took = time.process_time() - start
        print(f"{rows:,} posts, {name}: {took * 1000:.0f} ms, {len(found)} alerts")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--months", type=int, default=20, help="quiet months to simulate")
    parser.add_argument("--runs", type=int, default=400, help="incidents of each kind")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=1_000_000, help="posts for timing")
    given = parser.parse_args()
    if given.months:
        quiet_months(range(given.seed, given.seed + given.months))
    if given.runs:
        seeds = range(given.seed, given.seed - (-given.runs // TRIALS))
        incidents("tripled volume", seeds)
        incidents("negative share up 30 points", seeds)
        best_possible_swing(given.seed)
        nuisances(seeds[: len(seeds) // 4 + 1])
    if given.rows:
        cost(given.rows)
