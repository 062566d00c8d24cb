import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.recipes.corpus import invented
from monitor.config import Watch, load_settings
from monitor.errors import UsageError
from monitor.languages import language_of
from monitor.matching import Matcher, tell_languages
from monitor.records import Batch, Checkpoint, Outcome
from tests.support import post

UNTAGGED = {
    "odio este servicio, es una mierda": "es",
    "o celular esquentou demais e desligou sozinho": "pt",
    "franchement je ne comprends rien à leur facture": "fr",
    "Warum dauert das eigentlich immer so lange?": "de",
    "il corriere non si è fatto vedere nemmeno oggi": "it",
    "mijn pakketje is alweer niet bezorgd, waardeloos": "nl",
    "znowu nie działa mi aplikacja, mam dość": "pl",
    "kargom hala gelmedi, çok kötü bir hizmet": "tr",
    "paketnya belum sampai juga sampai sekarang": "id",
    "@AcmeSupport #help sigo sin poder pagar con la tarjeta https://example.com/a/help-page": "es",
    "Acme Switchの新製品がほしい https://example.com/a/long/link @somebody": "ja",
    "Acme 배송 언제 와요": "ko",
    "这个手机很好用": "zh",
    "เน็ตช้ามาก": "th",
    "acme это очень плохо": "ru",
    "acme знову не працює, дуже прикро": "uk",
    "الخدمة بطيئة جدا": "ar",
    "ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ": "other",
    "acme is good ¯\\_(ツ)_/¯": "en",
    "acme 𝐠𝐨𝐨𝐝 😂": "en",
    "acme says 你好 to all of us": "en",
    "Carlos Alcaraz wins in Los Angeles": "en",
    "had tacos al pastor and a piña colada with José": "en",
    "@jose_garcia @el_pais_es #FelizLunes nice one https://example.es/la-noticia-del-dia": "en",
    "gracias": "en",
    "la la la la la la la": "en",
    "lol ok": "en",
    "😂😂😂😂 100!!": "en",
    "": "en",
}


def test_a_post_that_declares_no_language_is_told_by_its_text():
    assert dict(zip(UNTAGGED, tell_languages(list(UNTAGGED)), strict=True)) == UNTAGGED


def test_under_one_english_post_in_200_is_lost():
    languages = tell_languages([row.masked for row in invented()])
    assert languages.count("en") > 0.995 * len(languages) > 1000


@pytest.mark.parametrize(
    ("tag", "text", "language"),
    [
        ("de", "acme", "de"),
        ("und", "odio este servicio", "es"),
        ("en-GB", "odio este café y este servicio", "en"),
        ("en", "acme 最高です", "ja"),
        ("zh", "acme 最高です", "zh"),
    ],
)
def test_only_another_script_overrules_a_tag_and_only_that_of_english(tag, text, language):
    assert tell_languages(["first", text], ["fr", tag]) == ["fr", language]


def test_tags_are_read_however_they_are_spelt():
    tags = "pt-BR", "PT_br", "por", " Portuguese ", "Português (Brasil)", "pt,en"
    assert set(map(language_of, tags)) == {"pt"}
    assert list(map(language_of, [None, "", "N/A", "qme", "in", "nb"])) == [*["en"] * 4, "id", "no"]


@given(st.lists(st.sampled_from(list(UNTAGGED)) | st.text(max_size=12), max_size=6))
def test_a_language_does_not_depend_on_the_batch(texts):
    assert tell_languages(texts) == [tell_languages([text])[0] for text in texts]


@pytest.mark.parametrize(
    ("lang", "kept"),
    [
        ("en", ["en"]),
        ("es,pt", ["es", "pt"]),
        ("en,ja", ["en", "ja"]),
        ("any", ["en", "es", "pt", "ja"]),
    ],
)
def test_posts_in_languages_not_asked_for_are_skipped_and_counted(lang, kept):
    posts = [
        post(1, "acme is good"),
        post(2, "odio el servicio de acme, es una mierda"),
        post(3, "acme", lang="pt-BR"),
        post(4, "acmeの新製品", lang="en"),
        post(5, "este no nombra a nadie"),
    ]
    chosen = Matcher([Watch("acme")], lang).select(Batch(posts, Checkpoint("replay")))
    assert chosen.languages == kept
    assert len(chosen.places) == len(chosen.keywords) == len(chosen.texts) == len(kept)
    skipped = [language_of(each.lang) for each, _ in chosen.skipped]
    assert sorted(skipped + kept) == ["en", "es", "ja", "pt"]
    assert chosen.outcomes.get(Outcome.OTHER_LANGUAGE, 0) == len(skipped)
    assert chosen.outcomes[Outcome.NOT_MATCHED] == 1


def test_the_keyword_says_nothing_of_the_language():
    posts = [post(1, "love Banco de la Nación"), post(2, "任天堂 rocks")]
    matcher = Matcher([Watch("Banco de la Nación"), Watch("任天堂")], "en")
    assert matcher.select(Batch(posts, Checkpoint("replay"))).posts == posts


@pytest.mark.parametrize("typed", ["es,pt", "PT, es", "pt-BR Spanish", ["pt", "es", "es"]])
def test_a_choice_of_languages_has_one_spelling(typed):
    assert load_settings(lang=typed).lang == "es,pt"


@pytest.mark.parametrize("typed", ["", "sp", "es,klingon", "und"])
def test_a_mistyped_language_is_refused(typed):
    with pytest.raises(UsageError, match="not a language"):
        load_settings(lang=typed)
