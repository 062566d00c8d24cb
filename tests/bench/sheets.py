"""The memory and processor time of replaying a large workbook and a large Parquet file.

    python -m tests.bench.sheets [--xlsx 500000] [--parquet 10000000] [--keyword WORD]

The rows are invented posts with five columns. Memory is the peak of the command's largest process.
"""

import argparse
import os
import subprocess
import tempfile
from itertools import count, islice
from pathlib import Path

from monitor.exporting import load_pyarrow, paged, render, save
from tests.bench.formats import texts
from tests.bench.replay import MONITOR
from tests.formats import samples


def write_xlsx(path, rows):
    records = islice(map(samples.plain, count(), texts()), rows)
    save(render("xlsx", list(samples.plain(0, "")), paged(records)), path)


def write_parquet(path, rows):
    """In row groups of a million, as pandas writes them."""
    arrow, some = load_pyarrow(), list(islice(texts(), size := min(rows, 100_000)))
    pages = max(1, min(rows, 1_000_000) // size)
    group = {"text": some * pages, "author": ["al"] * size * pages, "lang": ["en"] * size * pages}
    group, writer = arrow.table(group), None
    for first in range(0, rows, len(group)):
        ids = arrow.array(range(first + 1_700_000_000, first + 1_700_000_000 + len(group)))
        times = ids.cast(arrow.timestamp("s", "UTC"))
        table = group.append_column("id", ids).append_column("created_at", times)
        writer = writer or arrow.parquet.ParquetWriter(path, table.schema)
        writer.write_table(table)
    writer.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xlsx", type=int, default=500_000)
    parser.add_argument("--parquet", type=int, default=10_000_000)
    parser.add_argument("--keyword", default="acme")
    args = parser.parse_args()
    for write, rows in ((write_xlsx, args.xlsx), (write_parquet, args.parquet)):
        with tempfile.TemporaryDirectory() as folder:
            if not os.fork():  # or the command would inherit the writer's peak
                write(Path(folder, "feed"), rows)
                os._exit(0)
            os.wait()
            command = [*MONITOR, "replay", "feed", "-k", args.keyword]
            *_, used = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
            seconds, peak = used.ru_utime + used.ru_stime, used.ru_maxrss >> 10
            print(f"{write.__name__[6:]}: {rows:,} rows, {seconds:.0f} s, {peak:,} MB", flush=True)


if __name__ == "__main__":
    main()
