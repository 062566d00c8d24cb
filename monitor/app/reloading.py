"""Reads the settings again when their file is saved, or when asked to."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event

from msgspec.structs import replace

from monitor.config import Watch, load_settings
from monitor.errors import UsageError

log = logging.getLogger(__name__)


class SettingsFile:
    """Takes the arguments of `load_settings`. Only watches and themes change while it runs."""

    def __init__(
        self, config: str | Path | None, keywords: str | Iterable[str] | None, **options: object
    ) -> None:
        name = config or os.environ.get("MONITOR_CONFIG")
        self._path = Path(name).absolute() if name else None
        words = keywords if keywords is None or isinstance(keywords, str) else [*keywords]
        self._load = partial(load_settings, self._path, words, **options)
        self._read = self._seen = self._stamp()
        settings = load_settings(config, words, **options)
        self._themes = [*settings.theme]  # changed in place, for the page, alerts and the digest
        self.settings = replace(settings, theme=self._themes)
        self.asked = Event()

    def pass_on(self, change: Callable[[Sequence[Watch]], None]) -> None:
        """Call it often. A file is read once it has stood still between two calls."""
        before, self._seen = self._seen, self._stamp()
        if not (self.asked.is_set() or before == self._seen != self._read):
            return
        self.asked.clear()
        self._read = self._seen
        try:
            settings = self._load()
            change(settings.watch)
        except UsageError as error:
            log.error("%s; the old settings stay in force", error)
            return
        self._themes[:] = settings.theme
        others = (name for name in settings.__struct_fields__ if name not in ("watch", "theme"))
        if changed := [n for n in others if getattr(settings, n) != getattr(self.settings, n)]:
            names = ", ".join(changed)
            log.warning("only watches and themes change while it runs: restart it for %s", names)

    def _stamp(self) -> object:
        with suppress(OSError):
            if found := self._path and self._path.stat():
                return found.st_ino, found.st_size, found.st_mtime_ns
        return None
