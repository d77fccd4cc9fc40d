"""A broker's messages in order, each acknowledged only when it is done with."""

import base64
import queue
import threading
import time
import warnings
import zlib
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from rillet.errors import DamagedModel, RilletWarning
from rillet.formats.broker import MOST_IN_FLIGHT, Address, Connection
from rillet.limits import MAX_ROW_CHARACTERS

_POLL_SECONDS = 0.1
# Rows that pour in are cheaper in large blocks.
_POURING_SECONDS, _LONGEST_GATHERING = 0.002, 0.05
# A slow sender is silent for a few of its gaps, without being held up.
_QUIET_GAPS, _LONGEST_GAP = 3, 2.0


class _Receipt(NamedTuple):
    """A message's number is 0 if the broker expects no acknowledgement."""

    number: int
    checksum: int


_NO_RECEIPT = _Receipt(0, 0)


class Subscription(Connection):
    """With a ``client_id``, a message stays with the broker until `acknowledge` is called for it.

    One that comes again, because its acknowledgement was never sent or never arrived, is left out.
    ``held`` is what the method of that name gave before an earlier run stopped.
    """

    def __init__(self, address: Address, client_id: str = "", held: str | None = None) -> None:
        super().__init__(address, client_id)
        self._lines: queue.Queue[str] = queue.Queue(2 * MOST_IN_FLIGHT)
        self._lock = threading.Lock()
        # In the order of the messages, from the first that is not acknowledged.
        self._open, self._open_set, self._done = deque[_Receipt](), set[_Receipt](), 0
        self._latest = _unpacked(held or "")
        self._latest_set = set(self._latest)
        self._expects_session, self._has_session = held is not None, False
        # Since when the broker has been free to send the next, and how long that usually takes.
        self._sendable_at, self._usual_gap = time.monotonic(), 0.0
        self._most_open, self._has_warned = 1, False

    def take(self, characters: int) -> list[str]:
        """Wait for a message, and give the lines of those that have come by then."""
        lines: list[str] = []
        deadline = 0.0
        while characters > 0 and not (lines and time.monotonic() > deadline):
            try:
                lines.append(self._lines.get(timeout=_POURING_SECONDS if lines else _POLL_SECONDS))
            except queue.Empty:
                if lines:
                    break
                self.check()
                continue
            deadline = deadline or time.monotonic() + _LONGEST_GATHERING
            characters -= len(lines[-1])
        if not self.client_id:
            self.acknowledge(self._done + len(lines))
        return lines

    def has_more(self) -> bool:
        return not self._lines.empty()

    def is_stalled(self, quiet_seconds: float) -> bool:
        """Whether the broker may send no more until some are acknowledged.

        It need not say what its limit is. That is at least the most that it has ever let wait.
        """
        silence = time.monotonic() - self._sendable_at
        is_quiet = (
            silence > max(quiet_seconds, _QUIET_GAPS * self._usual_gap) and not self.has_more()
        )
        waiting = len(self._open_set)
        return 2 * waiting >= MOST_IN_FLIGHT or (is_quiet and waiting >= self._most_open)

    def held(self, messages: int) -> str:
        """For a checkpoint that holds so many: those of them that the broker might send again."""
        with self._lock:
            own = list(self._open)[: max(messages - self._done, 0)]
            receipts = [each for each in (*self._latest, *own) if each.number][-MOST_IN_FLIGHT:]
        return base64.b64encode(np.array(receipts, "<u4").tobytes()).decode()

    def acknowledge(self, messages: int) -> None:
        """The first so many."""
        with self._lock:
            receipts = [self._open.popleft() for _ in range(messages - self._done)]
            self._done, self._sendable_at = self._done + len(receipts), time.monotonic()
            receipts = [each for each in receipts if each.number]
            self._open_set.difference_update(receipts)
            self._latest += receipts
            self._latest_set.update(receipts)
            if len(self._latest) > 2 * MOST_IN_FLIGHT - len(receipts):
                self._latest = self._latest[-MOST_IN_FLIGHT:]
                self._latest_set = set(self._latest)
            for each in receipts:
                self._client.ack(each.number, 1)

    def _prepare(self, client: Any) -> None:
        client.on_message, client.on_subscribe = self._on_message, self._on_subscribe

    def _begin(self, *, has_session: bool) -> None:
        self._has_session = has_session
        if not has_session:
            with self._lock:  # Their numbers will be those of other messages.
                self._open = deque([_NO_RECEIPT] * len(self._open))
                self._open_set, self._latest, self._latest_set = set(), [], set()
            if self._expects_session:
                warnings.warn(
                    f"{self.address}: the broker has no session for {self.client_id}, so what was "
                    "sent meanwhile is not read. Turn on its persistence.",
                    RilletWarning,
                    stacklevel=1,
                )
        self._expects_session = bool(self.client_id)
        try:
            self._client.subscribe(self.address.topic, qos=1)
        except ValueError:
            self._fail("that is no topic. Give + and # a level each, and # only the last.")

    def _on_subscribe(
        self, client: Any, _: Any, number: int, reasons: Any, properties: Any
    ) -> None:
        if reasons[0].is_failure:
            self._fail(f"the broker refuses the topic ({reasons[0]}). Check the user's rights.")
        self._ready()

    def _on_message(self, client: Any, _: Any, message: Any) -> None:
        receipt = _Receipt(message.mid, zlib.crc32(message.payload)) if message.qos else _NO_RECEIPT
        with self._lock:
            if message.dup and receipt in self._open_set:
                return
            # Each subscription brings the topic's retained message again.
            is_stale = message.retain and self._has_session and not message.dup
            if is_stale or (message.dup and receipt in self._latest_set):
                client.ack(message.mid, message.qos)
                return
            self._open.append(receipt)
            self._open_set.update([receipt] if message.qos else ())
            self._most_open = max(self._most_open, len(self._open_set))
            before, self._sendable_at = self._sendable_at, time.monotonic()
            self._usual_gap += (min(self._sendable_at - before, _LONGEST_GAP) - self._usual_gap) / 4
        if self.client_id and not (message.qos or self._has_warned):
            self._has_warned = True
            warnings.warn(
                f"{self.address}: a message came with QoS 0, which the broker does not keep "
                "through a stop. Publish with QoS 1.",
                RilletWarning,
                stacklevel=1,
            )
        text = message.payload[:MAX_ROW_CHARACTERS].decode(errors="backslashreplace")
        line = text.replace("\r", " ").replace("\n", " ").strip() or "{}"
        while not self._is_closing:
            try:
                self._lines.put(f"{line}\n", timeout=_POLL_SECONDS)
            except queue.Full:
                continue
            break


def _unpacked(held: object) -> list[_Receipt]:
    try:
        words = np.frombuffer(base64.b64decode(str(held)), "<u4").reshape(-1, 2)
    except ValueError:
        raise DamagedModel("its list of messages is not valid") from None
    return [_Receipt(*each) for each in words.tolist()]
