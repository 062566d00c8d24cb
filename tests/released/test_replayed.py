import shutil
from collections import Counter
from pathlib import Path

from sqlalchemy import func, select

from monitor import replay
from monitor.store.database import open_database
from monitor.store.schema import results, unsure
from tests.released.make_replayed import FILES


def posts_by_keyword():
    with open_database("monitor.db") as db:
        counts = [
            select(t.c.keyword, func.count()).group_by(t.c.keyword) for t in (results, unsure)
        ]
        return sum((Counter(dict(map(tuple, db.read(each)))) for each in counts), Counter())


def test_files_that_the_first_release_replayed_are_not_doubled():
    shutil.copyfile(Path(__file__).with_name("0.1.0") / "replayed.sqlite", "monitor.db")
    before = posts_by_keyword()
    for folder in ("same", "sorted"):
        Path(folder).mkdir()
        for name, content in FILES.items():
            header, *rows = content.splitlines(keepends=True)
            Path(folder, name).write_text(
                "".join([header, *rows[:: 1 if folder == "same" else -1]])
            )
            summary = replay(Path(folder, name), "acme")
            assert summary["duplicate"] == summary["read"] > 2, name
    assert posts_by_keyword() == before


def test_another_post_with_a_misfiled_ones_id_is_not_taken_for_it():
    shutil.copyfile(Path(__file__).with_name("0.1.0") / "replayed.sqlite", "monitor.db")
    others = [{"id": f"undated{n}", "text": f"Acme no. {n} is new"} for n in range(3)]
    assert replay(others, "acme")["duplicate"] == 0
    Path("reply").write_text(FILES["undated-reply"])
    assert replay("reply", "acme")["duplicate"] == 3
    assert (
        replay([{"data": [o | {"date": "2027-01-01"} for o in others]}], "acme")["duplicate"] == 0
    )
