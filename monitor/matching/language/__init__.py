"""Tells each post's language: by its tag, its script or its spelling. In doubt, it is English."""

from collections.abc import Sequence

from monitor.languages import ENGLISH, declared_language
from monitor.matching.language.naming import by_script, by_words, latin_words, prose_of

CHARACTERS_READ = 600
# Log odds against English, chosen on development sets. Handles, tags and links blur the first look,
# so it asks for little. The second reads the words alone, and asks for FOREIGN over their number.
SUSPECT, FOREIGN = -2.0, 6.0
WORDS_WEIGHT = 0.2  # what each bit of the common words' evidence adds to them
FEWEST_WORDS = 2  # one alone is as likely a name


def tell_languages(texts: Sequence[str], tags: Sequence[str | None] = ()) -> list[str]:
    """A code for each text. `tags` are what the posts declare, if anything."""
    # NumPy starts threads as it loads, and a replay forks only while it has none.
    from monitor.matching.language.spelling import odds_against_english

    declared: Sequence[str | None] = [None] * len(texts)
    languages, doubted = [ENGLISH] * len(texts), list(range(len(texts)))
    if any(tags):
        declared = list(map(declared_language, tags))
        languages = [tag or ENGLISH for tag in declared]
        # Apps declare English by default, so another script overrules that tag.
        doubted = [
            at
            for at, tag in enumerate(declared)
            if not tag or (tag == ENGLISH and not texts[at].isascii())
        ]
    in_latin: dict[int, list[str]] = {}
    first_look = odds_against_english([texts[at] for at in doubted])
    for at in map(doubted.__getitem__, (first_look > SUSPECT).nonzero()[0]):
        prose = prose_of(texts[at][:CHARACTERS_READ])
        if language := by_script(prose):
            languages[at] = language
        elif not declared[at] and len(words := latin_words(prose)) >= FEWEST_WORDS:
            in_latin[at] = words
    second_look = odds_against_english([" ".join(words) for words in in_latin.values()])
    for (at, words), odds in zip(in_latin.items(), second_look, strict=True):
        language, lead = by_words(words)
        if odds + WORDS_WEIGHT * lead > FOREIGN / len(words):
            languages[at] = language
    return languages
