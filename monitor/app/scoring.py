"""Loads the model that the settings name."""

from pathlib import Path

from monitor.config import Settings
from monitor.records import Judge
from monitor.sentiment.vote.ensemble import Ensemble, load_ensemble


def load_judge(settings: Settings) -> Judge:
    return add_referee(load_voters(settings), settings)


def load_voters(settings: Settings) -> Ensemble:
    return load_ensemble(Path(settings.model).expanduser() if settings.model else None)


def add_referee(voters: Judge, settings: Settings) -> Judge:
    if not (settings.referee or settings.referee_model):
        return voters
    from monitor.sentiment.referee.judge import load_referee

    return load_referee(voters, settings.referee_model or None)
