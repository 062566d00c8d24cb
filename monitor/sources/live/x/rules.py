"""Turns watches into X's rules, and keeps the server's rules in step with them."""

import logging
import re
from typing import Any

from monitor.config import Watch
from monitor.errors import UsageError
from monitor.matching import split_star
from monitor.sources.live import Incurable
from monitor.sources.live.x.api import Api

log = logging.getLogger(__name__)

LONGEST_RULE = 512  # characters; the limit of a search, which uses the same rules
CODES = {"he": ["iw"], "id": ["in"], "zh": ["zh-CN", "zh-TW"]}  # where X has its own

Rules = dict[str, list[str]]  # by keyword


class RuleRefused(Incurable):
    """It stops the source only where there are no earlier rules to go back to."""


def filter_for(lang: str, rule_filter: str) -> str:
    """Asks only for the languages that will be scored, unless the filter chooses its own."""
    if lang == "any" or re.search(r"(?<![-\w])lang:", rule_filter):
        return rule_filter
    codes = [code for own in lang.split(",") for code in CODES.get(own, [own])]
    return f"{_either([f'lang:{code}' for code in codes])} {rule_filter}".strip()


def build_rules(watch: Watch, rule_filter: str) -> list[str]:
    """X has no wildcard. Apart from that, together they admit at least what the watch matches."""
    # X reads punctuation as a space, so excluding "c++" there would also exclude "c".
    exact = [phrase for phrase in watch.none if re.fullmatch(r"[#@$]?\w+( \w+)*", phrase)]
    rest = [*map(_term, watch.all), *(f"-{_term(phrase)}" for phrase in exact), rule_filter]

    def value(terms: list[str]) -> str:
        return " ".join(filter(None, [_either(terms), *rest]))

    groups: list[list[str]] = [[]]
    for term in dict.fromkeys(map(_term, watch.any)):
        if groups[-1] and len(value([*groups[-1], term])) > LONGEST_RULE:
            groups.append([])
        groups[-1].append(term)
    values = list(map(value, groups))
    if max(map(len, values)) > LONGEST_RULE:
        raise UsageError(
            f"the watch {watch.name!r} needs an X rule of over {LONGEST_RULE} characters: "
            "shorten its phrases, or its lists `all` and `none`"
        )
    return values


def _either(terms: list[str]) -> str:
    return f"({' OR '.join(terms)})" if len(terms) > 1 else "".join(terms)


def _term(phrase: str) -> str:
    """Quoted, so that nothing in it is syntax. An entity is bare, or it would match as a word."""
    phrase = " ".join(re.sub(r'["\\]', " ", split_star(phrase.strip())[0]).split())
    return phrase if re.fullmatch(r"[#@]\w+|\$[A-Za-z]{1,6}", phrase) else f'"{phrase}"'


def sync_rules(api: Api, rules: Rules, owner: str, may_delete: bool) -> set[str]:
    """Returns the ids of the wanted rules. Only those whose tag starts with `owner` can go."""
    wanted = {value: f"{owner}{keyword}"[:255] for keyword in rules for value in rules[keyword]}
    held = list(api.list_rules())
    others = [rule for rule in held if rule.value not in wanted]
    stale = [rule.id for rule in others if may_delete and (rule.tag or "").startswith(owner)]
    if stale:
        api.delete_rules(stale)
    if len(others) > len(stale):
        log.warning(
            "x: this app has %d other rule(s). Their posts are not stored, but are also billed",
            len(others) - len(stale),
        )
    ids = {rule.value: rule.id for rule in held if rule.value in wanted}
    if not (missing := {value: tag for value, tag in wanted.items() if value not in ids}):
        return set(ids.values())
    reply = api.add_rules(missing)
    added = {*(rule.id for rule in reply.data), *map(_duplicate_of, reply.errors)}
    if len(added) < len(missing):  # or their posts would pass for another program's
        added |= {rule.id for rule in api.list_rules() if rule.value in missing}
    return {*ids.values(), *added}


def _duplicate_of(error: dict[str, Any]) -> str:
    """A refusal comes inside a successful reply. Only that of a rule already there is harmless."""
    kind = str(error.get("type")).rpartition("/")[2]
    if kind == "duplicate-rules" and "id" in error:
        return str(error["id"])
    why = error.get("details") or error.get("detail") or error.get("title")
    cure = "delete other rules" if kind == "rule-cap" else "change the keyword or x.rule_filter"
    rule = f"the rule {error['value']}" if "value" in error else "a rule"
    raise RuleRefused(f"X refused {rule} ({why!s:.200}): {cure}")
