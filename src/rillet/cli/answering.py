"""What ``learn`` and ``predict`` both do: open a feed for a model, and print its answers."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from rillet.cli import messages
from rillet.cli.feed_options import Format
from rillet.cli.model_streams import habits_of, warn_of_lacking
from rillet.cli.stopping import Stopped, StopSignals
from rillet.errors import OptionError
from rillet.feeding.feed import Feed, Rows
from rillet.feeding.formats import CsvAnswers, JsonAnswers
from rillet.feeding.keeper import Keeper
from rillet.feeding.steps import Stepper
from rillet.learners.model import Model
from rillet.report.text import printable
from rillet.streams.description import some_of
from rillet.streams.layout import no_feature_in_common
from rillet.streams.opening import catalogued, name_of, open_source
from rillet.streams.source import BadRow, ReadOptions, naming


@contextmanager
def opened_feed(
    given: str, options: ReadOptions, seed: int, model: Model[Any], *, labelled: bool
) -> Iterator[Feed]:
    """The columns have the roles that they had for the model, if it has a schema."""
    if model.schema is not None:
        habits = habits_of(model)
        header = options.header and habits.header
        options = replace(options, header=header, habits=habits, serves_model=True, schema=None)
    # Their roles are the model's already, and this stream need not have them.
    ignored = tuple(name for name in options.ignore if name not in options.habits.ignore)
    options = replace(options, ignore=ignored, wants_labels=labelled)
    if options.serves_model and options.habits.target is not None:
        options = replace(options, target=None, nominal=())
    stream = catalogued(given, seed, None) or given
    with naming(name := name_of(stream)):
        source, options = open_source(stream, options)
    with closing(source):
        if labelled and source.has_keys and not (options.label_column or options.habits.target):
            raise OptionError(
                f"{name} is JSON Lines, where no key is the last. Name the label with --target."
            )
        with naming(name):
            feed = Feed(name, source, options)
            if options.serves_model:
                _check_other_columns(feed, options)
        yield feed


def _check_other_columns(feed: Feed, options: ReadOptions) -> None:
    layout, habits, unseen = feed.layout, options.habits, feed.source.unseen_keys
    given = [each for each in layout.schema.features if each.name not in unseen]
    if feed.source.is_pipe:  # Its first row says little of the keys that others have.
        given = list(layout.schema.features) if given else []
    elif not given:
        names = [name for name in layout.names if name not in unseen]
        raise no_feature_in_common(names, [each.name for each in habits.features])
    warn_of_lacking(feed.name, habits.features, given)
    if layout.unknown:
        messages.warn(f"The model has no feature {some_of(layout.unknown)}, so that is ignored.")
    if not options.wants_labels:
        return
    if layout.target is None:
        label = habits.target or "the label"
        messages.warn(f"{feed.name} has no column for {label}, so nothing is learned.")
    elif habits.weight is not None and layout.weight is None:
        messages.warn(f"{feed.name} has no column for {habits.weight}, so each row weighs 1.")


class Answering:
    """Prints an answer for each row as soon as it has come.

    Attributes
    ----------
    answered, skipped : int
        Counts of rows.
    is_output_open : bool
        False once nothing reads the answers.
    """

    def __init__(
        self,
        feed: Feed,
        model: Model[Any],
        signals: StopSignals,
        output: Format,
        *,
        proba: bool,
        strict: bool,
    ) -> None:
        self.answered = self.skipped = 0
        self.is_output_open = True
        self._feed = feed
        self._model = model
        self._signals = signals
        self._strict = strict
        self._stepper = Stepper(model, with_probabilities=proba)
        kind = CsvAnswers if output is Format.CSV else JsonAnswers
        self._format = kind(feed.kept_names, model.classes if proba else None)
        self._keeper: Keeper | None = None

    def run(self, start: int, stop: int | None, keeper: Keeper | None = None) -> None:
        """Until the rows end or the output closes. Raises `Stopped` for a signal."""
        self._keeper = keeper
        self._print(self._format.header)
        pieces = self._feed.rows(start, stop)
        while self.is_output_open:
            with self._signals.waiting():
                piece = next(pieces, None)
            if piece is None:
                return
            if isinstance(piece, BadRow):
                self._skip(piece)
            else:
                self._answer(piece)

    def _skip(self, row: BadRow) -> None:
        if self._strict:
            raise row
        try:
            with self._signals.writing():
                messages.warn(f"Skipped {row}")
        except Stopped:
            messages.abandon(sys.stderr)
            raise
        with self._keeper.turn() if self._keeper else nullcontext():
            self.skipped += 1
            self._model.rows_read += 1

    def _answer(self, rows: Rows) -> None:
        keeper, start = self._keeper, 0
        while start < len(rows) and self.is_output_open:
            self._signals.check()
            most = keeper.rows_until_due if keeper else len(rows)
            with keeper.turn() if keeper else nullcontext():
                answers = self._stepper.step(rows.slice(start, start + most))
                self._model.rows_read += len(answers)
                self.answered += len(answers)
                self._print(self._format.text(answers))
            start += len(answers)

    def _print(self, text: str) -> None:
        if sys.stdout.isatty():
            text = "\n".join(map(printable, text.split("\n")))
        try:
            with self._signals.writing():
                print(text, end="", flush=True)
        except (BrokenPipeError, Stopped):
            self.is_output_open = False
            messages.abandon(sys.stdout)
