"""One connection to a broker, which one thread drives. When it fails, its owner makes a new one."""

import secrets
import selectors
import ssl
import time
from collections.abc import Callable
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

_TIMEOUT_S = 5.0
# A broker sends the last will after one and a half times this.
_KEEPALIVE_S = 10
# Some brokers hang up on a client that has more under way.
_MAX_UNANSWERED = 10


class BrokerError(HeadcountError):
    pass


class Message(NamedTuple):
    """With `expires_s`, the broker forgets a retained message after so long."""

    topic: str
    payload: str
    retain: bool = False
    expires_s: int | None = None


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
    """`unanswered` has what the broker has not yet taken, and `heard` what it has sent."""

    def __init__(
        self, broker: Broker, will: Message | None, on_refusal: Callable[[str], None]
    ) -> None:
        self.will, self._on_refusal = will, on_refusal
        self.unanswered: dict[int, Message] = {}
        self.heard: list[Message] = []
        self._cause = "it closed the connection"
        name = f"headcount{secrets.token_hex(6)}"
        client = self._client = Client(CallbackAPIVersion.VERSION2, name, protocol=MQTTv5)
        client.on_connect = self._on_connect
        client.on_publish, client.on_message = self._on_publish, self._on_message
        client.connect_timeout = _TIMEOUT_S
        if any(broker.login):
            user, password = (each.decode(errors="replace") for each in broker.login)
            client.username_pw_set(user, password or None)
        if broker.tls:
            client.tls_set_context(broker.tls)
        if will:
            client.will_set(will.topic, will.payload, 1, will.retain)
        try:
            client.connect(broker.host, broker.port, _KEEPALIVE_S)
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
        return len(self.unanswered) < _MAX_UNANSWERED

    def publish(self, message: Message) -> None:
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        if message.expires_s:
            properties.MessageExpiryInterval = message.expires_s
        sent = self._client.publish(message.topic, message.payload, 1, message.retain, properties)
        self.unanswered[sent.mid] = message

    def subscribe(self, pattern: str) -> None:
        """Hear what is retained there, and from now on what others publish."""
        self._client.subscribe(pattern, options=SubscribeOptions(noLocal=True))

    def exchange(self, wait_s: float) -> None:
        """Paho's own loop cannot wait on a descriptor above 1023, which many cameras lead to."""
        client = self._client
        if (socket := client.socket()) and not (
            isinstance(socket, ssl.SSLSocket) and socket.pending()
        ):
            with selectors.DefaultSelector() as selector:
                selector.register(
                    socket, selectors.EVENT_READ | selectors.EVENT_WRITE * client.want_write()
                )
                selector.select(wait_s)
        if client.loop_read() or client.loop_write() or client.loop_misc():
            raise BrokerError(self._cause)

    def exchange_until(self, done: Callable[[], bool], timeout_s: float) -> bool:
        deadline_s = time.monotonic() + timeout_s
        while not done() and (left_s := deadline_s - time.monotonic()) > 0:
            self.exchange(left_s)
        return done()

    def close(self) -> None:
        """It says no goodbye, so that the broker sends the will."""
        if socket := self._client.socket():
            socket.close()

    def _on_connect(self, _: Client, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        if reason.is_failure:
            self._cause = f"it refused the connection: {reason}"

    def _on_publish(self, _: Client, __: Any, mid: int, reason: ReasonCode, ___: Any) -> None:
        message = self.unanswered.pop(mid)
        if reason.is_failure:
            self._on_refusal(f"{message.topic}: {reason}")

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        payload = message.payload.decode(errors="replace")
        self.heard.append(Message(message.topic, payload, message.retain))
