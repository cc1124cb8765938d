"""One connection to a broker, which one thread drives. When it fails, its owner makes a new one."""

import hashlib
import secrets
import selectors
import socket
import ssl
import time
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from headcount.settings.addresses import MQTT_SCHEMES, login_of, split_url
from headcount.settings.server import ServerSettings
from headcount_models.errors import HeadcountError

_TIMEOUT_S, _CATCH_UP_S = 5.0, 30.0
# A broker sends the last will after one and a half times this.
_KEEPALIVE_S = 10
# A will that has no delay would also be sent when a successor takes the session over.
_DELAY_S = 1
_MAX_UNANSWERED = 500
_UNSUPPORTED_VERSION = 132
# The user properties that hold a message's `sender` and `configured`.
_TAGS = "headcount-installation", "headcount-configured"


class BrokerError(HeadcountError):
    pass


class Message(NamedTuple):
    """One MQTT message.

    Attributes:
        expires_s: The broker forgets a retained message after so long.
        sender: The id of the installation that it is from.
        configured: The camera or area that it announces, if that is from the config file.
    """

    topic: str
    payload: str
    retain: bool = False
    expires_s: int | None = None
    sender: str = ""
    configured: str = ""


class Broker:
    """Its `name` holds no login."""

    def __init__(self, settings: ServerSettings) -> None:
        url = settings.mqtt_url or ""
        parts, self.tls = split_url(url, MQTT_SCHEMES), None
        if parts.scheme == "mqtts":
            try:
                self.tls = ssl.create_default_context(cafile=settings.mqtt_ca_file)
            except OSError as error:
                raise HeadcountError(f"mqtt_ca_file: {error.strerror}") from None
        self.host, self.port = parts.hostname or "", parts.port or (8883 if self.tls else 1883)
        self.name = f"{self.host}:{self.port}"
        self.login = login_of(url, None, settings.mqtt_password, MQTT_SCHEMES)


class Connection:
    """`unanswered` has what the broker has not yet taken, and `heard` what it has sent.

    Those whose wills have the same topic prefix and sender share a session. The broker then hangs
    up on the earlier one, and drops its will.
    """

    def __init__(
        self, broker: Broker, will: Message | None, on_refusal: Callable[[str], None]
    ) -> None:
        self.will, self._on_refusal = will, on_refusal
        self.unanswered: dict[int, Message] = {}
        self.heard: list[Message] = []
        self._window, self._caught_up = _MAX_UNANSWERED, False
        self._cause = "it hung up at once, as a broker does that has no MQTT 5 or that expects TLS"
        session = f"{will.topic.rpartition('/')[0]} {will.sender}" if will else secrets.token_hex()
        name = f"headcount{hashlib.sha256(session.encode()).hexdigest()[:14]}"
        client = self._client = Client(CallbackAPIVersion.VERSION2, name, protocol=MQTTv5)
        client.on_connect, client.on_unsubscribe = self._on_connect, self._on_unsubscribe
        client.on_publish, client.on_message = self._on_publish, self._on_message
        client.connect_timeout, client.max_inflight_messages = _TIMEOUT_S, 0
        if any(broker.login):
            user, password = (each.decode(errors="replace") for each in broker.login)
            client.username_pw_set(user, password or None)
        if broker.tls:
            client.tls_set_context(broker.tls)
        if will:
            tags = _properties(PacketTypes.WILLMESSAGE, will.sender, WillDelayInterval=_DELAY_S)
            client.will_set(will.topic, will.payload, 1, will.retain, tags)
        lasting = _properties(PacketTypes.CONNECT, SessionExpiryInterval=will and 2 * _DELAY_S)
        try:
            client.connect(
                broker.host, broker.port, _KEEPALIVE_S, clean_start=not will, properties=lasting
            )
            if isinstance(opened := client.socket(), socket.socket):
                opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        except ssl.SSLCertVerificationError as error:
            cause = f"its certificate is not trusted ({error.verify_message}); see --mqtt-ca-file"
            raise BrokerError(cause) from None
        except (OSError, UnicodeError) as error:
            raise BrokerError(getattr(error, "strerror", None) or "no answer") from None
        if not self.exchange_until(client.is_connected, _TIMEOUT_S):
            self.close()
            raise BrokerError("no answer")

    @property
    def has_room(self) -> bool:
        return len(self.unanswered) < self._window

    def publish(self, message: Message) -> None:
        topic, payload, retain, expires_s, sender, configured = message
        tags = _properties(PacketTypes.PUBLISH, sender, configured, MessageExpiryInterval=expires_s)
        self.unanswered[self._client.publish(topic, payload, 1, retain, tags).mid] = message

    def subscribe(self, patterns: Iterable[str]) -> None:
        """Hear what is retained there before this returns, and from then on what others publish."""
        for pattern in patterns:
            self._client.subscribe(pattern, options=SubscribeOptions(noLocal=True))
        # Nothing marks the end of the retained messages, but the answer to this comes after them.
        self._client.unsubscribe("nothing")
        self.exchange_until(lambda: self._caught_up, _CATCH_UP_S)

    def exchange(self, wait_s: float) -> None:
        """Paho's own loop cannot wait on a descriptor above 1023, which many cameras lead to."""
        client = self._client
        if (opened := client.socket()) and not (
            isinstance(opened, ssl.SSLSocket) and opened.pending()
        ):
            with selectors.DefaultSelector() as selector:
                selector.register(
                    opened, selectors.EVENT_READ | selectors.EVENT_WRITE * client.want_write()
                )
                selector.select(wait_s)
        if client.loop_read() or client.loop_write() or client.loop_misc():
            raise BrokerError(self._cause)

    def exchange_until(self, done: Callable[[], bool], timeout_s: float) -> bool:
        deadline_s = time.monotonic() + timeout_s
        while not done() and (left_s := deadline_s - time.monotonic()) > 0:
            self.exchange(left_s)
        return done()

    def close(self, *, goodbye: bool = False) -> None:
        """Without a goodbye, the broker sends the will."""
        if goodbye:
            self._client.disconnect()
        if opened := self._client.socket():
            opened.close()

    def _on_connect(self, _: Client, __: Any, ___: Any, reason: ReasonCode, offer: Any) -> None:
        # A broker hangs up on a client that has more under way than it allows.
        self._window = min(getattr(offer, "ReceiveMaximum", _MAX_UNANSWERED), _MAX_UNANSWERED)
        if reason.value == _UNSUPPORTED_VERSION:
            self._cause = "it does not speak MQTT 5, which headcount needs; upgrade the broker"
        elif reason.is_failure:
            self._cause = f"it refused the connection: {reason}"
        else:
            self._cause = "it closed the connection"

    def _on_unsubscribe(self, *_: Any) -> None:
        self._caught_up = True

    def _on_publish(self, _: Client, __: Any, mid: int, reason: ReasonCode, ___: Any) -> None:
        message = self.unanswered.pop(mid)
        if reason.is_failure:
            self._on_refusal(f"{message.topic}: {reason}")

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        tags = dict(getattr(message.properties, "UserProperty", ()))
        payload, marks = message.payload.decode(errors="replace"), (tags.get(n, "") for n in _TAGS)
        self.heard.append(Message(message.topic, payload, True, None, *marks))


@lru_cache(maxsize=64)
def _properties(packet: int, *marks: str, **intervals_s: int | None) -> Properties:
    properties = Properties(packet)  # type: ignore[no-untyped-call]
    tags = [tag for tag in zip(_TAGS, marks, strict=False) if tag[1]]
    for name, value in {**intervals_s, "UserProperty": tags}.items():
        if value:
            setattr(properties, name, value)
    return properties
