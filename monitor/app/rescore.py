"""Gives stored posts the verdicts of the configured model."""

from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from threading import Event

from monitor.app.scoring import load_judge
from monitor.config import Settings, Watch, load_settings
from monitor.errors import UsageError
from monitor.languages import is_among
from monitor.matching.phrases import Rule
from monitor.pipeline.overlap import in_thread
from monitor.records import EVERYTHING, Judge, Verdicts, models_of
from monitor.store.database import Database, open_database
from monitor.store.read.queries import Filter, read_keywords
from monitor.store.read.watches import read_watches
from monitor.store.write import rescoring
from monitor.store.write.pages import Page

Progress = Callable[[int, float], None]  # the posts rescored, and the share of the work done


def rescore(
    keywords: str | Iterable[str] | None = None,
    *,
    lang: str | None = None,
    model: str | Path | None = None,
    referee: bool | None = None,
    referee_model: str | Path | None = None,
    db: str | Path | None = None,
    config: str | Path | None = None,
    stop: Event | None = None,
    progress: Progress = lambda *_: None,
) -> dict[str, str | int]:
    """`monitor rescore`. Stopped or killed, it goes on where it was when it is called again.

    Returns the `model`, the results `rescored`, and how many posts keep another model's verdict:
    as they are in an `other_language` than `lang`, or else `left`, for want of a text.
    """
    scoring = {"model": model, "referee": referee, "referee_model": referee_model}
    settings = load_settings(config, None, lang=lang, db=db, **scoring)
    asked = Filter(keywords=[keywords] if isinstance(keywords, str) else [*(keywords or ())])
    patience = settings.lock_timeout.total_seconds()
    # Opened first for reading, which refuses to create one.
    with open_database(settings.db), open_database(settings.db, True, patience, stop) as database:
        names = read_keywords(database, asked)
        if missing := {*map(str.casefold, asked.keywords)} - {*map(str.casefold, names)}:
            raise UsageError(f"{database.name} has no posts for the keyword {min(missing)!r}")
        judge = load_judge(settings)
        models, rescored = models_of(judge), 0
        outdated = partial(rescoring.count_outdated, database, names, models)
        languages = [each for each in outdated() if is_among(each, settings.lang)]
        pages = rescoring.outdated_pages(database, names, languages, models)
        score = partial(_score, judge, _rules(database, settings, names))
        with closing(in_thread(map(score, pages))) as scored:
            for page, verdicts in scored:
                rescored += rescoring.save(database, page, verdicts)
                progress(rescored, page.done)
                if stop and stop.is_set():
                    break
        others = outdated()
    left = sum(others.pop(language, 0) for language in languages)
    counts = {"rescored": rescored, "left": left, "other_language": sum(others.values())}
    return {"model": judge.name, **counts}


def _rules(database: Database, settings: Settings, names: list[str]) -> dict[str, Rule]:
    """What hides each keyword from the model: its definition in force, or else the settings'."""
    watches = {watch.name.casefold(): watch for watch in settings.watch}
    for keyword, history in read_watches(database).items():
        watches[keyword.casefold()] = history[-1].watch or Watch(keyword)
    return {n: Rule(watches.get(n.casefold()) or Watch(n)) for n in names if n != EVERYTHING}


def _score(judge: Judge, rules: dict[str, Rule], page: Page) -> tuple[Page, Verdicts]:
    texts = [
        (keyword in rules and rules[keyword].apply(text)) or text
        for keyword, text in zip(page.keywords, page.texts, strict=True)
    ]
    return page, judge.judge(texts, page.languages)
