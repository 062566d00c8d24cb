import io
import zipfile
from datetime import date, datetime
from pathlib import Path

import pyarrow.parquet
import pytest
from python_calamine import load_workbook

from monitor import exporting
from monitor.cli.options import OutputFormat
from monitor.cli.output import write_rows
from monitor.errors import MonitorError
from monitor.exporting import paged, render

TEXTS = [
    "@acme hi",
    "=1+1",
    "'=a",
    "007",
    "<r><t>x</t></r>",
    "a\r\n\x1b 🙂",
    "_x0041_",
    "http://a.b",
]


def written(form, columns, rows):
    return io.BytesIO(b"".join(render(form, columns, paged(rows))))


def sheets(file):
    book = load_workbook(file)
    found = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    return [sheet.to_python() for sheet in found]


def test_a_workbook_keeps_text_and_long_ids_as_they_are():
    others = [2**62 + 1, 7, 0.5, None, True, date(2027, 1, 2), datetime(2027, 1, 2, 9), ["a"]]
    file = written("xlsx", ["text", "other"], zip(TEXTS, others, strict=True))
    ((_, *rows),) = sheets(file)
    assert [text for text, _ in rows] == TEXTS
    assert [other for _, other in rows] == [str(2**62 + 1), 7, 0.5, "", *others[4:7], '["a"]']
    assert b"<f>" not in zipfile.ZipFile(file).read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(("count", "sizes"), [(0, [1]), (2, [3]), (5, [3, 3, 2])])
def test_rows_past_a_sheets_end_go_on_to_another(count, sizes, monkeypatch):
    monkeypatch.setattr(exporting, "SHEET_ROWS", 2)
    found = sheets(written("xlsx", ["n"], ([n] for n in range(count))))
    assert list(map(len, found)) == sizes
    assert [n for sheet in found for (n,) in sheet[1:]] == list(range(count))


def test_a_parquet_column_takes_the_type_of_all_its_rows(monkeypatch):
    monkeypatch.setattr(exporting, "_GROUP_ROWS", 1)
    rows = [(None, 1, 1, None), (2**62 + 1, 0.5, "a", ["en"])]
    table = pyarrow.parquet.read_table(written("parquet", list("abcd"), rows))
    expected = {"a": [None, 2**62 + 1], "b": [1, 0.5], "c": ["1", "a"], "d": [None, ["en"]]}
    assert table.to_pydict() == expected


def test_an_output_file_has_the_format_of_its_name_and_outlives_a_failure():
    def failing():
        yield [1]
        raise MonitorError("broken")

    output = Path("out.JSONL")
    write_rows(["a b"], [[1]], OutputFormat.TABLE, output)
    with pytest.raises(MonitorError, match="broken"):
        write_rows(["n"], failing(), OutputFormat.CSV, output)
    assert output.read_text() == '{"a b":1}\n'
    Path("posts.db").write_bytes(b"SQLite format 3\0")
    with pytest.raises(MonitorError, match="is a database"):
        write_rows(["n"], [[1]], OutputFormat.CSV, Path("posts.db"))
    with pytest.raises(MonitorError, match="cannot tell a format"):
        write_rows(["n"], [[1]], OutputFormat.TABLE, Path("out.doc"))
