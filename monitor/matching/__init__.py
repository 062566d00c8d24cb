"""Decides which posts count for which keyword, the same way for every source."""

from monitor.matching.language import tell_languages
from monitor.matching.matcher import Matcher, keywords_of
from monitor.matching.phrases import split_star

__all__ = ["Matcher", "keywords_of", "split_star", "tell_languages"]
