"""Between a stream and a model that has read one before."""

from pathlib import Path
from typing import Any

from rillet.cli import messages
from rillet.cli.interrupts import interrupt_deferred
from rillet.errors import StreamError
from rillet.learners.model import Model
from rillet.rows.reading import ColumnReading
from rillet.schema import positional_names
from rillet.streams.description import some_of
from rillet.streams.source import Habits
from rillet.streams.stream import Stream


def habits_of(model: Model[Any]) -> Habits:
    if model._state is None:
        return Habits()
    coding, reading = model._state[1], model._columns or ColumnReading("")
    return Habits(
        features=coding.features(),
        target=coding.schema.target,
        header=reading.header,
        ignore=tuple(reading.ignored),
        weight=reading.weight,
    )


def check_columns(model: Model[Any], stream: Stream) -> None:
    """Refuse a stream that has none of the model's features, and warn if it lacks some."""
    known = [feature.name for feature in habits_of(model).features]
    given = [feature.name for feature in stream.schema.features]
    lacking = sorted(set(known).difference(given))
    if not lacking or (len(lacking) == len(known) and tuple(given) == positional_names(len(known))):
        return
    if len(lacking) == len(known):
        raise StreamError(
            f"{stream.name}: none of its columns ({some_of(given)}) is one of the model's "
            f"features ({some_of(known)}). Rename them, or give --no-header if it has no names."
        )
    messages.warn(f"{stream.name} has no column for {some_of(lacking)}, so that counts as missing.")


def save_model(model: Model[Any], stream: Stream, rows: int, path: Path) -> None:
    """Save the model with how the stream was read, and how far its `rows` reached."""
    with interrupt_deferred():
        model.rows_read = stream._position(rows)
        model._columns = stream._reading()
        model.save(path)
        messages.tell(f"Model written to {path}")
