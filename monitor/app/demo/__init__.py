"""An invented day of posts about two made-up brands, one of which has a bad hour."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random
from threading import Event
from typing import NamedTuple

from msgspec.structs import replace

from monitor.app.replay import Progress, replay_batches
from monitor.config import Watch, load_settings
from monitor.errors import MonitorError
from monitor.records import Batch, Checkpoint, Post
from monitor.store.database import open_database
from monitor.store.read.queries import Filter, read_series
from monitor.store.state.alerts import save_alerts
from monitor.store.write.retention import clear

SOURCE = "demo"
MINUTES = 24 * 60
INCIDENT = range(MINUTES - 200, MINUTES - 130)  # minutes into the day


class Brand(NamedTuple):
    name: str
    posts_a_minute: float
    shares: tuple[float, float, float]  # negative, neutral, positive
    things: tuple[str, ...]


ZORBLY = Brand(
    "Zorbly",
    2.2,
    (0.14, 0.38, 0.48),
    ("app", "headphones", "speaker", "watch", "keyboard", "camera", "charger", "tablet"),
)
QUILLO = Brand(
    "Quillo",
    1.2,
    (0.26, 0.42, 0.32),
    ("app", "earbuds", "reader", "stylus", "laptop", "router", "subscription", "doorbell"),
)
WATCHES = (Watch("zorbly"), Watch("quillo"))

_NEGATIVE = (
    "so disappointed with the {brand} {thing}, the battery is terrible",
    "my {brand} {thing} broke after {number} days. What a waste of money",
    "{brand} support is useless, {number} emails and still no refund",
    "I hate how slow the {brand} {thing} has become",
    "the {brand} {thing} is overpriced junk, don't buy it",
    "worst delivery ever, my {brand} order is {number} days late 😡",
    "really annoyed that {brand} raised the price again",
    "sick of the awful battery in my {brand} {thing}",
    "not happy with {brand} at all. Rude support and no refund",
    "ugh, the {brand} {thing} feels cheap and horrible",
)
_NEUTRAL = (
    "does anyone know if the {brand} {thing} comes in {colour}?",
    "{brand} will announce the next {thing} on {day}",
    "picking up a {brand} {thing} from the store on {day}",
    "comparing the {brand} {thing} with last year's model",
    "{brand} is opening an office near the station in {number} weeks",
    "which cable does the {brand} {thing} use?",
    "the {brand} {thing} is listed in {colour} and in {number} sizes",
    "reading the manual for the {brand} {thing} on the train",
    "{brand} has a meeting with suppliers on {day}, according to the paper",
    "is there a {brand} shop in the town centre?",
)
_POSITIVE = (
    "I love my new {brand} {thing}, the design is beautiful",
    "{brand} support was wonderful, fixed in {number} minutes. Thank you!",
    "the {colour} {brand} {thing} looks amazing 😍",
    "best purchase this year: the {brand} {thing}. Great sound, great design",
    "so happy with the {brand} {thing}, setup was easy",
    "really impressed by the quality of the {brand} {thing}",
    "got the {brand} {thing} for my birthday. Fantastic!",
    "can't wait for {day}, so excited for my {brand} {thing}!",
    "highly recommend the {brand} {thing}, excellent quality",
    "{brand} did a brilliant job with the {thing}, easy and fun to use",
)
_OUTCRY = (
    "the {brand} firmware update bricked my {thing}. Terrible",
    "do not install the {brand} update, it crashes every {number} minutes. Awful",
    "furious with {brand}, locked out of my {thing} since the firmware update 😡",
    "{brand} update wiped my settings and now login fails. I hate this",
    "my {brand} {thing} is bricked and support is useless",
    "worst firmware ever, {brand}. Nothing but crashes",
    "login is broken after the {brand} update, so frustrating",
)
_OPENINGS = ("", "", "", "", "Honestly, ", "OK so ", "Well, ", "FYI ", "Today: ")
_CLOSINGS = ("", "", "", "", "", " #tech", " #gadgets", " @demo_user_1")
_COLOURS = ("blue", "black", "green", "silver", "red", "white")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")


def clear_demo(db: str) -> str:
    """Empties the database of an earlier demo, and gives its name with no password in it."""
    with open_database(db, write=True) as database:
        sources = {source for _, source in read_series(database, Filter())}
        if sources - {SOURCE}:
            raise MonitorError(f"{database.name} holds real posts: give the demo another --db")
        if sources:
            clear(database)
        return database.name


def replay_demo(db: str, progress: Progress) -> None:
    """Unlike other replays, it stores its alerts, for the dashboard to show."""
    settings = replace(load_settings(db=db), watch=WATCHES)
    day = Batch([*invented_day(datetime.now(UTC))], Checkpoint("replay"))
    summary = replay_batches(lambda _: [day], settings, SOURCE, progress, Event())
    with open_database(db, write=True) as database:
        save_alerts(database, summary.alerts)


def invented_day(end: datetime) -> Iterator[Post]:
    """The 24 hours before `end`, oldest first. Only the times depend on `end`."""
    random = Random(7)
    start = end.replace(second=0, microsecond=0) - timedelta(minutes=MINUTES)
    for minute in range(MINUTES):
        drafts = sorted((random.randrange(60), text) for text in _texts(minute, random))
        for place, (second, text) in enumerate(drafts):
            yield Post(
                SOURCE,
                f"{minute}-{place}",
                text,
                start + timedelta(minutes=minute, seconds=second),
                author=f"demo_user_{random.randrange(2, 5000)}",
                lang="en",
            )


def _texts(minute: int, random: Random) -> Iterator[str]:
    cycle = 1 - 0.5 * math.cos(2 * math.pi * (minute - 300) / MINUTES)
    for brand in (ZORBLY, QUILLO):
        for _ in range(_arrivals(brand.posts_a_minute * cycle, random)):
            [wordings] = random.choices((_NEGATIVE, _NEUTRAL, _POSITIVE), brand.shares)
            yield _write(wordings, brand, random)
    if minute in INCIDENT:
        fading = (INCIDENT.stop - minute) / len(INCIDENT)
        for _ in range(_arrivals(12 * fading, random)):
            yield _write(_OUTCRY, ZORBLY, random)


def _arrivals(rate: float, random: Random) -> int:
    return sum(random.random() < rate / 30 for _ in range(30))


def _write(wordings: tuple[str, ...], brand: Brand, random: Random) -> str:
    text = random.choice(_OPENINGS) + random.choice(wordings).format(
        brand=brand.name,
        thing=random.choice(brand.things),
        number=random.randrange(2, 10),
        colour=random.choice(_COLOURS),
        day=random.choice(_DAYS),
    )
    return text[0].upper() + text[1:] + random.choice(_CLOSINGS)
