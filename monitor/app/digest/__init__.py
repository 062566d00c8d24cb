"""One self-contained page that sums up a period."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from monitor.app.digest.chart import draw_chart
from monitor.app.digest.contents import LISTED, RANKED, read_digest, signed
from monitor.app.filters import Names, Time, make_filter
from monitor.config import ThemeSettings, load_settings
from monitor.escaping import for_terminal
from monitor.exporting import save
from monitor.insight.alerts.wording import figures, theme_in_words, title
from monitor.store.database import Database, open_database
from monitor.store.read.queries import Filter

QUOTED = 240  # characters of a post


def digest(
    *,
    keywords: Names = None,
    source: Names = None,
    since: Time = None,
    until: Time = None,
    lang: Names = None,
    reposts: bool = True,
    tz: str = "UTC",
    output: str | Path | None = None,
    db: str | Path | None = None,
    config: str | Path | None = None,
) -> str:
    """The page of `monitor digest`, which is also written to `output` if that is given."""
    settings = load_settings(config, db=db)
    wanted = make_filter(keywords, source, since, until, tz, lang=lang, reposts=reposts)
    with open_database(settings.db) as database:
        page = render_digest(database, wanted, tz, settings.theme)
    if output is not None:
        save([page.encode()], Path(output))
    return page


def render_digest(
    database: Database, wanted: Filter, tz: str = "UTC", own: Sequence[ThemeSettings] = ()
) -> str:
    contents = read_digest(database, wanted, tz, own)
    return _template().render(
        digest=contents, chart=draw_chart(contents), listed=LISTED, ranked=RANKED
    )


@cache
def _template() -> Template:
    pages = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "count": "{:,}".format,
        "percent": "{:.0%}".format,
        "signed": signed,
        "text": lambda text: for_terminal(text[:QUOTED]) + "…" * (len(text) > QUOTED),
    }
    pages.globals |= {"alert_title": title, "figures": figures, "theme_in_words": theme_in_words}
    return pages.get_template("page.html")
