"""What counts as a link. People also leave out the space after a full stop: `awful.Rude/slow`."""

import re

BARE_ENDINGS = ("com", "org", "net")  # these make a link with no path
# With a path, so do these and any two letters.
ENDINGS = (
    *BARE_ENDINGS, "app", "art", "biz", "blog", "blue", "cloud", "club", "dev", "edu", "example",
    "gle", "gov", "info", "int", "link", "media", "mil", "news", "online", "page", "site",
    "social", "space", "store", "tech", "town", "wiki", "world", "xyz", "zone",
)  # fmt: skip

LINK = re.compile(
    r"(?:https?://|\bwww\.)\S+|(?<![\w.@-])(?:[\w-]++\.)+"
    rf"(?:(?:[a-z][a-z]|{'|'.join(ENDINGS)})/\S*|(?:{'|'.join(BARE_ENDINGS)})\b(?!\.\w))"
)
