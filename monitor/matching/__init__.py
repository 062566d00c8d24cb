"""Decides which posts count for which keyword, the same way for every source."""

from monitor.matching.matcher import Matcher, keywords_of

__all__ = ["Matcher", "keywords_of"]
