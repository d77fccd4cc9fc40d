"""A model at one moment: what a file, a pickle and a copy are made from."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, Self

import rillet
from rillet._native.core import Core
from rillet.budget import OnFull
from rillet.errors import DamagedModel
from rillet.limits import CATEGORY_BUCKETS, MAX_CLASSES, NAMED_CATEGORIES
from rillet.model.vocabulary import NOTHING, Reads, Vocabulary
from rillet.rows.bookmarks import History
from rillet.rows.columns import Columns
from rillet.rows.windows import Pending
from rillet.schema import Feature, Schema, is_too_long


@dataclass(frozen=True)
class LearnedNames:
    """The names beyond the schema's, each kind in the order of its codes.

    Attributes
    ----------
    categories
        Canonical texts, by the name of their feature.
    classes
        The canonical text of each, and the label as first seen.
    unsettled, recoded, worded
        The features whose kind may still change, and the numeric ones that turned out nominal or
        text.
    """

    features: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)
    classes: list[tuple[str, Hashable]] = field(default_factory=list)
    unsettled: list[str] = field(default_factory=list)
    recoded: list[str] = field(default_factory=list)
    worded: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> Self:
        features, listed = vocabulary.schema.features, vocabulary.schema.classes or ()
        categories = {
            features[j].name: list(islice(each.codes, len(features[j].categories), None))
            for j, each in vocabulary.categories.items()
        }
        return cls(
            list(vocabulary.positions)[len(features) :],
            {name: texts for name, texts in categories.items() if texts},
            list(zip(vocabulary.label_codes, vocabulary.labels.values(), strict=True))[
                len(listed) :
            ],
            [features[j].name for j in sorted(vocabulary.unsettled)],
            [features[j].name for j in vocabulary.categories if vocabulary.is_recoded(j)],
            [features[j].name for j in vocabulary.texts if vocabulary.is_recoded(j)],
        )

    def added_to(self, schema: Schema, reads: Reads) -> Vocabulary:
        """The vocabulary that has learned these names. Raises ModelFileError if none could."""
        vocabulary = Vocabulary(schema, reads)
        numeric = {each.name: j for j, each in enumerate(schema.features) if each.kind == "numeric"}
        if not numeric.keys() >= {*self.unsettled, *self.recoded, *self.worded}:
            raise DamagedModel("a feature that is not numeric has changed its kind")
        vocabulary.unsettled = frozenset(numeric[name] for name in self.unsettled) or NOTHING
        vocabulary.settle(
            {
                numeric[name]: Feature(name, "nominal", is_unsettled=name in self.unsettled)
                for name in self.recoded
            }
            | {numeric[name]: Feature(name, "text") for name in self.worded}
        )
        for name, texts in self.categories.items():
            categories = vocabulary.categories.get(vocabulary.positions.get(name, -1))
            if categories is None:
                raise DamagedModel(f"{name[:40]!r} has categories but is not nominal")
            _extend(categories.codes, texts, categories.named, f"categories of {name[:40]!r}")
        _extend(vocabulary.positions, self.features, vocabulary.inputs, "features")
        most_classes = len(schema.classes) if schema.classes else MAX_CLASSES
        _extend(vocabulary.label_codes, (text for text, _ in self.classes), most_classes, "classes")
        vocabulary.labels |= {vocabulary.label_codes[text]: label for text, label in self.classes}
        return vocabulary


class Origin(NamedTuple):
    """An export, by the fingerprints that its checkpoints bear and the classes that it named."""

    model_fingerprint: int
    names_fingerprint: int
    classes: int


@dataclass(frozen=True)
class Lineage:
    """Whose checkpoints an export loads. It holds until the model learns another row or name."""

    rows_learned: int
    own: Origin
    predecessors: tuple[Origin, ...] = ()


@dataclass(frozen=True)
class Snapshot:
    """All that a model knows. Without a schema it has no names and no image.

    Attributes
    ----------
    options
        As given, so None where the budget chooses.
    image
        The engine's, and then as many zeros as the front end takes.
    pending
        The samples in the front end.
    columns, history, feed, lineage, rows_read, user_data, release
        What is kept beside the model, and has no effect on it. Each part of ``feed`` is JSON that
        ``learn`` writes, and is checked by whatever reads it.
    """

    learner: str
    budget_bytes: int | None
    on_full: OnFull
    seed: int
    options: dict[str, Any]
    schema: Schema | None = None
    names: LearnedNames = field(default_factory=LearnedNames)
    image: bytes = b""
    pending: Pending | None = None
    rows_refused: int = 0
    columns: Columns | None = None
    history: History = field(default_factory=History)
    feed: Mapping[str, Any] = field(default_factory=dict)
    lineage: Lineage | None = None
    rows_read: int = 0
    user_data: dict[str, Any] = field(default_factory=dict)
    release: str = field(default_factory=lambda: rillet.__version__)

    def __deepcopy__(self, memo: object) -> Self:
        # Nothing changes a snapshot, and a copy of a label need not equal the label.
        return self


def check_agreement(core: Core, vocabulary: Vocabulary, snapshot: Snapshot) -> None:
    """Raise ModelFileError unless an image is the one that these names and budget belong to."""
    if core.usage()["used_bytes"] != len(snapshot.image):
        raise DamagedModel("its image has another length")
    if core.budget() != snapshot.budget_bytes:
        raise DamagedModel("its image has another budget")
    if (classes := core.usage()["classes"]) != len(vocabulary.labels):
        raise DamagedModel(f"it names {len(vocabulary.labels)} of its {classes} classes")
    codes = core.category_codes()
    for position, categories in vocabulary.categories.items():
        if vocabulary.is_recoded(position):
            continue
        if categories.named:
            # Once a bucket is in use, the image no longer shows how many names there are.
            named = max(len(categories.codes), 2)
            agrees = codes[position] == named or codes[position] > NAMED_CATEGORIES
        else:
            agrees = codes[position] == CATEGORY_BUCKETS
        if not agrees:
            name = vocabulary.schema.features[position].name
            raise DamagedModel(f"its image has other categories of {name[:40]!r}")


def _extend(codes: dict[str, int], names: Iterable[str], most: int, what: str) -> None:
    for name in names:
        if name in codes or len(codes) >= most or is_too_long(name):
            raise DamagedModel(f"its {what} repeat, or are too many or too long")
        codes[name] = len(codes)
