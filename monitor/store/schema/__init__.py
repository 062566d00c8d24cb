"""Every table. A change here needs a migration in `migrations.py`."""

from monitor.store.schema import alerts, feeds, health, posts
from monitor.store.schema.base import metadata

__all__ = ["alerts", "feeds", "health", "metadata", "posts"]
