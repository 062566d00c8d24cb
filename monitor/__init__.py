"""A sentiment monitor for social feeds.

The public names load on first use, so that a command which scores nothing starts quickly.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from monitor.app.audit import audit as audit
    from monitor.app.authors import authors as authors
    from monitor.app.backup import backup as backup
    from monitor.app.classify import classify as classify
    from monitor.app.compare import compare as compare
    from monitor.app.digest import digest as digest
    from monitor.app.label import label as label
    from monitor.app.prune import prune as prune
    from monitor.app.query import query as query
    from monitor.app.replay import replay as replay
    from monitor.app.report import report as report
    from monitor.app.rescore import rescore as rescore
    from monitor.app.run import run as run
    from monitor.app.themes import themes as themes
    from monitor.errors import MonitorError as MonitorError
    from monitor.sentiment.text.features import find_features as find_features
    from monitor.sentiment.vote.classifier import VoteClassifier as VoteClassifier
    from monitor.sentiment.vote.classifier import load_model as load_model
    from monitor.sentiment.vote.classifier import save_model as save_model

_HOMES = {
    "query": "app.query",
    "themes": "app.themes",
    "authors": "app.authors",
    "digest": "app.digest",
    "replay": "app.replay",
    "report": "app.report",
    "audit": "app.audit",
    "label": "app.label",
    "compare": "app.compare",
    "run": "app.run",
    "classify": "app.classify",
    "rescore": "app.rescore",
    "prune": "app.prune",
    "backup": "app.backup",
    "MonitorError": "errors",
    "find_features": "sentiment.text.features",
    "VoteClassifier": "sentiment.vote.classifier",
    "load_model": "sentiment.vote.classifier",
    "save_model": "sentiment.vote.classifier",
}
__all__ = list(_HOMES)

logging.getLogger(__name__).addHandler(logging.NullHandler())  # a library prints nothing


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'monitor' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"monitor.{_HOMES[name]}"), name)
    return globals()[name]
