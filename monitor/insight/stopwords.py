"""English words too common to explain anything."""

_LIST = """
about after again all also always am amp an and another any anyone are aren't around as at away
back be because been before being both but by can can't cannot cant come could couldn't did didn't
do does doesn't doing don't done dont down each else even ever every for from get gets getting go
goes going gonna got had has hasn't have haven't having he he'd he'll her here hers him his how
i'd i'll i'm i've if im in into is isn't it it'll its just know let like made make makes many may
me might more most much must my myself no nor not now of off oh ok on once one only onto or other
our ours out over own really rt said same say says see she should shouldn't since so some still
such than that the their them then there these they they'll they're they've thing things think
this those though through to too under until up url us user very via want was wasn't way we we'll
we're we've well were weren't what when where which while who whom whose why will with won't
would wouldn't yes yet you you'd you'll you're you've your yours
"""
STOPWORDS = frozenset(_LIST.split())
