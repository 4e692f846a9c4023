"""librdkafka's mock cluster: brokers in this process that speak Kafka's protocol on loopback."""

import json

from confluent_kafka import Consumer, Producer, TopicPartition

PARTITIONS = 4  # of each topic, which the cluster makes on first use


class Cluster:
    def __init__(self):
        options = {"test.mock.num.brokers": 1, "message.max.bytes": 4_000_000, "log_level": 3}
        self._producer = Producer(options)
        [broker] = self._producer.list_topics(timeout=10).brokers.values()
        self.address = f"{broker.host}:{broker.port}"

    def create(self, topic):
        self._producer.list_topics(topic, timeout=10)

    def publish(self, topic, *events, partition=0, key=None, headers=None):
        for event in events:
            value = json.dumps(event) if isinstance(event, dict) else event
            self._producer.produce(topic, value, key, partition=partition, headers=headers)
        assert self._producer.flush(10) == 0

    def read(self, topic):
        """All that the topic holds."""
        consumer = self._consumer("reader")
        consumer.assign([TopicPartition(topic, n, 0) for n in range(PARTITIONS)])
        messages, ended = [], 0
        while ended < PARTITIONS:
            message = consumer.poll(10)
            if message.error():
                ended += 1
            else:
                messages.append(message)
        consumer.close()
        return messages

    def committed(self, group, topic):
        """How many of the topic's messages the group is done with."""
        consumer = self._consumer(group)
        places = consumer.committed([TopicPartition(topic, n) for n in range(PARTITIONS)], 10)
        consumer.close()
        return sum(max(place.offset, 0) for place in places)

    def close(self):
        self._producer.close()

    def _consumer(self, group):
        return Consumer(
            {
                "bootstrap.servers": self.address,
                "group.id": group,
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 10,
            }
        )
