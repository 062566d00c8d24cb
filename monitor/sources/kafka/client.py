"""What the worker and the publisher share: client settings, and librdkafka's errors made plain."""

import logging
import re
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from confluent_kafka import KafkaError, KafkaException

from monitor.conditions import Condition, State
from monitor.config import KafkaSettings
from monitor.errors import MonitorError, UsageError

log = logging.getLogger(__name__)

T = TypeVar("T")

DOWN_AFTER = 2.0  # seconds; shorter troubles are part of a cluster's daily life

# Other values would lose posts, reorder them or hide a failure. Each client takes its own.
FIXED = {
    "enable.auto.commit": "true",  # of the offsets that the worker has stored
    "enable.auto.offset.store": "false",
    "auto.offset.reset": "earliest",
    "enable.idempotence": "true",
    "acks": "all",
    "message.timeout.ms": "0",  # for as long as it takes
    "partitioner": "murmur2_random",  # by key, as Java clients do
    "enable.partition.eof": "false",
    "statistics.interval.ms": "500",
}
SYNONYMS = {
    "auto.commit.enable": "enable.auto.commit",
    "request.required.acks": "acks",
    "delivery.timeout.ms": "message.timeout.ms",
}
REFUSED = {"group.id": "set kafka.group instead", "transactional.id": "remove it"}
DEFAULTS = {
    "client.id": "sentiment-monitor",
    "allow.auto.create.topics": "false",
    "auto.commit.interval.ms": "1000",
    "queued.max.messages.kbytes": "16384",
    "fetch.queue.backoff.ms": "10",
    "compression.codec": "lz4",
}

_SECRET = re.compile(r"password|secret|passphrase|token$|key\.pem|jaas|oauthbearer\.config")
_NO_TOPIC = "it has no topic {topic!r}: create it, or correct kafka.topic"
_INCURABLE = {
    KafkaError.UNKNOWN_TOPIC_OR_PART: _NO_TOPIC,
    KafkaError._UNKNOWN_TOPIC: _NO_TOPIC,
    KafkaError.TOPIC_EXCEPTION: "it refuses the name {topic!r}: correct kafka.topic",
    KafkaError.TOPIC_AUTHORIZATION_FAILED: "it denies access to the topic {topic!r}: grant it",
    KafkaError.GROUP_AUTHORIZATION_FAILED: "it denies access to the group: grant it, or set "
    "kafka.group",
    KafkaError.INVALID_SESSION_TIMEOUT: "it refuses session.timeout.ms: correct it",
    KafkaError.INCONSISTENT_GROUP_PROTOCOL: "the group's other members assign partitions another "
    "way: give all the same [kafka.client]",
    KafkaError.MSG_SIZE_TOO_LARGE: "it refuses a message as too large: set message.max.bytes in "
    "[kafka.client] to the topic's limit",
}


class Client:
    """Sets up one librdkafka client and keeps its condition. Nothing it says holds a secret."""

    def __init__(self, settings: KafkaSettings) -> None:
        self.topic = settings.topic
        self.condition = Condition(State.CONNECTING)
        self._given = {name: _spell(value) for name, value in settings.client.items()}
        self._secrets = [v for name, v in self._given.items() if v and _SECRET.search(name.lower())]
        servers = self._given.get("metadata.broker.list", self._given["bootstrap.servers"])
        self._name = f"Kafka at {servers}"
        self._complaint = ""
        self._failure: MonitorError | None = None
        self._failing_since: float | None = None
        self._ever_worked = False
        _refuse_unsafe(self._given)

    def open(self, kind: Callable[[dict[str, Any]], T], own: Mapping[str, object]) -> T:
        callbacks = {"error_cb": self._note, "logger": self, "stats_cb": lambda _: None}
        try:
            return kind({**DEFAULTS, **self._given, **FIXED, **callbacks, **own})
        except (KafkaException, TypeError, ValueError) as error:
            cause = error.args[0].str() if isinstance(error, KafkaException) else str(error)
            raise UsageError(f"kafka.client: {self._hide(cause)}") from None

    def report(self, condition: Condition) -> None:
        """Says that Kafka works."""
        if condition.state is not self.condition.state:
            log.info("kafka: %s", condition.state.value)
        self.condition = condition
        self._complaint, self._failing_since, self._ever_worked = "", None, True

    def report_trouble(self) -> None:
        """Says that it does not. librdkafka keeps trying."""
        self._failing_since = self._failing_since or time.monotonic()
        lasting = time.monotonic() - self._failing_since >= DOWN_AFTER
        if lasting and self.condition.state is not State.DOWN:
            cause = self._complaint or "no answer"
            self.condition = Condition(State.DOWN, self._hide(f"{self._name} fails: {cause}"))
            log.warning("%s; trying again", self.condition.detail)

    def check(self, error: KafkaError | None = None) -> None:
        """Raises if this error, or one that came by callback, is one that waiting cannot cure."""
        if error:
            self._note(error)
        if self._failure:
            raise self._failure

    def fail(self, error: KafkaError, *_: object) -> None:
        """A callback cannot raise, so the next `check` does."""
        self._failure = self._failure or self.explain(error)

    def explain(self, error: KafkaError) -> MonitorError:
        cause = _INCURABLE.get(error.code(), "").format(topic=self.topic) or error.str()
        return MonitorError(self._hide(f"{self._name}: {cause}"))

    def log(self, level: int, form: str, facility: str, client: str, line: str) -> None:
        """librdkafka's log. Failed connections come as errors too, and are said once."""
        if facility != "FAIL" and not re.search("will be ignored by this|brokers are down", line):
            log.log(max(level, logging.INFO), "kafka: %s", self._hide(line))

    def _note(self, error: KafkaError) -> None:
        code = error.code()
        bad_login = code == KafkaError._AUTHENTICATION and not self._ever_worked
        if error.fatal() or code in _INCURABLE or bad_login:
            self.fail(error)
        elif code != KafkaError._ALL_BROKERS_DOWN:  # which follows the error that says why
            self._complaint = re.sub(r" \(after \d+ms in state.*", "", error.str())

    def _hide(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "***")
        return text


def _spell(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _refuse_unsafe(given: Mapping[str, str]) -> None:
    if not given["bootstrap.servers"].strip():
        raise UsageError("kafka.client: bootstrap.servers is empty: name a broker as HOST:PORT")
    for name, value in given.items():
        if cure := REFUSED.get(name):
            raise UsageError(f"kafka.client: {name} cannot be set: {cure}")
        fixed = FIXED.get(SYNONYMS.get(name, name))
        if fixed and value.lower() != fixed:
            raise UsageError(f"kafka.client: the monitor relies on {name} = {fixed}: remove it")
