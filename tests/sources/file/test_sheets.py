import zipfile
from datetime import date, time
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from xlsxwriter import Workbook

from monitor.errors import MonitorError
from monitor.exporting import render
from monitor.records import Post
from monitor.sources.file import read_records, total_bytes
from tests.formats.samples import START
from tests.sources.file.reading import batches, read, read_bytes, texts


def workbook(**sheets):
    with Workbook("feed", {"default_date_format": "yyyy-mm-dd"}) as book:
        clock = book.add_format({"num_format": "hh:mm"})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for y, row in enumerate(rows, 1):
                for x, cell in enumerate(row):
                    sheet.write(y, x, cell, clock if isinstance(cell, time) else None)


def test_a_workbook_is_read_as_people_lay_it_out(caplog):
    head = [["Mentions"], [], ["ID", "Tweet", "Date", "Time"]]
    rows = [[n, 'a, "b"\nc', date(2027, 1, 2), time(9)] for n in (7, 2**62, 2**62)]
    workbook(Cover=[["Made in May"]] * 9, First=[*head, rows[0], [], *rows[1:]])
    first, second, third = read("feed")
    assert first == Post("file", "7", 'a, "b"\nc', START)
    assert second.post_id != third.post_id
    assert "reading the sheet 'First'; --sheet reads 'Cover'" in caplog.text


def test_sheets_with_one_header_are_one_table_and_any_can_be_named():
    workbook(A=[["text"], ["a"]], B=[["text"], ["b"]], C=[["body", "n"], ["c", 1]])
    assert texts(read("feed")) == ["a", "b"]
    assert [row for _, row in read_records("feed", ["text"])] == [{"text": "a"}, {"text": "b"}]
    assert texts(read("feed", sheet="c")) == ["c"]
    with pytest.raises(MonitorError, match="no sheet 'D', only 'A', 'B', 'C'"):
        read("feed", sheet="D")


def test_parquet_keeps_long_ids_times_lists_and_objects():
    columns = {
        "id": [2**62 + 1, 2],
        "text": ["a", None],
        "created_at": pyarrow.array([START, None], pyarrow.timestamp("ns", "Asia/Kolkata")),
        "langs": [["de", "en"], []],
        "author": [{"handle": "al"}, None],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), "feed")
    saved = {}
    found = list(batches("feed", saved=saved))
    post, other = (event for batch in found for event in batch.events)
    assert post == Post("file", str(2**62 + 1), "a", START, "al", "en")
    assert other.outcome == "not a post"
    assert sum(batch.checkpoint.bytes_read for batch in found) == total_bytes(["feed"])
    assert read("feed", saved=saved) == []


@pytest.mark.parametrize("name", ["mentions.ods", "mentions.xls", "mentions.xlsb"])
def test_other_kinds_of_workbook_are_read(name):
    first, second = read(Path(__file__).with_name(name))
    assert first == Post("file", "7", "Café, so loud\nall night", START, "al")
    assert (second.post_id, second.text, second.created_at) == ("8", "Quiet", None)


@pytest.mark.parametrize("last", ["sentiment", "label"])  # from `query`, and from `audit`
@pytest.mark.parametrize("form", ["xlsx", "parquet"])
def test_our_own_export_comes_back_exactly(form, last):
    text = "'=a &amp; \\x41\r\n\x1b"
    rows = [["*", "x", "007", "neutral", text]]
    content = b"".join(render(form, ["keyword", "source", "post_id", last, "text"], [rows]))
    assert read_bytes(content) == [Post("x", "007", text)]
    with pytest.raises(MonitorError, match=r"cannot be read|cut off"):
        read_bytes(content[:-30])


def test_a_workbook_that_unpacks_past_the_limits_is_refused():
    with Workbook("feed") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "text")
        sheet.write(1_048_575, 90, "far away")
    with pytest.raises(MonitorError, match=r"too large to unpack .the limit is 2 GB"):
        read("feed")
    with zipfile.ZipFile(Path("feed"), "a") as archive:
        archive.writestr("xl/big.xml", "")
        archive.getinfo("xl/big.xml").file_size = 2**30 + 1
    with pytest.raises(MonitorError, match=r"too large to unpack .the limit is 1 GB"):
        read("feed")
