"""The `monitor` command of a release that has one more schema than this one."""

import os
import time
from pathlib import Path

from monitor.cli import main
from monitor.store.schema import migrations

MARK = "migrated "


def step(connection):
    """It shows in every result, and would fail if it ran twice."""
    connection.exec_driver_sql("alter table results add column extra integer")
    connection.exec_driver_sql(f"update results set model = '{MARK}' || model")
    # More than SQLite caches, so that uncommitted pages reach the disk.
    if pause := os.environ.get("PAUSE_IN_STEP"):
        filler = "x" * 200_000
        connection.exec_driver_sql(f"create table ballast as select '{filler}' as x from results")
        Path(pause).touch()
        while Path(pause).exists():
            time.sleep(0.01)


if __name__ == "__main__":
    migrations.STEPS.append(step)
    main()
