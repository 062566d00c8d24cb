"""A sentiment monitor for social feeds.

The public names load on first use, so that a command which scores nothing starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from monitor.sentiment.classifier import VoteClassifier, load_model, save_model
    from monitor.sentiment.features import find_features

__all__ = ["VoteClassifier", "find_features", "load_model", "save_model"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'monitor' has no attribute {name!r}")
    module = "features" if name == "find_features" else "classifier"
    globals()[name] = getattr(import_module(f"monitor.sentiment.{module}"), name)
    return globals()[name]
