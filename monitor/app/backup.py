"""Copies a database whole, while monitors write to it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from monitor.config import load_settings
from monitor.errors import MonitorError, UsageError
from monitor.store.database import copy_database


def backup(
    file: str | Path, *, db: str | Path | None = None, config: str | Path | None = None
) -> dict[str, str | int]:
    """`monitor backup`, into a new SQLite file that only its owner may read.

    The file appears whole or not at all. Returns its name and size, as `file` and `bytes`.
    """
    settings, target = load_settings(config, db=db), Path(file).expanduser()
    # A log that is left from another database would be played into the copy.
    for taken in filter(Path.exists, (target, Path(f"{target}-wal"))):
        raise UsageError(f"{taken} is there already: name a new file, or remove that first")
    try:
        with TemporaryDirectory(prefix=f".{target.name}-", dir=target.parent) as folder:
            copy = Path(folder, target.name)
            copy_database(settings.db, str(copy), settings.lock_timeout.total_seconds())
            copy.chmod(0o600)
            copy.rename(target)
    except OSError as error:
        raise MonitorError(f"cannot write {target}: {error.strerror}") from None
    return {"file": str(target), "bytes": target.stat().st_size}
