"""Words for groups of people. Posts about a group are often hostile, but its name is no mood."""

_WITH_PLURALS = """
    gay lesbian bisexual queer homosexual heterosexual asexual pansexual transgender transsexual
    muslim moslem jew christian catholic protestant evangelical mormon hindu sikh buddhist atheist
    pagan sunni shia shiite rabbi imam black white asian african arab latino latina hispanic
    caucasian native aboriginal european american mexican canadian brazilian cuban haitian jamaican
    colombian venezuelan indian pakistani bangladeshi afghan iranian iraqi syrian israeli
    palestinian saudi egyptian libyan yemeni somali nigerian kenyan ethiopian russian ukrainian
    german italian greek romanian albanian korean filipino australian kurd turk brit immigrant
    migrant refugee foreigner feminist female male girl boy teenager pensioner millennial boomer
    democrat republican liberal conservative socialist vegan vegetarian amputee
"""
_SINGULARS = """
    trans bi cis cisgender nonbinary intersex lgbt lgbtq lgbtqia islam islamic jewish judaism
    christianity hinduism buddhism arabic latinx indigenous biracial chinese japanese vietnamese
    thai french irish british english scottish welsh spanish polish dutch swedish turkish kurdish
    lebanese roma gypsy woman man elderly autistic dyslexic neurodivergent wheelchair
"""
PLURALS = frozenset({f"{word}s" for word in _WITH_PLURALS.split()} | {"women", "men", "gypsies"})
SINGULARS = frozenset((_WITH_PLURALS + _SINGULARS).split())
# These have an everyday sense as well, which only a model that reads context can tell apart.
TWO_SENSES = frozenset({"blind", "deaf", "disabled", "straight", "brown"})
GROUPS = SINGULARS | PLURALS | TWO_SENSES
