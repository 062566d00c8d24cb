"""Languages by their ISO 639-1 codes, however a post or a user spells them."""

import re
from functools import lru_cache

from monitor.errors import UsageError

ENGLISH, ANY = "en", "any"

_CODES = """
aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv
dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie
ig ii ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv
mg mh mi mk ml mn mr ms mt my na nd ne ng nl no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro
ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt tw
ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu ast ceb chr ckb haw kab sco tok yue
"""
# A code, then what exports write for it. `in` and `iw` are withdrawn codes that X still sends.
_SPELLINGS = """
ar ara arabic, bg bul bulgarian, bn ben bengali, ca cat catalan català, cs ces cze czech,
da dan danish dansk, de deu ger german deutsch, el ell gre greek, en eng english,
es spa spanish español, fa fas per persian farsi, fi fin finnish suomi, fr fra fre french français,
he heb iw hebrew, hi hin hindi, hr hrv croatian, hu hun hungarian magyar, id ind in indonesian,
it ita italian italiano, ja jpn jp japanese 日本語, ko kor korean 한국어, ms msa may malay,
nl nld dut dutch nederlands, no nor nb nn norwegian norsk, pl pol polish polski,
pt por portuguese português, ro ron rum romanian, ru rus russian русский, sv swe swedish svenska,
sw swa swahili, ta tam tamil, th tha thai, tl tgl fil tagalog filipino, tr tur turkish türkçe,
uk ukr ukrainian, ur urd urdu, vi vie vietnamese, zh zho chi chinese 中文
"""
_CODE_OF = {code: code for code in _CODES.split()} | {
    name: names[0] for names in map(str.split, _SPELLINGS.split(",")) for name in names
}
# Tags that name no language; the q-codes are X's for posts of only tags, handles or media.
_UNKNOWN = {"", "und", "zxx", "mul", "art", "qam", "qct", "qht", "qme", "qst"}
_UNKNOWN |= {"unknown", "undefined", "none", "null", "nan", "n/a", "-"}
_LONGEST = 32  # characters of a tag that is not known


@lru_cache(maxsize=1024)
def declared_language(tag: str | None) -> str | None:
    """`pt` for `pt-BR`, `por` or `Portuguese`, and None for a tag that names no language."""
    tag = (tag or "").strip().lower()
    first = re.split(r"[-_\s,;|(]", tag, maxsplit=1)[0][:_LONGEST]
    return None if tag in _UNKNOWN or first in _UNKNOWN else _CODE_OF.get(first, first)


@lru_cache(maxsize=1024)
def language_of(tag: str | None) -> str:
    """The language that a post with this tag counts under."""
    return declared_language(tag) or ENGLISH


def parse_languages(typed: str) -> str:
    """A choice of languages in its one spelling: `any`, or sorted codes such as `en,es,pt`."""
    names = typed.lower().replace(",", " ").split()
    if ANY in names:
        return ANY
    codes = {declared_language(name) or name for name in names}
    if not codes or codes - _CODE_OF.keys():
        wrong = min(codes - _CODE_OF.keys(), default="")
        raise UsageError(f"{wrong!r} is not a language: give codes such as en,es,ja, or any")
    return ",".join(sorted(codes))


def is_among(language: str, choice: str) -> bool:
    """`choice` is as `parse_languages` gives it."""
    return choice == ANY or language in choice.split(",")
