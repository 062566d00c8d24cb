"""Transport and position. A source is handed its saved state, and gives batches of events."""

KAFKA = "kafka"

# Every live source, loaded only when it is followed. Each keeps the contract in `live/__init__.py`.
SOURCES = {
    "bluesky": "monitor.sources.live.bluesky:Bluesky",
    "x": "monitor.sources.live.x:X",
    "mastodon": "monitor.sources.live.mastodon:Mastodon",
    KAFKA: "monitor.sources.kafka.worker:Worker",
}


def carried_by(source: str) -> list[str]:
    """The sources whose posts it may deliver: Kafka carries those of all the others."""
    return list(SOURCES) if source == KAFKA else [source]
