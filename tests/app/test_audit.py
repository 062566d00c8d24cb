import csv
import json
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest

import monitor
from monitor import MonitorError
from monitor.app import audit
from monitor.app.label import correct
from monitor.app.learn import adapt_to_database
from monitor.config import Watch, load_settings
from monitor.insight.caveats import caveats
from monitor.records import Deletion
from monitor.store.database import open_database
from monitor.store.read.queries import Filter
from monitor.store.schema import sample, totals
from monitor.store.write.retention import prune
from monitor.training.examples import Layout
from tests.support import NOON, WordJudge, dump, feed, post

ACME = Filter(keywords=["ACME"])
TEXTS = ("acme is good", "acme is bad", "acme maybe good", "acme is late")
SMALL_MODEL = Path(__file__).parents[1] / "released/0.1.0/model.pickle"
BIG = 10**18  # as X's ids, which a spreadsheet rounds


def posts(numbers):
    return [post(n, f"{TEXTS[n % 4]} {n}", post_id=str(BIG + n)) for n in numbers]


def truth(text):
    """The model says +0.25, and people -0.5."""
    return "positive" if "is good" in text else "negative"


def filled_in(rows):
    return [row | {"label": truth(row["text"])} for row in rows]


def row_of(location="monitor.db", **options):
    return monitor.report(db=location, **options)[0]


def said(db, kind, wanted=ACME):
    return " ".join(each.message for each in caveats(db, wanted) if each.kind == kind)


@pytest.fixture
def db():
    with open_database("monitor.db", write=True) as database:
        feed(database, posts(range(1000)))
        yield database


def test_an_audit_corrects_the_report(location):
    with open_database(location, write=True) as db:
        feed(db, posts(range(1000)))
        assert "100 labels would narrow" in said(db, "audit")
    before, asked = row_of(location), monitor.audit(keywords="acme", size=200, db=location)
    assert list(asked[0]) == ["keyword", "source", "post_id", "text", "label"]
    assert 30 < sum("maybe" in row["text"] for row in asked) < 70
    assert monitor.audit(size=200, db=location) == asked
    saved = monitor.label(filled_in(asked), db=location)
    assert saved == {"random": 200, "corrections": 0, "blank": 0, "not_found": []}
    after = row_of(location)
    assert (before["net"], before["audited"], after["audited"]) == (0.25, 0, 200)
    assert abs(after["net"] + 0.5) < after["margin"] < 0.12 < before["margin"]
    assert after["negative"] + after["neutral"] + after["positive"] == pytest.approx(1)
    assert sum(row["audited"] for row in monitor.report(every="5m", db=location)) == 200
    assert not {row["post_id"] for row in monitor.audit(db=location)} & {
        r["post_id"] for r in asked
    }


def test_answers_can_be_undone_and_resumed(db):
    first, *rest = audit.next_posts(db, ACME, 5)
    before = dump(db, "results", "unsure", "totals", "draws")
    for question in (first, rest[0]):
        audit.answer(db, question, "irrelevant")
    assert audit.progress(db, "ACME") == audit.Progress(labelled=2, waiting=3)
    assert audit.next_posts(db, ACME, 3) == rest[1:]
    assert [audit.undo(db, "acme") for _ in range(3)] == [rest[0], first, None]
    assert dump(db, "results", "unsure", "totals", "draws") == before


def test_irrelevant_posts_give_the_off_topic_share(db):
    asked = filled_in(monitor.audit(size=200))
    monitor.label([r | {"label": "Irrelevant"} if "late" in r["text"] else r for r in asked])
    row = row_of()
    assert row["off_topic"] == pytest.approx(0.25, abs=0.07)
    assert abs(row["net"] + 1 / 3) < row["margin"]
    assert row["posts"] == 1000 - sum("late" in r["text"] for r in asked)


def test_an_audit_in_which_nothing_is_relevant_claims_nothing(db):
    monitor.label([row | {"label": "irrelevant"} for row in monitor.audit()])
    assert row_of()["margin"] >= 1


def test_chosen_corrections_count_in_totals_but_never_as_random(db):
    monitor.audit(size=300)
    mistakes = [row for row in monitor.query() if "late" in row["text"]]
    bare = [{"post_id": row["post_id"], "label": "neg"} for row in mistakes]
    for rows in (filled_in(mistakes), bare):
        assert monitor.label(rows)["corrections"] == 250
        assert (row_of()["audited"], row_of()["net"]) == (0, 0)
    correct(db, mistakes[0]["id"], None)
    assert row_of()["net"] == 0.001


def test_labels_picked_out_of_a_sheet_wait_for_the_rest(db):
    asked = monitor.audit(size=200)
    monitor.label(filled_in(row for row in asked if "late" in row["text"]))
    assert row_of()["audited"] < 10
    assert "passed over" in said(db, "skipped")
    monitor.label(filled_in(asked[:180]) + asked[180:])
    assert row_of()["audited"] >= 180


def test_a_sheet_as_a_spreadsheet_saves_it(db):
    asked = sorted(filled_in(monitor.audit(size=60)), key=lambda row: row["text"])
    with Path("sheet.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [("Keyword", "Source", "Post ID", "Text", "Label"), ()]
            + [("acme", "x", "1E+18", row["text"], f" {row['label'].title()}") for row in asked]
            + [("acme", "x", "7", "never seen", "neutral")]
        )
    saved = monitor.label("sheet.csv")
    assert (saved["random"], saved["not_found"]) == (60, ["sheet.csv:63"])


def test_a_frame_with_blanks(db):
    frame = pd.DataFrame(filled_in(monitor.audit(size=60)))
    frame.loc[50:, "label"] = None
    assert monitor.label(frame) == {"random": 50, "corrections": 0, "blank": 10, "not_found": []}


def test_a_row_with_no_keyword_labels_the_post_under_each(db):
    feed(db, [post(5000, "acme and bolt")], ["acme", "bolt"])
    assert monitor.label([{"id": 5000, "label": "pos"}])["corrections"] == 2
    assert monitor.label([{"id": 5000, "label": "neg"}], keywords="BOLT")["corrections"] == 1


def test_plain_posts_with_the_same_id_are_told_apart_by_text():
    for text in ("acme is lovely, I love it", "acme is lovely, the best"):
        monitor.replay([{"id": "1", "text": text}], min_confidence=0, model=SMALL_MODEL)
    monitor.label([{"id": "1", "text": text, "label": "negative"}])
    assert [row["text"] for row in monitor.query() if row["user_label"]] == [text]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: monitor.audit(keywords="akme"), "The keywords are: acme"),
        (lambda: monitor.audit(size=0), "--size"),
        (lambda: monitor.audit(since="2030-01-01"), "no post"),
        (lambda: monitor.label([{"post_id": BIG, "label": "neg"}, {"label": "meh"}]), "row 2"),
        (lambda: monitor.label([{"post_id": "7", "label": "neg"}]), "none of these posts"),
        (lambda: monitor.label([{"post_id": BIG, "label": ""}]), "no row has a label"),
        (lambda: monitor.label(None), "one file, a DataFrame or dicts"),
        (lambda: monitor.compare("acme"), "two keywords"),
        (lambda: monitor.compare("acme", "ACME"), "one keyword"),
        (lambda: monitor.compare("acme", split="2020-01-01"), "no post fits acme before"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(db, call, cause):
    before = dump(db)
    with pytest.raises(MonitorError, match=cause):
        call()
    assert dump(db) == before


def test_with_no_sample_of_dropped_posts_only_later_ones_are_audited(db):
    with db.writing() as connection:  # as release 0.1.0 left it
        connection.execute(sample.delete())
        connection.execute(totals.update().values(drawn=0))
    feed(db, [post(n, post_id=str(2 * BIG + n)) for n in (1500, 1700, 1900)])  # sure, by chance
    assert "no fair sample" in said(db, "unsampled")
    with pytest.raises(MonitorError, match="no fair sample"):
        monitor.audit()
    feed(db, posts(range(2000, 2400)))
    assert min(int(row["post_id"]) for row in monitor.audit()) >= BIG + 2000


def test_pruned_and_deleted_posts_are_not_asked_for(db):
    prune(db, NOON + timedelta(seconds=700))
    asked = monitor.audit(size=50)
    assert min(int(row["post_id"]) for row in asked) >= BIG + 700
    monitor.label(filled_in(asked[:40]))
    feed(db, [Deletion("x", asked[n]["post_id"]) for n in (0, 40)])
    assert row_of()["audited"] == 39
    assert monitor.audit(size=9) == asked[41:]


def test_no_label_vouches_for_a_model_that_learnt_it(tmp_path):
    """Each post has a word of its own, so a model can learn its label and nothing else."""
    words = ["".join(chr(97 + int(digit)) for digit in f"{n:04}") + "qz" for n in range(600)]
    labels = {w: ("negative", "positive")[n * 7 % 11 % 2] for n, w in enumerate(words)}
    rows = [{"id": word, "text": f"acme {word}", "lang": "en"} for word in words]
    monitor.replay(rows, min_confidence=0, model=SMALL_MODEL)
    monitor.label([row | {"label": labels[row["post_id"]]} for row in monitor.audit(size=100)])
    before, model = row_of(), tmp_path / "model.pickle"
    for base in (SMALL_MODEL, model):
        written = adapt_to_database(load_settings(), (), Layout(), str(base), model, 0)
        assert ("held out in turn" in written.notes[1]) == (base == SMALL_MODEL)
        monitor.rescore(model=model)
        after = row_of()
        assert (after["models"], after["audited"]) == (written.name, 100)
        assert after["margin"] == pytest.approx(before["margin"], rel=0.05)
        assert after["net"] == pytest.approx(before["net"], abs=0.03)


def test_comparisons(db):
    feed(db, [post(n, f"bolt is bad {n}") for n in range(2000, 2500)], ["bolt"])
    found = monitor.compare("BOLT", "acme")
    assert (found["difference"], found["real"]) == (-1.25, True)
    assert "bolt is more negative than acme" in found["verdict"]
    calm = monitor.compare("acme", split=NOON + timedelta(seconds=400))
    assert (calm["posts_a"], calm["posts_b"], calm["real"]) == (600, 400, False)
    feed(db, [post(n, f"acme is bad {n}") for n in range(3000, 3500)], judge=WordJudge("other"))
    swing = monitor.compare("acme", split=NOON + timedelta(seconds=3000))
    assert swing["difference"] == -1.25
    assert "different models" in swing["verdict"]
    assert "other for acme; words for acme, bolt" in said(db, "models", Filter())
    assert not said(db, "models", Filter(until=NOON + timedelta(seconds=3000)))


def test_a_report_tells_of_a_new_definition_and_its_manifest_gives_both(db):
    monitor.label(filled_in(monitor.audit(size=20)))
    assert not said(db, "redefined")
    feed(db, [], [Watch("acme", none=("late",))])
    assert "redefined" in said(db, "redefined")
    assert said(db, "unsettled").startswith("250 dropped posts")
    [manifest] = monitor.report(manifest=True)
    assert json.loads(json.dumps(manifest)) == manifest
    assert [each["definition"]["none"] for each in manifest["watches"]["acme"]] == [[], ["late"]]
    assert manifest["threshold"]["highest_dropped"] < 0.8 <= manifest["threshold"]["lowest_stored"]
    assert manifest["audit"]["acme"]["labels"] == manifest["rows"][0]["audited"] > 0
    assert manifest["rows"] == monitor.report()
