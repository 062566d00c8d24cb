"""An invented day of posts about two made-up brands, one of which has a bad hour."""

import math
import re
import tomllib
from collections.abc import Iterator
from datetime import datetime, timedelta
from importlib.resources import files
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from monitor.records import LABELS, Post

SOURCE = "demo"
MINUTES = 24 * 60
INCIDENT = range(MINUTES - 200, MINUTES - 130)  # minutes into the day
AUTHORS = 5000


class Brand(NamedTuple):
    name: str
    posts_a_minute: float
    shares: tuple[float, ...]  # negative, neutral, positive
    troubles: tuple[float, ...]  # the weight of each negative subject in `wordings.toml`
    things: str


ZORBLY = Brand(
    "Zorbly",
    2.2,
    (0.14, 0.38, 0.48),
    (5, 2, 2, 1, 3, 1),
    "headphones speaker watch keyboard camera charger tablet soundbar radio projector turntable",
)
QUILLO = Brand(
    "Quillo",
    1.2,
    (0.26, 0.42, 0.32),
    (1, 5, 6, 3, 1, 2),
    "earbuds reader stylus laptop doorbell microphone monitor phone amplifier webcam",
)

_WORDINGS = tomllib.loads(files(__package__).joinpath("wordings.toml").read_text("utf-8"))
_AROUND = _WORDINGS["around"]
_COLOURS = ("blue", "black", "green", "silver", "red", "white")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")


def invented_day(end: datetime) -> Iterator[Post]:
    """The 24 hours before `end`, oldest first. Only the times depend on `end`."""
    random = Random(7)
    start = end.replace(second=0, microsecond=0) - timedelta(minutes=MINUTES)
    for minute in range(MINUTES):
        posts = list(_posts(minute, random))
        seconds = sorted(random.randrange(60) for _ in posts)
        for place, (second, post) in enumerate(zip(seconds, posts, strict=True)):
            time = start + timedelta(minutes=minute, seconds=second)
            yield replace(post, post_id=f"{minute}-{place}", created_at=time)


def _posts(minute: int, random: Random) -> Iterator[Post]:
    cycle = 1 - 0.35 * math.cos(2 * math.pi * (minute - 300) / MINUTES)
    for brand in (ZORBLY, QUILLO):
        for _ in range(_arrivals(brand.posts_a_minute * cycle, random)):
            [mood] = random.choices(LABELS, brand.shares)
            weights = brand.troubles if mood == "negative" else None
            [wordings] = random.choices([*_WORDINGS[mood].values()], weights)
            yield (post := _post(_dressed(wordings, brand, random), random))
            if post.reposts and post.reposts > 20:
                yield replace(_post(post.text, random), repost=True, likes=0, reposts=0)
    if minute in INCIDENT:
        fading = (INCIDENT.stop - minute) / len(INCIDENT)
        for _ in range(_arrivals(12 * fading, random)):
            yield _post(_dressed(_WORDINGS["incident"]["firmware"], ZORBLY, random), random, 4)
    if minute % 20 == 0:
        spam = _write(_AROUND["spam"], QUILLO._replace(things="laptop"), random)
        yield Post(SOURCE, "", spam, author="demo_prize_bot", lang="en", followers=3)
    if minute % 45 == 0:
        lang, _, text = _write(_AROUND["foreign"], ZORBLY, random).partition(": ")
        yield replace(_post(text, random), lang=lang)


def _arrivals(rate: float, random: Random) -> int:
    return sum(random.random() < rate / 30 for _ in range(30))


def _post(text: str, random: Random, heat: float = 1) -> Post:
    """Authors with low numbers post more often and have more followers."""
    author = 2 + int(AUTHORS * random.random() ** 1.4)
    followers = 90_000 // author + author % 13
    likes = int(heat * followers**0.6 * random.lognormvariate(-2, 1.2))
    return Post(
        SOURCE,
        "",
        text,
        author=f"demo_user_{author}",
        lang="en",
        likes=likes,
        reposts=int(likes * random.random() / 3),
        followers=followers,
        reply=random.random() < 0.2,
        hidden=author % 50 == 49,
    )


def _dressed(wordings: list[str], brand: Brand, random: Random) -> str:
    parts = (_AROUND["openings"], 0.25), (wordings, 1), (_AROUND["closings"], 0.1)
    text = "".join(_write(part, brand, random) for part, odds in parts if random.random() < odds)
    return text[0].upper() + text[1:]


def _write(wordings: list[str], brand: Brand, random: Random) -> str:
    picked = re.sub(r"\[(.*?)]", lambda m: random.choice(m[1].split("|")), random.choice(wordings))
    return picked.format(
        brand=brand.name,
        thing=random.choice(brand.things.split()),
        number=random.randrange(2, 10),
        colour=random.choice(_COLOURS),
        day=random.choice(_DAYS),
    )
