"""A connection to an MQTT broker, which comes back by itself when the broker does."""

import ipaddress
import os
import re
import threading
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import unquote

from rillet.errors import OptionError, RilletWarning, StreamError, require

USERNAME, PASSWORD = "RILLET_MQTT_USERNAME", "RILLET_MQTT_PASSWORD"
CA_FILE, CERT_FILE, KEY_FILE = (
    "RILLET_MQTT_CA_FILE",
    "RILLET_MQTT_CERT_FILE",
    "RILLET_MQTT_KEY_FILE",
)

_TRUSTED = "RILLET_MQTT_PLAIN_PASSWORD"

# The messages that may be unacknowledged. It is well below the 65,535 numbers that they have.
MOST_IN_FLIGHT = 16_384

_SCHEME = re.compile(r"mqtts?:/", re.IGNORECASE)
_ADDRESS = re.compile(r"mqtt(s?)://(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?/(.+)", re.I | re.S)
_SECONDS_TO_CONNECT = 15
_LONGEST_PAUSE = 5
_FOR_EVER = 0xFFFFFFFF
_OTHER_PROTOCOL, _TAKEN_OVER = 0x84, 0x8E
_PASSING_REFUSALS = (0x88, 0x89, 0x97, 0x9F)  # Unavailable, busy or over a quota.


def is_broker(source: object) -> bool:
    return isinstance(source, str) and _SCHEME.match(source) is not None


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    topic: str
    has_tls: bool

    @classmethod
    def of(cls, text: str) -> Self:
        """An error does not repeat the text, which may hold a password."""
        if "@" in text and not _ADDRESS.fullmatch(text):
            raise OptionError(
                "A broker's address takes no user or password, which others could see in the list "
                f"of processes. Set {USERNAME} and {PASSWORD}."
            )
        if not (parts := _ADDRESS.fullmatch(text)) or not 0 < int(parts[4] or 1) < 65_536:
            raise OptionError(
                "The broker's address cannot be read. Write mqtt://HOST[:PORT]/TOPIC, or mqtts:// "
                "for TLS."
            )
        port = int(parts[4] or (8883 if parts[1] else 1883))
        return cls((parts[2] or parts[3]).lower(), port, unquote(parts[5]), bool(parts[1]))

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"mqtt{'s' * self.has_tls}://{host}:{self.port}/{self.topic}"

    @property
    def is_local(self) -> bool:
        with suppress(ValueError):
            return ipaddress.ip_address(self.host).is_loopback
        return self.host == "localhost"


class Connection:
    """It speaks MQTT 5, or else 3.1.1. With a ``client_id``, the broker keeps its session.

    Callbacks run on the library's thread.

    Attributes
    ----------
    failure
        Why it has given up, if it has.
    """

    def __init__(self, address: Address, client_id: str = "") -> None:
        self.address, self.client_id = address, client_id
        self._paho = require("paho.mqtt.client", "mqtt", "An mqtt:// address")
        self.failure: str | None = None
        self._answered = threading.Event()
        self._client: Any = None
        self._is_closing = self._is_up = self._needs_older = False

    def open(self) -> None:
        """Raises StreamError. Only a connection that has once been made is tried again."""
        for protocol in (self._paho.MQTTv5, self._paho.MQTTv311):
            self._connect(protocol)
            if not self._answered.wait(_SECONDS_TO_CONNECT):
                self.failure = (
                    "the broker does not answer. Check the port, and whether it needs mqtts://."
                )
            if self.failure:
                self.close()
            if not self._needs_older or protocol == self._paho.MQTTv311:
                break
            self.failure, self._is_closing = None, False
            self._answered.clear()
        self.check()

    def check(self) -> None:
        if self.failure:
            raise StreamError(f"{self.address}: {self.failure}")

    def close(self) -> None:
        """What was queued is sent first."""
        self._is_closing = True
        if self._client:
            self._client.disconnect()
            self._client.loop_stop()

    def _begin(self, *, has_session: bool) -> None:
        """After each connection. It is ready once it has called `_ready`."""
        self._ready()

    def _ready(self) -> None:
        self._answered.set()

    def _fail(self, cause: str) -> None:
        self.failure = self.failure or cause
        self._answered.set()

    def _prepare(self, client: Any) -> None:
        """Set further callbacks."""

    def _connect(self, protocol: int) -> None:
        paho, address, is_kept = self._paho, self.address, bool(self.client_id)
        is_new = protocol == paho.MQTTv5
        client = self._client = paho.Client(
            paho.CallbackAPIVersion.VERSION2,
            self.client_id,
            clean_session=None if is_new else not is_kept,
            protocol=protocol,
            manual_ack=True,
        )
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.reconnect_delay_set(1, _LONGEST_PAUSE)
        self._prepare(client)
        how = {}
        if is_new:
            properties = paho.Properties(paho.PacketTypes.CONNECT)
            properties.ReceiveMaximum = MOST_IN_FLIGHT
            properties.SessionExpiryInterval = _FOR_EVER * is_kept
            how = {"clean_start": not is_kept, "properties": properties}
        self._sign_in(client)
        try:
            client.connect(address.host, address.port, **how)
        except (OSError, ValueError) as error:
            way_out = "Check the address, and that the broker runs."
            if cause := getattr(error, "verify_message", None):
                way_out = (
                    f"Use the name in its certificate, and set {CA_FILE} for a private issuer."
                )
            cause = cause or getattr(error, "strerror", None) or error
            raise StreamError(f"{address}: cannot connect ({cause}). {way_out}") from None
        client.loop_start()

    def _sign_in(self, client: Any) -> None:
        user, password = os.environ.get(USERNAME), os.environ.get(PASSWORD)
        if password and not user:
            raise OptionError(f"{PASSWORD} is set, but {USERNAME} is not. Set both.")
        if password and not (
            self.address.has_tls or self.address.is_local or os.environ.get(_TRUSTED)
        ):
            raise OptionError(
                f"{self.address} would send the password unencrypted. Use mqtts:// or, on a "
                f"network that you trust, set {_TRUSTED}=1."
            )
        if user:
            client.username_pw_set(user, password)
        if self.address.has_tls:
            files = {name: os.environ.get(name) or None for name in (CA_FILE, CERT_FILE, KEY_FILE)}
            try:
                client.tls_set(*files.values())
            except (OSError, ValueError) as error:
                named = " and ".join(name for name, file in files.items() if file)
                cause = getattr(error, "strerror", None) or error
                raise OptionError(f"TLS cannot be set up ({cause}). Check {named}.") from None

    def _on_connect(self, client: Any, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        if not reason.is_failure:
            if self._answered.is_set():
                _tell(f"{self.address}: connected again.")
            self._is_up = True
            self._begin(has_session=flags.session_present)
        elif not (self._answered.is_set() and reason.value in _PASSING_REFUSALS):
            self._needs_older = reason.value == _OTHER_PROTOCOL
            self._fail(
                f"the broker refuses the connection ({reason}). Check {USERNAME} and {PASSWORD}."
            )

    def _on_disconnect(self, client: Any, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        was_up, self._is_up = self._is_up, False
        if self._is_closing:
            return
        if not self._answered.is_set():
            self._needs_older |= not (was_up or self.failure)
            self._fail(
                "the broker closed the connection. Check the port, and whether it needs mqtts://."
            )
        elif reason.value == _TAKEN_OVER:
            self._fail("another client has taken over its session. Stop that one.")
        elif was_up:
            _tell(f"{self.address}: the connection is lost. Trying again until it is back.")


def _tell(text: str) -> None:
    """Each time, where a warning would be given once."""
    warnings.warn_explicit(text, RilletWarning, __file__, 0)
