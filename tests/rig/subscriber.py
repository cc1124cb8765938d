"""Listens to all topics of an MQTT broker."""

import json
import uuid
from contextlib import AbstractContextManager

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion

from tests.rig.waiting import eventually


class Subscriber(AbstractContextManager):
    """It has had all that was retained by the time it is made."""

    def __init__(self, port):
        self.messages, self.client = [], Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        self.client.on_message = lambda _, __, message: self.messages.append(message)
        self.client.connect("127.0.0.1", port)
        self.client.subscribe("#")
        self.client.loop_start()
        self.client.publish(mark := f"mark/{uuid.uuid4()}", "sent")
        eventually(lambda: self.all(mark))

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def all(self, topic):
        texts = [each.payload.decode() for each in list(self.messages) if each.topic == topic]
        return [json.loads(text) if text.startswith("{") else text for text in texts]

    def last(self, topic):
        return [None, *self.all(topic)][-1]

    def wait_for(self, topic, wanted):
        """`wanted` is a text, or some of the fields of a JSON object."""

        def has_come():
            last = self.last(topic)
            both_objects = isinstance(wanted, dict) and isinstance(last, dict)
            return wanted.items() <= last.items() if both_objects else last == wanted

        eventually(has_come, 60)
        return self.last(topic)


def retained(port):
    """An empty message clears a topic, and may come just after what was retained."""
    with Subscriber(port) as subscriber:
        topics = [each.topic for each in subscriber.messages if each.retain]
        return {topic: last for topic in topics if (last := subscriber.last(topic)) != ""}
