"""What ``learn`` and ``predict`` share: rows in and answers out, until a stop or the end."""

import hashlib
import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from rillet.cli import flags, output
from rillet.cli.help import ANSWERS, READING
from rillet.errors import NoHeader, NoRows, OptionError
from rillet.files import expanded
from rillet.formats import Purpose, ReadOptions
from rillet.formats.broker import Address, is_broker
from rillet.formats.live import is_true_pipe, wait_until_steady
from rillet.formats.subscription import Subscription
from rillet.model.model import Model, runner_of
from rillet.running.cores import usable_cores
from rillet.running.loop import Loop, Sink
from rillet.running.schedule import Schedule
from rillet.running.stopping import PATIENCE_SECONDS, Abandoned, StopSignals
from rillet.serving.answers import Answers, Format
from rillet.serving.bad_rows import BadRows
from rillet.serving.publishing import Publisher
from rillet.serving.resuming import options_for
from rillet.streams.matching import column_warnings
from rillet.streams.opening import open_reader
from rillet.streams.reader import Reader
from rillet.text import printable

# Each part that is written shows that the answers are still being read.
_CHARACTERS_AT_ONCE = 4096
_SECONDS_TO_LOOK_AGAIN = 0.1


@dataclass(frozen=True, kw_only=True)
class FeedFlags:
    keep: Annotated[
        list[str] | None,
        typer.Option(
            "--keep",
            metavar="COLUMN",
            help="Copy a column, such as an ID, into the answers. It is not used as a feature. "
            "Repeatable.",
            rich_help_panel=ANSWERS,
        ),
    ] = None
    id: Annotated[
        str | None,
        typer.Option(
            "--id",
            metavar="COLUMN",
            help="The column by which a later label finds its row. A row without a label is "
            "answered and waits. A later one with its ID and a label teaches it, and gets no "
            "answer. The ID is copied into the answers.",
            rich_help_panel=READING,
        ),
    ] = None
    proba: Annotated[
        bool, typer.Option("--proba", help="Add each class's probability.", rich_help_panel=ANSWERS)
    ] = False
    novelty: Annotated[
        bool,
        typer.Option(
            "--novelty",
            help="Add how unlike all that Braid was taught the row is, from 0 to 1. Above 0.5, "
            "it is probably of no known class.",
            rich_help_panel=ANSWERS,
        ),
    ] = False
    form: Annotated[
        Format | None,
        typer.Option(
            "--output",
            case_sensitive=False,
            help="The format of the answers.  [default: csv, or jsonl with --publish]",
            rich_help_panel=ANSWERS,
        ),
    ] = None
    publish: Annotated[
        str | None,
        typer.Option(
            "--publish",
            metavar="TOPIC",
            help="Send each answer as a JSON message to this topic of the stream's broker, or to "
            "an mqtt:// address, and print none.",
            rich_help_panel=ANSWERS,
        ),
    ] = None
    strict: Annotated[
        bool,
        typer.Option(
            "--strict",
            help="Stop at a malformed row. By default it is reported and skipped.",
            rich_help_panel=READING,
        ),
    ] = False
    follow: Annotated[
        bool,
        typer.Option(
            "--follow",
            help="Wait at the end of a file for more rows, as tail -F does.",
            rich_help_panel=READING,
        ),
    ] = False
    max_rows: Annotated[
        int | None,
        typer.Option(
            "--max-rows",
            metavar="N",
            min=1,
            help="Stop after the stream's first N rows, whether or not they have a label or were "
            "read before.",
            rich_help_panel=READING,
        ),
    ] = None

    @property
    def format(self) -> Format:
        return self.form or (Format.JSONL if self.publish else Format.CSV)


class Service:
    """A stream whose rows a model answers, on standard output or to a topic.

    Attributes
    ----------
    subscription : Subscription or None
        If the rows come from a broker, once they are being read.
    is_output_open : bool
    gave_up_waiting : bool
        Whether answers were lost to a reader that is still there.
    """

    def __init__(
        self, source: str, feed: FeedFlags, stream: flags.StreamFlags, purpose: Purpose
    ) -> None:
        self.stop, self.rows = StopSignals(service=True), BadRows(self.warn)
        if source == "-" and sys.stdin and is_true_pipe(sys.stdin):
            self.stop.leave_to_the_input()
        self.is_output_open, self.gave_up_waiting = True, False
        self._source, self._flags, self._seed = source, feed, stream.stream_seed
        self._answers: Answers | None = None
        self._address = Address.of(source) if is_broker(source) else None
        self.subscription: Subscription | None = None
        self._publisher = _publisher(feed, self._address)
        self._options = ReadOptions(
            stream.columns(feed.keep, id=feed.id),
            max_rows=feed.max_rows,
            purpose=purpose,
            skips_bad_rows=not feed.strict,
            follows=feed.follow,
            stop=self.stop,
        )

    def readers(self, model: Model, path: Path) -> Iterator[Reader]:
        """One or, with --follow, one for each file that takes the name."""
        try:
            if self._publisher:
                with self.stop.waiting():
                    self._publisher.open()
            yield from self._readers(model, path)
        finally:
            for connection in filter(None, (self.subscription, self._publisher)):
                connection.close()

    def _readers(self, model: Model, path: Path) -> Iterator[Reader]:
        while True:
            with closing(reader := self._opened(model, path)):
                yield reader
            if not reader.is_followed or reader.tally.rows_given == reader.max_rows:
                return
            if reader.max_rows:
                left = reader.max_rows - reader.tally.rows_given
                self._options = replace(self._options, max_rows=left)
            with self.stop.waiting():
                wait_until_steady(expanded(self._source))

    def prepare(self, model: Model, reader: Reader) -> Answers:
        """Raises OptionError, before anything is printed or saved, for answers that cannot be."""
        self.rows.is_live, self.rows.hop = reader.is_pipe or self._flags.follow, reader.hop
        kept, given = reader.columns.keep, self._flags
        return self._answers or Answers(
            model,
            kept,
            given.format,
            self._publish if self._publisher else self._print,
            proba=given.proba,
            novelty=given.novelty,
        )

    def run(self, model: Model, answers: Answers, schedule: Schedule, *sinks: Sink) -> None:
        """To the end, or until `Stopped`."""
        if self._answers is None:
            self._answers = answers
            self._print(output.lacking_line_end() + answers.header)
        try:
            loop = Loop(schedule, self.stop, jobs=usable_cores())
            loop.run([runner_of(model)], [self.rows, answers, *sinks])
            self.rows.note_end()
        finally:
            self.rows.tell_the_rest()

    def conclude(self) -> None:
        if self.gave_up_waiting:
            output.tell(
                "Error: the last answers were lost, since the program that reads them took none "
                f"in the {PATIENCE_SECONDS} seconds after the stop, or before a second Ctrl-C."
            )
            raise typer.Exit(output.FAILED)

    def warn(self, text: str) -> None:
        try:
            with self.stop.writing():
                output.warn(text)
        except Abandoned:
            output.abandon(sys.stderr)

    def _opened(self, model: Model, path: Path) -> Reader:
        """The columns have the roles that they had for the model, if it has a schema."""
        options, reader = options_for(model, path, self._options), None
        if self._address:
            held = (
                runner_of(model).feed.get("messages") if options.purpose is Purpose.LEARN else None
            )
            client_id = _client_id(options.purpose, path, self._address)
            self.subscription = Subscription(self._address, client_id, held)
        with self.stop.waiting():
            while reader is None:
                try:
                    reader = open_reader(self.subscription or self._source, options, self._seed)
                except NoRows:
                    if not (options.follows and expanded(self._source).is_file()):
                        raise
                    time.sleep(_SECONDS_TO_LOOK_AGAIN)
                except NoHeader:  # A logger need not notice that its file was emptied.
                    if not (options.follows and options.serves_model):
                        raise
                    options = replace(options, columns=replace(options.columns, header=False))
        for warning in column_warnings(reader, options):
            output.warn(warning)
        return reader

    def _publish(self, text: str) -> None:
        assert self._publisher is not None
        try:
            with self.stop.writing():
                self._publisher.publish(text)
        except Abandoned:
            raise OSError(
                f"{self._publisher.address} did not take the last answers, so the model stays at "
                "its last checkpoint."
            ) from None

    def _print(self, text: str) -> None:
        if sys.stdout.isatty():
            text = "\n".join(map(printable, text.split("\n")))
        try:
            for start in range(0, len(text), _CHARACTERS_AT_ONCE):
                with self.stop.writing():
                    print(text[start : start + _CHARACTERS_AT_ONCE], end="", flush=True)
        except (OSError, Abandoned) as error:
            if isinstance(error, OSError) and not output.is_closed_pipe(error):
                raise
            self.is_output_open, self.gave_up_waiting = False, isinstance(error, Abandoned)
            output.abandon(sys.stdout)
            self.stop.request()


def _publisher(feed: FeedFlags, source: Address | None) -> Publisher | None:
    if feed.publish is None:
        return None
    if feed.format is not Format.JSONL:
        raise OptionError("--publish sends each answer as JSON. Leave out --output.")
    if is_broker(feed.publish):
        return Publisher(Address.of(feed.publish), source)
    if source is None or not feed.publish:
        raise OptionError("--publish names no broker or no topic. Write mqtt://HOST[:PORT]/TOPIC.")
    return Publisher(replace(source, topic=feed.publish), source)


def _client_id(purpose: Purpose, path: Path, address: Address) -> str:
    """The same for each run of one command, and within the 23 characters that all brokers take."""
    parts = purpose.name, os.path.realpath(expanded(path)), address.topic
    digest = hashlib.sha256(ascii(parts).encode()).hexdigest()
    return os.environ.get("RILLET_MQTT_CLIENT_ID") or f"rillet{digest[:17]}"
