"""The features, categories and classes of a model, as its C header names them."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rillet.deploy.c_text import distinct, stem
from rillet.deploy.device_model import DeviceModel
from rillet.model.model import runner_of
from rillet.model.vocabulary import DATE_PARTS, Categories
from rillet.rows.cells import canonical
from rillet.schema import Feature, Kind, is_too_long


@dataclass(frozen=True)
class Constant:
    identifier: str
    value: int
    text: str


@dataclass(frozen=True)
class Column(Constant):
    """A feature, whose value is its position.

    Attributes
    ----------
    canonical_names
        What text is matched against, in the order of `categories`.
    """

    kind: Literal[Kind, "hour", "weekday"]
    categories: Sequence[Constant]
    canonical_names: Sequence[str]


def columns_of(device: DeviceModel, prefix: str) -> list[Column]:
    features, tables = device.vocabulary.features(), device.vocabulary.categories
    dates = set(runner_of(device.model).stored_columns().dates)
    stems = distinct([stem(feature.name) for feature in features])
    texts = [_category_texts(feature, tables.get(j)) for j, feature in enumerate(features)]
    category_stems = _category_stems(stems, texts)
    return [
        Column(
            f"{prefix}_FEATURE_{stems[j]}",
            j,
            feature.name,
            _kind(feature, is_date=feature.name in dates, has_codes=j in tables),
            [
                Constant(f"{prefix}_CATEGORY_{next(category_stems)}", code, text)
                for code, text in enumerate(texts[j])
            ],
            list(tables[j].codes) if j in tables else [],
        )
        for j, feature in enumerate(features)
    ]


def date_parts_of(device: DeviceModel, columns: Sequence[Column], prefix: str) -> list[Column]:
    """The positions at the end of a row, which hold each date's hour and weekday."""
    vocabulary = device.vocabulary
    parts = [(columns[j], part) for j in vocabulary.dates for part in DATE_PARTS]
    return [
        Column(
            date.identifier.replace(f"{prefix}_FEATURE_", f"{prefix}_{part.upper()}_OF_", 1),
            position,
            date.text,
            part,
            (),
            (),
        )
        for position, (date, part) in enumerate(parts, vocabulary.inputs)
    ]


def _kind(feature: Feature, *, is_date: bool, has_codes: bool) -> Kind:
    """As the learner takes it."""
    if feature.kind == "text" and has_codes:
        return "nominal"
    return "date" if feature.kind == "numeric" and is_date else feature.kind


def channels_of(device: DeviceModel, prefix: str) -> list[Constant]:
    names = device.front_end.channels if device.front_end else ()
    stems = distinct([stem(name) for name in names])
    return [Constant(f"{prefix}_CHANNEL_{stems[j]}", j, name) for j, name in enumerate(names)]


def classes_of(device: DeviceModel, prefix: str) -> list[Constant]:
    texts = [_text(label) for label in device.vocabulary.labels.values()]
    stems = distinct([stem(text) for text in texts])
    return [
        Constant(f"{prefix}_CLASS_{stems[label]}", label, text) for label, text in enumerate(texts)
    ]


def _category_texts(feature: Feature, table: Categories | None) -> list[str]:
    listed = [_text(category) for category in feature.categories]
    return listed + list(table.codes)[len(listed) :] if table else []


def _category_stems(features: Sequence[str], texts: Sequence[Sequence[str]]) -> Iterator[str]:
    joined = [
        f"{feature}_{category}"
        for feature, own in zip(features, texts, strict=True)
        for category in distinct([stem(text) for text in own])
    ]
    # Feature "a" with category "b c" would still meet feature "a b" with category "c".
    return iter(distinct(joined))


def _text(value: Hashable) -> str:
    """As the user wrote it, unless that is bytes or only fits once it is canonical."""
    text = str(value)
    return str(canonical(value)) if isinstance(value, bytes) or is_too_long(text) else text
