"""An installation's retained messages: what the broker has, and what must be sent to it."""

import math
import secrets
import time
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress

from headcount.outputs.mqtt.connection import Message
from headcount.outputs.mqtt.counters import Counters
from headcount.outputs.mqtt.home_assistant import Discovery
from headcount.outputs.mqtt.topics import EXPIRES_S, Topics
from headcount.outputs.sink import Overview, Term
from headcount.settings.server import ServerSettings
from headcount.store.protocols import StoreError

_EVERY_S, _AGAIN_S = 1.0, 0.4 * EXPIRES_S
_INSTALLATION = "installation"


class Retained:
    """It lasts for one term of one leader. `unsent` has the newest message of each topic."""

    def __init__(self, settings: ServerSettings, term: Term) -> None:
        self.term, stored = term, term.store.outputs.read()
        if not (installation := stored.get(_INSTALLATION, "")).isalnum():
            # Ids sort by age.
            installation = f"{time.time_ns() // 1_000_000:011x}{secrets.token_hex(2)}"
            term.store.outputs.write({_INSTALLATION: installation})
        # By topic: what the broker has from anyone, or will have when all is sent.
        self._held: dict[str, Message] = {}
        self.unsent = OrderedDict[str, Message]()
        self.topics = topics = Topics(settings.mqtt_prefix, installation, self._held)
        self._counters, self._discovery = Counters(stored), None
        self.patterns = topics.patterns()
        if settings.mqtt_discovery:
            self._discovery = Discovery(settings.mqtt_discovery_prefix, topics)
            self.patterns.append(self._discovery.pattern)
        self._overview: Overview | None = None
        self._compared_s = self._repeated_s = -math.inf

    def forget(self) -> None:
        """Call it for each new connection."""
        self._held.clear()
        self.unsent.clear()
        self._compared_s = self._repeated_s = -math.inf

    def hear(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.unsent.pop(message.topic, None)
            self._held.pop(message.topic, None)
            if message.payload:
                self._held[message.topic] = message
            if message.topic == self.topics.availability:
                # Such as the will of another process, which must be undone at once.
                self._compared_s = -math.inf

    def follow(self, overview: Overview, now_s: float) -> bool:
        """Find what has changed, once a second. Tell whether the term may still be going on."""
        if now_s - self._compared_s < _EVERY_S:
            return True
        self._overview, self._compared_s = overview, now_s
        self._counters.advance(overview.cameras)
        if again := now_s - self._repeated_s >= _AGAIN_S:
            self._repeated_s = now_s
        self._compare(overview, live=True, again=again)
        # A full disk must not hold up the counts. The store's own tasks report it.
        with suppress(StoreError):
            if not self.term.store.outputs.write(self._counters.unsaved):
                return False
            self._counters.unsaved.clear()
        return True

    def end(self) -> None:
        if self._overview:
            self._compare(self._overview, live=False, again=False)

    def _compare(self, overview: Overview, *, live: bool, again: bool) -> None:
        """What expires is sent `again` though it has not changed."""
        held, me = self._held, self.topics.installation
        configs = self._discovery.announcements(overview) if self._discovery else []
        states = self.topics.states(overview, self._counters, live=live)
        wanted = {each.topic: each for each in (*configs, *states)}
        # What comes from the config file may only be absent because that was not given.
        listed = {"", *(f"camera/{each.settings.id}" for each in overview.cameras)}
        listed |= {f"area/{each.settings.id}" for each in overview.areas}
        for topic in held.keys() - wanted.keys():
            if held[topic].sender == me and held[topic].configured in listed:
                del held[topic]
                self.unsent[topic] = Message(topic, "", retain=True)
        for topic, message in wanted.items():
            if message != held.get(topic) or (again and message.expires_s):
                held[topic] = self.unsent[topic] = message
