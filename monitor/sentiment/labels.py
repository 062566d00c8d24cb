"""The ways that people write the three labels."""

IRRELEVANT = "irrelevant"  # the post is not about the keyword
_SPELLINGS = (
    ("negative", "neg", "bearish"),
    ("neutral", "neu", "neut"),
    ("positive", "pos", "bullish"),
)
_PLACES = {spelling: place for place, names in enumerate(_SPELLINGS) for spelling in names}


def parse_label(label: object) -> int | None:
    """Its index in LABELS, or None if it names none of them."""
    return _PLACES.get(str(label).strip().removesuffix(".").casefold())
