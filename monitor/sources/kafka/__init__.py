"""Kafka, between one relay and any number of workers.

live sources ──► Publisher ──► topic ──► Worker ──► pipeline
"""

from monitor.errors import MonitorError

try:
    import confluent_kafka  # noqa: F401
except ImportError:
    raise MonitorError(
        "Kafka needs the `kafka` extra: pip install '.[kafka]' in the project's folder"
    ) from None
