"""A number for each row that depends on its values, and not on how a file spells them.

Model files store sums of these, so a change here would make them forget their files.
"""

import math
import re
import zlib
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import BOOLEANS, MISSING_NUMBER, canonical, to_number
from rillet.rows.notation import PLAIN, YES_AND_NO, Notation
from rillet.rows.table import Column, Table, cast_numbers, factorize

# For each row: the hash of all its cells, and that of its features and label alone. The first's
# low byte stands for the label. That byte, and the second hash, are 0 if there is no label.
Hashes = NDArray[np.uint64]

LABEL_BYTE = 0xFF

_WORDS_FOR_NUMBERS = {*MISSING_NUMBER, *BOOLEANS, "inf", "infinity"}
# Text that `_number` is sure to take for text. Asking it about each of a column's IDs is slow.
_LETTER_FIRST = re.compile(r"[A-Za-z][!-/:-~]*+[0-9][!-~]*+")
_ANY_ID = re.compile(rf"{_LETTER_FIRST.pattern}|[0-9][-0-9Ee]*+[A-Za-z][!-~]*+")


def bad_row_hashes() -> Hashes:
    return np.zeros((1, 2), np.uint64)


def row_hashes(
    table: Table,
    targets: Targets,
    features: Mapping[int, str],
    others: Mapping[int, str],
    notations: Mapping[int, Notation],
) -> Hashes:
    """``features`` and ``others`` are names by position. A missing value counts as no cell."""
    labels = targets.values
    if targets.are_classes:
        labels = np.array([*(_of_text(str(canonical(c))) for c in targets.classes), np.nan])[labels]
    lesson = label = _cell_hashes(labels, "")
    for position, name in features.items():
        notation = notations.get(position, PLAIN)  # Whether yes is a number may change.
        notation = PLAIN if notation is YES_AND_NO else notation
        lesson = lesson + _cell_hashes(_numbers(table.columns[position], notation, True), name)
    whole = lesson
    for position, name in others.items():
        whole = whole + _cell_hashes(_numbers(table.columns[position], PLAIN, False), name)
    known = targets.known.astype(np.uint64)
    label_byte = (label % np.uint64(LABEL_BYTE) + np.uint64(1)) * known
    return np.column_stack([_mixed(whole) << np.uint64(8) | label_byte, _mixed(lesson) * known])


def feature_hashes(batch: Batch) -> NDArray[np.uint64]:
    """For each row, of its features and other keys."""
    total = np.zeros(len(batch), np.uint64)
    for column, feature in enumerate(batch.features):
        values = batch.values[:, column]
        if (raw := batch.categories.get(column)) is not None:
            used, places = np.unique(values, return_inverse=True)
            texts = (None if math.isnan(at) else canonical(raw[int(at)]) for at in used.tolist())
            values = np.array([np.nan if each is None else _of_text(each) for each in texts])[
                places
            ]
        total += _cell_hashes(values, feature.name)
    if batch.other_keys is not None:
        texts = (
            each and str([(key, canonical(each[key])) for key in sorted(each)])
            for each in batch.other_keys
        )
        total += _cell_hashes(np.array([_of_text(each) if each else np.nan for each in texts]), "")
    return _mixed(total)


def _numbers(column: Column, notation: Notation, is_feature: bool) -> NDArray[np.float64]:
    """Text that is no number gets one that stands for it."""
    if (numbers := cast_numbers(column, notation)) is not None:
        return numbers
    # Reading dates is slow, and a column that is left out needs only to be told apart.
    read = notation.read_text if is_feature else _plain_number
    codes, values = factorize(column)
    is_id, dated = (_LETTER_FIRST if is_feature else _ANY_ID).fullmatch, notation.reads_dates
    found = [
        _of_text(v) if type(v) is str and not dated and is_id(v) else _number(v, read, dated)
        for v in values
    ]
    return np.array(found)[codes]


def _number(value: object, read: Callable[[str], float], may_be_a_date: bool) -> float:
    try:
        if not isinstance(value, str):
            return to_number(value)
        text = value.strip()
        if text.lower() in _WORDS_FOR_NUMBERS:
            return to_number(text)
        return read(text) if may_be_a_date or not text[0].isalpha() else _of_text(text)
    except ValueError:
        return _of_text(str(value).strip())


def _plain_number(text: str) -> float:
    return float(text.replace(",", "."))


def _of_text(text: str) -> float:
    return zlib.crc32(text.encode(errors="surrogatepass")) * math.pi


def _cell_hashes(numbers: NDArray[np.float64], name: str) -> NDArray[np.uint64]:
    floats = np.add(numbers, 0.0, dtype=np.float64)  # Minus zero becomes zero.
    salt = np.uint64(zlib.crc32(name.encode(errors="surrogatepass")) * 0x9E3779B1 + 1)
    hashes = _mixed(floats.view(np.uint64) ^ salt)
    hashes[np.isnan(floats)] = 0
    return hashes


def _mixed(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's last step, after which each bit depends on all."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))
