"""What a format must provide to be read as a stream."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import MappingProxyType

from rillet.errors import StreamError
from rillet.rows.columns import Table
from rillet.rows.notation import Notation
from rillet.schema import Feature, Schema, positional_names
from rillet.streams.stream import Drift


@dataclass(frozen=True)
class Habits:
    """How a model's earlier stream was read.

    Each holds where the columns that it names are there, and no option says otherwise.
    """

    features: tuple[Feature, ...] = ()
    target: str | None = None
    header: bool = True
    ignore: tuple[str, ...] = ()
    weight: str | None = None


@dataclass(frozen=True)
class ReadOptions:
    """The options of `open_stream`."""

    target: str | None = None
    header: bool = True
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    weight: str | None = None
    schema: Schema | None = None
    max_rows: int | None = None
    # A generated stream has no use for them, so they alone do not make the options differ.
    habits: Habits = field(default=Habits(), compare=False)

    @property
    def label_column(self) -> str | None:
        """The target, from the options or else from the schema."""
        return self.schema.target if self.target is None and self.schema else self.target

    def feature_names(self, count: int) -> tuple[str, ...]:
        """Names for features that come by position."""
        if self.schema is None:
            return positional_names(count)
        if count != len(self.schema.features):
            raise StreamError(
                f"the rows have {count} features, but the schema has {len(self.schema.features)}. "
                "Columns without names are matched by position, so list each one."
            )
        return tuple(feature.name for feature in self.schema.features)

    def column_names(self, count: int) -> tuple[str, ...]:
        """Names for columns that come by position, with the label among them."""
        if self.schema is None or len(self.schema.features) != count - 1:
            return positional_names(count)
        names, numbered = self.feature_names(count - 1), positional_names(count)
        if set(names) <= set(numbered):
            return numbered
        label = self.label_name(names)
        position = numbered.index(label) if label in numbered else count - 1
        return (*names[:position], label, *names[position:])

    def label_name(self, features: Sequence[str], own_name: object = None) -> str:
        """A column name for labels that come apart from their features."""
        if self.label_column is not None:
            return self.label_column
        name = own_name if isinstance(own_name, str) else "label"
        while name in features:
            name += "_"
        return name


class Source(ABC):
    """Raw columns, the label's among them, a bounded number of rows at a time.

    Attributes
    ----------
    sample
        The first rows, from which kinds are settled.
    notations
        How columns write their numbers, by name, where the source says so.
    semicolons
        Whether semicolons separate the fields, which hints at decimal commas.
    remarks
        What is unusual about the source, for its description.
    """

    sample: Table
    notations: Mapping[str, Notation] = MappingProxyType({})
    semicolons: bool = False
    remarks: tuple[str, ...] = ()
    drifts: tuple[Drift, ...] = ()
    can_read_ahead: bool = False

    @abstractmethod
    def tables(self) -> Iterator[Table]:
        """All rows from the start. Good rows are yielded before a later row's error is raised."""

    def labelled_rows(self, target: int) -> int | None:
        """How many rows have a value in this column, where that is known in advance."""
        return None

    def progress(self) -> float | None:
        """The share read so far, where that can be told."""
        return None

    def close(self) -> None:  # noqa: B027 (most sources hold nothing)
        """Let go of anything that is held open."""


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the stream's name in front of any StreamError."""
    try:
        yield
    except StreamError as error:
        if str(error).startswith(f"{name}: "):
            raise
        raise StreamError(f"{name}: {error}") from None
