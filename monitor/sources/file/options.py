"""What the user may say about the files to replay."""

import math
import re
from datetime import datetime

from monitor.errors import UsageError
from monitor.formats.fields import Fields
from monitor.times import EPOCH


class FileOptions(Fields, frozen=True):
    encoding: str | None = None  # UTF-8 if None; a byte-order mark overrules it
    sheet: str | None = None
    follow: bool = False
    speed: float | None = None  # seconds of event time to each real second

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise UsageError(f"--date-order must be dmy or mdy, not {self.date_order!r}")
        if self.text_field == "":
            raise UsageError("--text-field is empty: name the column or key that holds the text")
        if (pattern := self.time_format) and not _reads_back(pattern):
            raise UsageError("--time-format needs strptime's codes and a year: '%d.%m.%Y %Hh%M'")
        if self.speed is not None and not 0 < self.speed < math.inf:
            raise UsageError("--speed must be above 0: 60 plays an hour in a minute")
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise UsageError(
                f"--encoding {self.encoding!r} is unknown: try cp1252, utf-16-le or shift_jis"
            ) from None


def _reads_back(pattern: str) -> bool:
    try:
        return datetime.strptime(EPOCH.strftime(pattern), pattern).year == EPOCH.year
    except (ValueError, re.error):
        return False
