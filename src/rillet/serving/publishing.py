"""Answers that go to a topic of an MQTT broker."""

import threading
from typing import Any

from rillet.errors import OptionError
from rillet.formats.broker import Address, Connection

_POLL_SECONDS = 0.1


class Publisher(Connection):
    """``source`` is where the rows come from, if that is a broker too."""

    def __init__(self, address: Address, source: Address | None) -> None:
        super().__init__(address)
        if {"+", "#"} & {*address.topic}:
            raise OptionError(f"--publish {address} has a wildcard. Name one topic.")
        is_same_broker = (
            source
            and source.port == address.port
            and (source.host == address.host or (source.is_local and address.is_local))
        )
        if source and is_same_broker and self._paho.topic_matches_sub(source.topic, address.topic):
            raise OptionError(
                f"--publish {address} is among the topics that are read, so each answer would come "
                "back as a row. Name another."
            )
        self._confirmed = threading.Semaphore(0)

    def publish(self, lines: str) -> None:
        """A message for each line. It waits until the broker has them all, however long that is."""
        messages = lines.split("\n")[:-1]
        for message in messages:
            self._client.publish(
                self.address.topic, message.encode(errors="backslashreplace"), qos=1
            )
        for _ in messages:
            while not self._confirmed.acquire(timeout=_POLL_SECONDS):
                self.check()
        self.check()

    def _prepare(self, client: Any) -> None:
        client.on_publish = self._on_publish

    def _on_publish(self, client: Any, _: Any, number: int, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self._fail(f"the broker refuses the answers ({reason}). Check the user's rights.")
        self._confirmed.release()
