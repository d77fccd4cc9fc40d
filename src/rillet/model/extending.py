"""Appending classes and categories to the names that a model knows."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace

from rillet.errors import StreamError
from rillet.limits import MAX_CLASSES, MAX_NAME_BYTES, NAMED_CATEGORIES
from rillet.model.snapshot import LearnedNames
from rillet.model.vocabulary import REFUSED_CLASS, Categories, NewNames, Vocabulary, keep_names
from rillet.rows.cells import canonical
from rillet.schema import listed


def extended(
    known: Vocabulary, classes: Iterable[Hashable], categories: Mapping[str, Iterable[Hashable]]
) -> Vocabulary:
    """A copy in which every old name keeps its code. Names that it has already are skipped."""
    if not isinstance(categories, Mapping):
        raise StreamError('categories must be lists by feature, such as {"valve": ["ajar"]}.')
    schema, labels = known.schema, listed(classes, "classes")
    if any(canonical(label) is None for label in labels):
        raise StreamError("A class to append is blank or missing. Give its name.")
    if schema.classes is not None:
        new: dict[str | None, Hashable] = {}
        for label in labels:
            if known.encode_label(label, []) == REFUSED_CLASS:
                new.setdefault(canonical(label), label)
        schema = replace(schema, classes=(*schema.classes, *new.values()))
    vocabulary = LearnedNames.of(known).added_to(schema, known.reads)
    for label in labels:
        names: NewNames = []
        if vocabulary.encode_label(label, names) == REFUSED_CLASS:
            raise StreamError(f"A model holds at most {MAX_CLASSES:,} classes. Add fewer.")
        keep_names(names)
    for feature, values in categories.items():
        table = _table_of(vocabulary, str(feature))
        for value in listed(values, f"categories of {feature!r}"):
            names = []
            if not table.encode(value, names) < NAMED_CATEGORIES:
                raise StreamError(
                    f"{str(value)[:40]!r} cannot be a category of {feature!r}, which names up to "
                    f"{NAMED_CATEGORIES} that are not blank or over {MAX_NAME_BYTES:,} bytes. "
                    "Leave it out."
                )
            keep_names(names)
    return vocabulary


def _table_of(vocabulary: Vocabulary, feature: str) -> Categories:
    features = vocabulary.schema.features
    tables = {features[j].name: each for j, each in vocabulary.categories.items() if each.named}
    if feature not in tables:
        nominal = ", ".join(repr(name[:40]) for name in list(tables)[:10])
        way_out = f"Give one of {nominal}." if tables else "It has none, so leave categories out."
        raise StreamError(f"{feature[:40]!r} is not a nominal feature of the model. {way_out}")
    return tables[feature]
