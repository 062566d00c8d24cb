import csv
import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.escaping import for_csv, for_json_lines, for_terminal, unguard_cell

NASTY = st.lists(
    st.sampled_from(["=", "+", "-", "@", "'", '"', ",", " ", "\t", "\r", "\n", "\\", "x1b", "é"])
    | st.sampled_from(["\x1b", "\x9b", "\x07", "\x7f", "\0", "\u2028", "\u202e"])
).map("".join)
CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


@given(NASTY)
def test_a_cell_is_inert_and_can_be_restored(text):
    lines = for_csv([[text, -0.5]])
    [[cell, number]] = csv.reader(io.StringIO(lines, newline=""))
    assert not CONTROL.search(lines)
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert (unguard_cell(cell), number) == (text, "-0.5")


@given(NASTY)
def test_a_json_line_is_inert_and_exact(text):
    line = for_json_lines(json.dumps(text, ensure_ascii=False).encode()).decode()
    assert not CONTROL.search(line)
    assert [json.loads(each) for each in line.splitlines()] == [text]


@pytest.mark.parametrize(
    ("text", "shown"),
    [("a\n\tb", "a b"), ("\x1b[2J\x9b", r"\x1b[2J\x9b"), ("\u202eé😂", r"\u202eé😂")],
)
def test_a_terminal_gets_one_plain_line(text, shown):
    assert for_terminal(text) == shown
