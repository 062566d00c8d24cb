"""Loads the model that the settings name."""

from pathlib import Path

from monitor.config import Settings
from monitor.languages import is_among
from monitor.records import Judge
from monitor.sentiment.vote.ensemble import Ensemble, load_ensemble


def load_judge(settings: Settings) -> Judge:
    return add_referee(load_voters(settings), settings)


def load_voters(settings: Settings) -> Ensemble:
    return load_ensemble(Path(settings.model).expanduser() if settings.model else None)


def add_referee(voters: Judge, settings: Settings) -> Judge:
    """The English referee if it is asked for, and the polyglot if a language needs it."""
    judge = voters
    if settings.referee or settings.referee_model:
        from monitor.sentiment.referee.judge import load_referee

        judge = load_referee(voters, settings.referee_model or None)
    if not all(is_among(language, settings.model_lang) for language in settings.lang.split(",")):
        from monitor.sentiment.referee.polyglot import load_polyglot

        judge = load_polyglot(judge, settings.model_lang)
    return judge
