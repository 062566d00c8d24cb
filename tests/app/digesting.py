"""Two days on which a digest has something of everything to tell."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from monitor.records import Gap
from monitor.store.state.alerts import Alert, save_alerts
from tests.support import feed, post

BAD_DAY = datetime(2020, 1, 2, 8, tzinfo=UTC)
HOSTILE = "<script>alert(1)</script><img src=//evil.example>{{ 7 * 7 }}"


def two_days(db):
    calm = ["acme is good, the seats", "acme is good", "acme is good", "acme bad refund"]
    bad = ["acme bad, my luggage", "acme bad luggage", "acme bad refund", "acme seats"]
    posts = []
    for n in range(400):
        time = BAD_DAY + (n - 200) * timedelta(days=1) / 200
        posts.append(post(n, (calm if n < 200 else bad)[n % 4], created_at=time))
        posts += [post(1000 + n, "zeta is good", created_at=time)] * (n % 4 == 0)
    loud = {"author": "did:plc:a", "handle": "loud.example", "url": 'https://b.example/"><b>'}
    posts[250] = replace(posts[250], text=f"{posts[250].text} {HOSTILE}", likes=900, **loud)
    posts[255] = replace(
        posts[255], text=f"{posts[255].text} shy", likes=999, author="shy", hidden=True
    )
    hour = timedelta(hours=1)
    gap = Gap("x", BAD_DAY + 5 * hour, BAD_DAY + 6 * hour, "the line went dead")
    feed(db, posts, ["acme", "zeta"], gaps=[gap])
    times = BAD_DAY, BAD_DAY + hour, BAD_DAY + 2 * hour
    save_alerts(db, [Alert("acme", "x", "swing", *times, 8, 8.0, 0.75, 0.25)])
