import json

import pandas as pd
import pytest

from monitor import MonitorError, classify

TEXTS = ["Love the new Acme", "Angry Birds is awful", "nothing here", ""]


def test_it_gives_what_the_command_does(monitor):
    options = "-k", "acme", "-k", "angry birds", "--explain", "--format", "jsonl"
    printed = monitor("classify", *options, *TEXTS).stdout
    rows = classify(TEXTS, keywords=["acme", "angry birds"], explain=True)
    assert rows == [json.loads(line) for line in printed.splitlines()]


def test_a_string_a_column_and_a_table_are_read_as_lists_are():
    table = pd.DataFrame({"likes": range(4), "Tweet": [*TEXTS[:3], None]})
    assert classify(table) == classify(table["Tweet"]) == classify(iter(TEXTS)) == classify(TEXTS)
    assert classify(TEXTS[0], keywords="acme") == classify(TEXTS[:1], keywords=["acme"])
    assert classify([]) == []


@pytest.mark.parametrize("texts", [5, [5], [None], pd.DataFrame({"likes": [1]})])
def test_what_is_not_text_is_refused(texts):
    with pytest.raises(MonitorError, match=r"strings|no column of text"):
        classify(texts)
