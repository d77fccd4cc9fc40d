"""Labels and categories as JSON, and back, without running or importing any code."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from rillet.errors import DamagedModel
from rillet.rows.cells import Verbatim, canonical, is_plain

_MISREAD = (TypeError, ValueError, ArithmeticError, LookupError, RecursionError)


class _Form(NamedTuple):
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


_FORMS: dict[type, _Form] = {
    float: _Form(str, float),
    bytes: _Form(bytes.hex, bytes.fromhex),
    date: _Form(date.isoformat, date.fromisoformat),
    datetime: _Form(datetime.isoformat, datetime.fromisoformat),
    Decimal: _Form(str, Decimal),
    Verbatim: _Form(str, Verbatim),
    tuple: _Form(
        lambda items: list(map(_write_item, items)), lambda items: tuple(map(_read, items))
    ),
}
_FORMS_BY_NAME = {kind.__name__.lower(): form for kind, form in _FORMS.items()}


def encode_label(label: Hashable, text: str | None, altered: set[str]) -> Any:
    """The label as JSON, or else ``text``: the canonical text by which the model knows it.

    In that case the names of the types at fault are added to ``altered``.
    """
    with suppress(*_MISREAD):
        stored = _write(label)
        if canonical(_read(stored)) == text:
            return stored
    altered.update(set(_items_at_fault(label)) or {type(label).__qualname__})
    return int(label) if isinstance(label, int) else text


def decode_label(stored: Any) -> Any:
    """Raises ModelFileError for what `encode_label` cannot have written."""
    with suppress(*_MISREAD):
        label = _read(stored)
        hash(label)
        if canonical(label) is not None:
            return label
    raise DamagedModel("a label or category cannot be read")


def _items_at_fault(label: Hashable) -> Iterator[str]:
    items = list(label) if type(label) is tuple else []
    while items:
        if type(item := items.pop()) is tuple:
            items += item
        elif not _keeps_its_text(item):
            yield f"{type(item).__qualname__} in a tuple"


def _keeps_its_text(item: object) -> bool:
    """A tuple is known by the repr of its items."""
    with suppress(*_MISREAD):
        return repr(_read(_write_item(item))) == repr(item)
    return False


def _write_item(item: object) -> Any:
    return _write(item.item() if isinstance(item, np.generic) else item)


def _write(value: object) -> Any:
    if is_plain(value):
        return value
    return {"type": type(value).__name__.lower(), "value": _FORMS[type(value)].write(value)}


def _read(stored: Any) -> Any:
    return stored if is_plain(stored) else _FORMS_BY_NAME[stored["type"]].read(stored["value"])
