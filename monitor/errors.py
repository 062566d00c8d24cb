"""Failures that a user can act on. Each message is one line with the cause and the cure."""


class MonitorError(Exception):
    """The work failed. The command prints the message and exits with status 1."""


class UsageError(MonitorError):
    """An option or a setting is wrong. The command prints the message and exits with status 2."""


class MissingDatabase(MonitorError):
    """Nothing has been written there yet."""
