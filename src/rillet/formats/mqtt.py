"""JSON messages from an MQTT broker, each of which is one row."""

from collections.abc import Iterator
from itertools import chain

from rillet.errors import BadRow
from rillet.formats import ReadOptions
from rillet.formats.jsonl import JsonLinesSource, shows_features
from rillet.formats.subscription import Subscription
from rillet.formats.text import BLOCK_CHARACTERS, TextReader
from rillet.rows.frames import Row


class _Lines(TextReader):
    """A line for each message."""

    def __init__(self, subscription: Subscription) -> None:
        self._subscription = subscription
        # One with a session has an owner, who closes it after the last acknowledgement.
        self.close = (lambda: None) if subscription.client_id else subscription.close
        self.path, self.is_pipe, self.is_compressed, self.remarks = None, True, False, ()
        self.line, self.characters = 1, 0
        self._text, self._taken_since_row, self._lacks_line_end = "", 0, False

    def take(self, size: int = BLOCK_CHARACTERS // 2) -> str:
        text, self._text = self._text or "".join(self._subscription.take(size)), ""
        self.line += text.count("\n")
        self.characters += len(text)
        return text

    def has_more(self) -> bool:
        return bool(self._text) or self._subscription.has_more()


class MqttSource(JsonLinesSource):
    """A message that holds nothing is a bad row, so that rows and messages are numbered alike."""

    def __init__(self, subscription: Subscription, options: ReadOptions) -> None:
        lines, blocks = _Lines(subscription), list[str]()
        try:
            subscription.open()
            while not (blocks and shows_features(blocks[-1], options)):
                blocks.append(lines.take())
            lines.put_back(head := "".join(blocks))
            super().__init__(lines, head, options)
        except BaseException:
            subscription.close()
            raise

    def _rows(self, block: str, first_line: int) -> Iterator[tuple[int, Row | BadRow]]:
        expected, end = first_line, first_line + block.count("\n")
        for line, row in chain(super()._rows(block, first_line), [(end, None)]):
            for empty in range(expected, line):
                yield empty, BadRow(f"message {empty} has no value. Send a JSON object.")
            if row is not None:
                yield line, row
            expected = line + 1
