"""Saved feeds: files, folders and standard input.

Bytes go from `streams` through a layout (`layouts` picks one) to records, which `reader` decodes
into batches that carry a `position`.
"""

from monitor.sources.file.listing import total_bytes
from monitor.sources.file.options import FileOptions
from monitor.sources.file.replay import read_files
from monitor.sources.file.untyped import read_records

__all__ = ["FileOptions", "read_files", "read_records", "total_bytes"]
