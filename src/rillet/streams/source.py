"""What a format must provide to be read as a stream."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import MappingProxyType

from rillet.errors import StreamError
from rillet.rows.columns import Table
from rillet.rows.notation import Notation
from rillet.schema import Feature, Schema, positional_names
from rillet.streams.bookmarks import Opening
from rillet.streams.stream import Drift


class BadRow(StreamError):
    """A row that cannot be read, after which the next one can."""


class NoRows(StreamError):
    """A source that ends before its first row."""


Piece = Table | BadRow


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
    classes: tuple[Hashable, ...] = ()
    spare_features: int = 0
    notations: Mapping[str, str] = field(default_factory=dict)

    @property
    def width(self) -> int:
        """How many columns that stream had."""
        others = len(self.ignore) + (self.weight is not None) + 1
        return len(self.features) + others

    def column_names(self, count: int) -> tuple[str, ...] | None:
        """Names for the same columns without a header, with the label or without it."""
        features = tuple(feature.name for feature in self.features)
        numbered = positional_names(self.width)
        if not {*features, *self.ignore} <= set(numbered):
            label = self.target or ReadOptions().label_name(features)
            return (*features, label)[:count] if count - len(features) in (0, 1) else None
        if count == self.width - 1 and self.target in numbered:
            return tuple(name for name in numbered if name != self.target)
        is_foreign = count == len(features) + 1 and self.target not in (None, *numbered)
        return (*features, str(self.target)) if is_foreign else None


@dataclass(frozen=True)
class ReadOptions:
    """The options of `open_stream`, and those of a feed.

    Attributes
    ----------
    keep
        Columns to pass through, which are then no features.
    skips_bad_rows
        Whether reading will go on after a row that cannot be read.
    serves_model
        Whether the habits fix the features, and the label's column may be absent.
    wants_labels
        False if the rows are only predicted.
    """

    target: str | None = None
    header: bool = True
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    weight: str | None = None
    schema: Schema | None = None
    max_rows: int | None = None
    keep: tuple[str, ...] = ()
    skips_bad_rows: bool = False
    serves_model: bool = False
    wants_labels: bool = True
    # A generated stream has no use for them, so they alone do not make the options differ.
    habits: Habits = field(default=Habits(), compare=False)

    @property
    def label_column(self) -> str | None:
        """The target, from the options or else from the schema."""
        return self.schema.target if self.target is None and self.schema else self.target

    @property
    def spare_features(self) -> int:
        """How many new names may become features."""
        return self.schema.spare_features if self.schema else self.habits.spare_features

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
        if self.serves_model and (names := self.habits.column_names(count)):
            return names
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
    is_pipe
        Whether rows come only once, and may be slow to.
    has_keys
        Whether each row names its values, so that their order means little.
    unseen_keys
        Columns that are expected, but that no row of the sample has.
    opening
        What a file is known by.
    """

    sample: Table
    notations: Mapping[str, Notation] = MappingProxyType({})
    semicolons: bool = False
    remarks: tuple[str, ...] = ()
    drifts: tuple[Drift, ...] = ()
    can_read_ahead: bool = False
    is_pipe: bool = False
    has_keys: bool = False
    unseen_keys: tuple[str, ...] = ()
    opening: Opening | None = None

    @abstractmethod
    def tables(self) -> Iterator[Table]:
        """All rows from the start. Good rows are yielded before a later row's error is raised."""

    def pieces(self) -> Iterator[Piece]:
        """As `tables`, but a row that cannot be read is yielded in its place, where it can be."""
        return self.tables()

    def bookmark(self, rows: int) -> str | None:
        """What tells this source from others once so many rows are passed; None if nothing can."""
        return self.opening.bookmark(rows) if self.opening else None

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
        kind = NoRows if isinstance(error, NoRows) else StreamError
        raise kind(f"{name}: {error}") from None
