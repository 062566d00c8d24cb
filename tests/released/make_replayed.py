"""Has 0.1.0 replay files that are now read better, and keeps its database.

python make_replayed.py PATH/TO/ITS/monitor .../tests/released/0.1.0/replayed.sqlite
"""

import json
import sqlite3
import subprocess
import sys
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory

WORDS = ["I love Acme &amp; co", "Acme was fine I guess, but slow", "Acme is awful<br>truly"]
ITEMS = [
    {"id": f"r{n}", "text": text, "created_at": f"2020-03-25T09:0{n}:00Z" if n else None}
    for n, text in enumerate(WORDS)
]
# Some are dropped as unsure, which keeps no text.
MIXED = ["Acme &amp; co is great<br>truly", "Acme is not bad but not good", "acme lol ok no yes"]
URI = "at://did:plc:a/app.bsky.feed.post/"


def table(name, header, row):
    """Three posts and the first again, all with the file's name so that no two files share one."""
    rows = [
        row.format(n=n, text=f'"{text} ({name})"', time=f"2020-03-25T09:0{n}:00Z")
        for n, text in [*enumerate(WORDS), (0, WORDS[0])]
    ]
    return name, "\n".join([header, *rows, ""])


def reply(name, **more):
    """0.1.0 took it for X's."""
    items = [{"id": f"{name}{n}", "text": text} | more for n, text in enumerate(MIXED)]
    return f"{name}-reply", json.dumps({"data": items, "meta": {"page": 1}})


FILES = dict(
    [
        table("no-id", "created_at,author,text", "{time},user{n},{text}"),
        table("text-only", "text", "{text}"),
        table("own-id", "id,created_at,text", "{n},{time},{text}"),
        table(
            "undated", "id,timestamp_utc,user_screen_name,text,user_name", "{n},{time},a,{text},A"
        ),
        table("handle", "user_name,screen_name,text", "Al,al,{text}"),
        table("title", "id,created_utc,title,body", "a{n},1585126800,On Acme,{text}"),
        table("uri", "uri,author,createdAt,text", URI + "{n},al,{time},{text}"),
        table("link", "url,published,content", "https://a.example/{n},{time},{text}"),
        table("platform", "platform,date,text", "Twitter,{time},{text}"),
        table("numbered", "id,platform,sent,text", "{n},Twitter,{time},{text}"),
        table(
            "status",
            "source,url,date,text",
            "x,https://x.com/a/status/124274000000000000{n},{time},{text}",
        ),
        table("review", "reviewId,userName,content,at", "g{n},al,{text},{time}"),
        ("reply", json.dumps({"data": ITEMS, "meta": {"page": 1}})),
        table("numbered-uri", "id,uri,cid,text", "{n}," + URI + "u{n},c,{text}"),
        reply("undated"),
        reply("dated-otherwise", timestamp=1585126800, user="al"),
        reply("titled", title="On Acme", platform="Reddit"),
        ("lines", "".join(json.dumps({"text": f"{text} (lines)"}) + "\n" for text in WORDS * 2)),
        ("wrapped", json.dumps({"posts": [{"title": "On Acme", "text": text} for text in WORDS]})),
    ]
)

if __name__ == "__main__":
    program, target = sys.argv[1], Path(sys.argv[2]).resolve()
    with TemporaryDirectory() as folder, chdir(folder):
        for name, content in FILES.items():
            Path(name).write_text(content)
        subprocess.run([program, "replay", *FILES, "-k", "acme"], check=True)
        with closing(sqlite3.connect("monitor.db")) as connection:
            connection.execute("vacuum into ?", [str(target)])
