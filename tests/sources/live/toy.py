"""A whole source in one file: it reads numbered lines from a text file as the file grows."""

from pathlib import Path

from monitor.conditions import State
from monitor.config import Section
from monitor.records import Post
from monitor.sources.live import Source


class ToySettings(Section, frozen=True):
    path: str = "toy.txt"


class Toy(Source[ToySettings]):
    section = ToySettings
    token_variable = "TOY_TOKEN"

    def follow(self):
        link = self.link
        link.report(State.LIVE)
        while not link.closed.wait(0.01):
            lines = Path(self.settings.path).read_text().splitlines()
            start = min(int(link.cursor(keyword, "line") or 0) for keyword in link.keywords)
            now = link.clock.now()
            link.put([Post("toy", str(n), lines[n], now) for n in range(start, len(lines))], now)
            for keyword in link.keywords:
                link.save_cursor(keyword, "line", str(len(lines)))
