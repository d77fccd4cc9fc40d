"""A model's names as the MicroPython module keeps them: JSON lists in the order of their codes."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

from rillet.errors import DamagedModel, StreamError
from rillet.limits import NAMED_CATEGORIES
from rillet.model.labels import decode_label
from rillet.model.snapshot import LearnedNames
from rillet.model.vocabulary import Reads, Vocabulary
from rillet.rows.cells import canonical, json_label
from rillet.schema import Feature


def tables_of(vocabulary: Vocabulary, rows_refused: int) -> dict[str, Any]:
    features = vocabulary.schema.features
    return {
        "features": list(vocabulary.positions),
        "categories": {
            features[j].name: list(each.codes)
            for j, each in vocabulary.categories.items()
            if each.named
        },
        "classes": list(vocabulary.label_codes),
        "labels": list(map(json_label, vocabulary.labels.values())),
        "rows_refused": rows_refused,
        "reading": {
            "texts": vocabulary.texts,
            "dates": vocabulary.dates,
            "fine_buckets": Reads.TERMS in vocabulary.reads,
            "other_keys": vocabulary.takes_other_keys,
        },
    }


def with_tables(known: Vocabulary, tables: Any) -> tuple[Vocabulary, int]:
    """The device's names and then the export's others, as it merges them, and its refused rows."""
    try:
        if type(refused := tables["rows_refused"]) is int and 0 <= refused < 2**64:
            return _merged(known, tables), refused
    except (TypeError, ValueError, LookupError, AttributeError, StreamError):
        pass
    raise DamagedModel("its names are not valid")


def _merged(known: Vocabulary, tables: Any) -> Vocabulary:
    labels: dict[str, Hashable] = dict(
        zip(tables["classes"], map(decode_label, tables["labels"]), strict=True)
    )
    labels |= zip(known.label_codes, known.labels.values(), strict=True)
    own = tables_of(known, 0)
    texts = {
        name: _union(tables["categories"][name], each)[:NAMED_CATEGORIES]
        for name, each in own["categories"].items()
    }
    features = [_unless_reordered(each, texts.get(each.name, [])) for each in known.schema.features]
    is_closed = known.schema.classes is not None
    names = replace(
        LearnedNames.of(known),
        features=_union(tables["features"], own["features"])[len(features) : known.inputs],
        categories={
            each.name: texts[each.name][len(each.categories) :]
            for each in features
            if each.name in texts
        },
        classes=[] if is_closed else list(labels.items()),
    )
    classes = tuple(labels.values()) if is_closed else None
    schema = replace(known.schema, features=tuple(features), classes=classes)
    return names.added_to(schema, known.reads)


def _union(first: Iterable[str], then: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*first, *then]))


def _unless_reordered(feature: Feature, texts: list[str]) -> Feature:
    """A schema can list only the first categories, and the device may have met others first."""
    listed = list(map(canonical, feature.categories))
    return feature if texts[: len(listed)] == listed else replace(feature, categories=())
