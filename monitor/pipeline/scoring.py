"""Loads the model that the settings name."""

from pathlib import Path

from monitor.config import Settings
from monitor.records import Judge


def load_judge(settings: Settings) -> Judge:
    from monitor.sentiment.ensemble import load_ensemble

    voters = load_ensemble(Path(settings.model).expanduser() if settings.model else None)
    if not (settings.referee or settings.referee_model):
        return voters
    from monitor.sentiment.referee import load_referee

    return load_referee(voters, settings.referee_model or None)
