"""What counts as a link. People also leave out the space after a full stop: `awful.Rude/slow`."""

import re

from monitor.matching.folding import UNSPACED

BARE_ENDINGS = ("com", "org", "net")  # these make a link with no path
# With a path, so do these and any two letters.
ENDINGS = (
    *BARE_ENDINGS, "app", "art", "biz", "blog", "blue", "cloud", "club", "dev", "edu", "example",
    "gle", "gov", "info", "int", "link", "media", "mil", "news", "online", "page", "site",
    "social", "space", "store", "tech", "town", "wiki", "world", "xyz", "zone",
)  # fmt: skip

# Where words need no spaces, a link ends at the first of them, unless that starts a part of it.
REST_OF_LINK = rf"(?:[^\s/={UNSPACED}]++|[/=][{UNSPACED}]*+)"
LETTER = rf"[^\W{UNSPACED}]"
LINK = re.compile(
    rf"(?:https?://|(?<!{LETTER})www\.){REST_OF_LINK}++"
    rf"|(?<!{LETTER}|[.@-])(?:(?:{LETTER}|-)++\.)+"
    rf"(?:(?:[a-z][a-z]|{'|'.join(ENDINGS)})(?=/){REST_OF_LINK}++"
    rf"|(?:{'|'.join(BARE_ENDINGS)})(?!\.?{LETTER}))"
)
SIGN_OF_LINK = re.compile(r"/|\.\w")  # far quicker to look for
