"""librdkafka's built-in test cluster: Kafka's protocol on loopback, about 4 MB a partition.

The Python client does not wrap the calls that control it, so they are made through ctypes.
"""

import ctypes
import socket
from ctypes import c_char_p, c_int, c_size_t, c_void_p

from confluent_kafka import Consumer, Producer, TopicPartition, cimpl

from tests.servers.base import encode

LIBRARY = ctypes.CDLL(cimpl.__file__)
EVERY_BROKER = -1


def call(name, *arguments, returns=c_int):
    function = getattr(LIBRARY, f"rd_kafka_{name}")
    function.restype = returns
    result = function(*arguments)
    return c_void_p(result) if returns is c_void_p else result


def closed_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


class Cluster:
    name = "kafka"
    topic = "posts"

    def __init__(self, partitions=4, brokers=3):
        self.partitions = partitions
        settings, error = call("conf_new", returns=c_void_p), ctypes.create_string_buffer(512)
        for name, value in {"test.mock.num.brokers": brokers, "log_level": 0}.items():
            call("conf_set", settings, name.encode(), str(value).encode(), error, c_size_t(512))
        self._host = call("new", 0, settings, error, c_size_t(512), returns=c_void_p)
        self._cluster = call("handle_mock_cluster", self._host, returns=c_void_p)
        self.address = self.control("cluster_bootstraps", returns=c_char_p).decode()
        self.control("group_initial_rebalance_delay_ms", 0)
        self.control("topic_create", self.topic.encode(), partitions, 1)
        self._client = {"bootstrap.servers": self.address, "log_level": 0}
        self._producer = Producer(self._client | {"enable.idempotence": True})
        client = {
            "bootstrap.servers": self.address,
            "session.timeout.ms": 2000,  # a rebalance here takes a second less
            "heartbeat.interval.ms": 100,
            "auto.commit.interval.ms": 100,
            "fetch.wait.max.ms": 10,
            "reconnect.backoff.max.ms": 200,
        }
        self.environment = {
            f"MONITOR_KAFKA__CLIENT__{name.upper().replace('.', '_')}": str(value)
            for name, value in client.items()
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._producer.purge()
        del self._producer
        call("destroy", self._host)

    def control(self, name, *arguments, **options):
        return call(f"mock_{name}", self._cluster, *arguments, **options)

    def go_down(self):
        self.control("broker_set_down", EVERY_BROKER)

    def come_back(self):
        self.control("broker_set_up", EVERY_BROKER)

    def send(self, records, **options):
        """Each record is a value, or a pair of a key and a value."""
        for record in records:
            key, value = record if isinstance(record, tuple) else (None, record)
            value = None if value is None else encode(value)
            self._producer.produce(self.topic, value, key, **options)
        assert not self._producer.flush(60)

    def committed(self, group):
        """The sum of the group's offsets."""
        with Consumer(self._client | {"group.id": group}) as observer:
            return sum(max(0, each.offset) for each in observer.committed(self._all(), 30))

    def length(self):
        with Consumer(self._client | {"group.id": "observer"}) as observer:
            return sum(observer.get_watermark_offsets(each, 30)[1] for each in self._all())

    def _all(self):
        return [TopicPartition(self.topic, number) for number in range(self.partitions)]
