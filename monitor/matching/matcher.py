"""Sifts a batch into what is worth scoring, and accounts for the rest."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress

from ahocorasick_rs import BytesAhoCorasick, MatchKind
from msgspec.structs import replace

from monitor.config import Watch
from monitor.languages import ENGLISH, is_among, language_of
from monitor.matching.folding import FOLDS_TO_ASCII, fold
from monitor.matching.language import tell_languages
from monitor.matching.phrases import Rule
from monitor.records import EVERYTHING, Batch, Outcome, Post, Selection, Skipped


def keywords_of(watches: Sequence[Watch]) -> list[str]:
    return [watch.name for watch in watches] or [EVERYTHING]


class Matcher:
    """With no watches, every post matches, under the keyword `*`."""

    def __init__(self, watches: Sequence[Watch], lang: str) -> None:
        self.keywords = keywords_of(watches)
        self._lang = lang
        self._rules = [Rule(watch) for watch in watches]
        clues = [(clue, number) for number, rule in enumerate(self._rules) for clue in rule.clues]
        # Folding every text is slow. For ASCII clues, only a text with an odd character needs it.
        every_clue = " ".join(clue for clue, _ in clues)
        self._must_fold = not every_clue.isascii()
        odd = [each.encode() for each in FOLDS_TO_ASCII if fold(each) in every_clue]
        self._odd = BytesAhoCorasick(odd, MatchKind.LeftmostFirst)  # the kind that skips ahead
        self._rule_of_clue = [number for _, number in clues]
        self._clues = BytesAhoCorasick([clue.encode() for clue, _ in clues])
        self._events_seen = 0

    def find(self, texts: Sequence[str]) -> Iterator[tuple[int, str, str]]:
        """Each match, in order: the text's index, the keyword, and the text for the model."""
        if not self._rules:
            yield from ((index, EVERYTHING, text) for index, text in enumerate(texts))
            return
        # One pass over the whole batch finds the suspects, however many keywords there are.
        whole, ends = self._searchable(texts)
        hits = self._clues.find_matches_as_indexes(whole.lower(), overlapping=True)
        rule_of, count = self._rule_of_clue, len(self._rules)
        suspects = [bisect(ends, at) * count + rule_of[clue] for clue, at, _ in hits]
        for suspect in dict.fromkeys(sorted(suspects)):
            index, rule = suspect // count, self._rules[suspect % count]
            if (masked := rule.apply(texts[index])) is not None:
                yield index, rule.keyword, masked

    def _searchable(self, texts: Sequence[str]) -> tuple[bytes, list[int]]:
        """The texts joined, folded as far as the clues need but for case, and where each ends."""
        pieces = list(map(str.encode, map(fold, texts) if self._must_fold else texts))
        whole, ends = b"".join(pieces), list(accumulate(map(len, pieces)))
        if not (odd := self._odd.find_matches_as_indexes(whole)):
            return whole, ends
        for index in {bisect(ends, at) for _, at, _ in odd}:
            pieces[index] = fold(texts[index]).encode()
        return b"".join(pieces), list(accumulate(map(len, pieces)))

    def select(self, batch: Batch) -> Selection:
        events, first = batch.events, self._events_seen
        self._events_seen += len(events)
        chosen = Selection([], [], [], [], {}, {}, [], batch.checkpoint)
        for index, keyword, text in self.find([e.text if type(e) is Post else "" for e in events]):
            post = events[index]
            if type(post) is not Post:
                continue
            chosen.places.append(first + index)
            chosen.posts.append(post)
            chosen.keywords.append(keyword)
            chosen.texts.append(text)

        foreign = self._sift_by_language(chosen)
        chosen.characters = sum(map(len, chosen.texts))
        matched = set(chosen.places)
        foreign -= matched
        outcomes: Counter[Outcome] = Counter()
        for index in [n for n, e in enumerate(events) if type(e) is not Post or e.version]:
            event, place = events[index], first + index
            if isinstance(event, Skipped):
                outcomes[event.outcome] += 1
                if event.problem and event.outcome is Outcome.MALFORMED:
                    chosen.problems.append(event.problem)
            elif not isinstance(event, Post):
                chosen.withdrawals[place] = event, Outcome.DELETION
            elif place not in matched:
                why = Outcome.OTHER_LANGUAGE if place in foreign else Outcome.NOT_MATCHED
                chosen.withdrawals[place] = event, why
        outcomes[Outcome.OTHER_LANGUAGE] += len(foreign.difference(chosen.withdrawals))
        accounted = outcomes.total() + len(matched) + len(chosen.withdrawals)
        outcomes[Outcome.NOT_MATCHED] += len(events) - accounted
        chosen.outcomes = dict(+outcomes)
        return chosen

    def _sift_by_language(self, chosen: Selection) -> set[int]:
        """Moves posts in languages that were not asked for to `skipped`, and gives their places."""
        posts = chosen.posts
        languages = tell_languages(chosen.texts, [post.lang for post in posts])
        foreign = [at for at, language in enumerate(languages) if language != ENGLISH]
        for at in foreign:
            if language_of(posts[at].lang) != languages[at]:
                posts[at] = replace(posts[at], lang=languages[at])
        doubted = foreign if is_among(ENGLISH, self._lang) else range(len(posts))
        if not (left := [at for at in doubted if not is_among(languages[at], self._lang)]):
            return set()
        kept = [True] * len(posts)
        for at in left:
            kept[at] = False
        chosen.skipped = [(posts[at], chosen.keywords[at]) for at in left]
        places = {chosen.places[at] for at in left}
        chosen.places, chosen.posts = [*compress(chosen.places, kept)], [*compress(posts, kept)]
        chosen.keywords = [*compress(chosen.keywords, kept)]
        chosen.texts = [*compress(chosen.texts, kept)]
        return places
