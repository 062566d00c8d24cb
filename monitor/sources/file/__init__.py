"""Saved feeds: files, folders, standard input, and records in memory.

Bytes go from `streams` through a layout (`layouts` picks one) to the `scanner`'s chunks of
records, which `reader` decodes into batches that carry a position.
"""

from monitor.sources.file.memory import is_frame, read_memory
from monitor.sources.file.options import FileOptions
from monitor.sources.file.paths import read_files, total_bytes
from monitor.sources.file.tables import read_records

__all__ = ["FileOptions", "is_frame", "read_files", "read_memory", "read_records", "total_bytes"]
