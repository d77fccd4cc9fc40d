"""From Braid's layout 1 to layout 2.

The additive model, the learned distance, the trees and the newest rows carry over. The store is
filled from the window, and the network is dropped. The result need only be sound: the core
divides the budget anew at the next row.
"""

from bisect import bisect_left
from dataclasses import replace
from typing import Any

import numpy as np

from rillet.errors import DamagedModel
from rillet.learners.migrations import braid_scales
from rillet.learners.migrations.braid_layouts import (
    BLOCK_BYTES,
    CLASS,
    FITTING_BYTES,
    HEADER,
    HEADER_FIELDS,
    MEMORY,
    NODE,
    SCREEN_BYTES,
    STATE_1,
    STATE_2,
    STATE_AT,
    Array,
    Shape,
)
from rillet.limits import MAX_CLASSES, UNBOUNDED_BRAID

_LEARNER_AND_LAYOUT = slice(52, 54), bytes([9, 1])
_SCRATCH_BLOCK, _BRAID_BLOCK, _BELOW_NODE = 1, 12, 1

# The old voice of each new expert. The store's is the flat vote's.
_VOICES, _OLD_NETWORK, _LOUDEST_VOICE = [0, 6, 2, 1, 4, 5], 3, 16
_NEAREST, _ADDITIVE, _STORED = 0, 2, 3

# The additive model and the store share the network's voice. On a steady stream the store also
# gets part of the window's, and all of it if too few of its old rows have their class in the new.
_NETWORK_SHARES, _WINDOW_SHARE = (0.5, 0.3), 0.3
_STEADY_AGE_PENALTY, _ENOUGH_ROWS = 0.1, 0.9

_LEAST_WINDOW, _MOST_STORED_ROWS, _STORE_SHARE = 2, 2048, 0.5
_QUANTILE_BYTES, _KNOWN_ROWS = 5, 20
_REMEMBERED_ROWS, _LATEST_GAPS, _LONGEST_GAP = 16384, 16, 1024
_LEAST_TURNS = -30000


def migrated(image: bytes) -> bytes:
    """The same bytes, unless they start with an image of layout 1. Raises ModelFileError."""
    place, marks = _LEARNER_AND_LAYOUT
    screen_at = STATE_AT + STATE_1.itemsize
    if image[place] != marks or len(image) < screen_at + SCREEN_BYTES:
        return image
    old_image = np.frombuffer(image, np.uint8)
    header, old = (
        old_image[:STATE_AT].view(HEADER)[0],
        old_image[STATE_AT:screen_at].view(STATE_1)[0],
    )
    features = int.from_bytes(image[screen_at : screen_at + 2], "little")
    shape = Shape(features, int(header["nominal"]), int(header["classes"]))
    used = max(int(header["top"]), int(header["minimum"]))
    if not (
        shape.nominal <= features
        and shape.classes <= MAX_CLASSES
        and old["head"] < old["window"]
        and max(old["held"], _LEAST_WINDOW) <= old["window"]
        and shape.image_bytes(old) == header["top"]
        and used <= min(len(image), header["budget"])
        and shape.nominal == braid_scales.count_nominal(shape.frames(old_image, STATE_1)[0])
    ):
        raise DamagedModel("its image is not a sound model")
    # The core refuses whatever damaged values come to.
    with np.errstate(all="ignore"):
        return _convert(old_image, header, old, shape).tobytes() + image[used:]


def _convert(image: Array, header: Any, old: Any, shape: Shape) -> Array:
    old_tables = shape.tables(image, old)
    budget = int(header["budget"])
    skewed = braid_scales.has_logarithms(shape.frames(image, STATE_1)[0])
    state = _state(old, shape, UNBOUNDED_BRAID if budget == 2**32 - 1 else budget, skewed)
    # Layout 1 could learn only from mixed classes, and one run must not cost it its trees.
    state["turns"] = max(-int(header["rows"]), _LEAST_TURNS)
    new_image = _blank(image, shape, state)
    tables = shape.tables(new_image, state)
    for name in ("linear", "categories", "prior", "metric", "grove 0", "grove 1"):
        tables[name][:] = old_tables[name]

    rows = np.roll(old_tables["window"], -int(old["head"]), axis=1)[:, : old["held"]]
    codes = _convert_frames(image, new_image, shape, tables)
    rows[: shape.features] = np.take_along_axis(codes, rows[: shape.features], axis=1)
    tables["window"][:, : state["held"]] = rows[:, : state["held"]]
    _redraw_curves(old_tables, tables, codes, rows, shape.frames(new_image, STATE_2)[0])
    for g in range(2):
        tables[f"grove {g}"][:, :FITTING_BYTES] = 0
        tables[f"nodes {g}"][:] = old_tables[f"nodes {g}"]
        nodes = tables[f"nodes {g}"].ravel().view(NODE)
        tests = (nodes["kind"] == _BELOW_NODE) & (nodes["feature"] < shape.features)
        nodes["code"][tests] = codes[nodes["feature"][tests], nodes["code"][tests]]
    if state["store"]:
        labels = np.array([1, 256])[: shape.row_bytes - shape.features] @ rows[shape.features :]
        _fill_store(tables, rows, labels, int(header["rows"]), float(old["usual_weight"]))
        enough = not len(labels) or np.isin(labels, labels[: state["held"]]).mean() >= _ENOUGH_ROWS
        steady = old["age_penalty"] < _STEADY_AGE_PENALTY
        moved = state["voices"][_NEAREST, 0] * (_WINDOW_SHARE * steady if enough else 1)
        state["voices"][[_NEAREST, _STORED], 0] += -moved, moved
    state["voices"][:, 0] = state["voices"][:, 0].clip(-_LOUDEST_VOICE, _LOUDEST_VOICE)
    new_image[STATE_AT:][: STATE_2.itemsize] = np.frombuffer(state.tobytes(), np.uint8)
    return new_image


def _state(old: Any, shape: Shape, budget: int, skewed: bool) -> Any:
    state = np.zeros(1, STATE_2)[0]
    for name in {*old.dtype.names} & {*state.dtype.names} - {"budget", "head", "voices"}:
        state[name] = old[name]
    state["voices"] = old["voices"][_VOICES]
    if old["units"]:
        state["voices"][[_ADDITIVE, _STORED], 0] += np.multiply(
            _NETWORK_SHARES, old["voices"][_OLD_NETWORK, 0]
        )

    def spare_with(window: int) -> int:
        state["window"], state["reach"] = window, min(window, old["reach"])
        state["held"] = min(window, old["held"])
        state["groves"]["rows"] = np.minimum(old["groves"]["rows"], window)
        return budget - shape.image_bytes(state)

    # The core would make room for a store at the cost of the window, and start it empty.
    state["store"] = max(shape.classes, _LEAST_WINDOW)
    if spare_with(_LEAST_WINDOW) < 0:
        state["knots"] = 0
    if spare_with(_LEAST_WINDOW) < 0:
        state["knots"], state["store"] = old["knots"], 0
    if skewed:
        room = spare_with(_LEAST_WINDOW) // 2 // (_QUANTILE_BYTES * shape.features)
        state["quantiles"] = max(0, min(room // 8 * 8, 16))
    if state["store"]:
        more = int(_STORE_SHARE * spare_with(_LEAST_WINDOW)) // (shape.row_bytes + 1)
        wanted = min(int(old["held"]), int(state["store"]) + more, _MOST_STORED_ROWS)
        state["store"] = max(wanted, state["store"])
    too_many = bisect_left(
        range(int(old["window"]) + 1), True, lo=_LEAST_WINDOW, key=lambda rows: spare_with(rows) < 0
    )
    spare_with(max(too_many - 1, _LEAST_WINDOW))
    return state


def _blank(old_image: Array, shape: Shape, state: Any) -> Array:
    """An image with its header and blocks."""
    least = np.zeros(1, STATE_2)[0]
    least["window"] = _LEAST_WINDOW
    minimum = replace(shape, classes=max(shape.classes, 2)).image_bytes(least)
    start, top = shape.heap_at(STATE_2), shape.image_bytes(state)
    image = np.zeros(max(top, minimum), np.uint8)
    screen_at, root = STATE_AT + STATE_2.itemsize, start + shape.scratch_bytes
    image[:STATE_AT] = old_image[:STATE_AT]
    image[screen_at:][:SCREEN_BYTES] = old_image[STATE_AT + STATE_1.itemsize :][:SCREEN_BYTES]

    header = image[:STATE_AT].view(HEADER)[0]
    header["layout"], header["screen"], header["minimum"] = 2, screen_at, minimum
    header["start"], header["top"], header["scratch"], header["root"] = start, top, start, root
    header["peak"] = max(header["peak"], len(image))
    blocks = (start, root, _SCRATCH_BLOCK, "scratch"), (root, top, _BRAID_BLOCK, "root")
    for at, end, kind, link in blocks:
        words = (end - at) // BLOCK_BYTES << 8 | kind << 1 | 1, HEADER_FIELDS[link][1]
        image[at : at + BLOCK_BYTES].view("<u4")[:] = words
    return image


def _convert_frames(old: Array, new: Array, shape: Shape, tables: dict[str, Array]) -> Array:
    """Returns each feature's new code for each old one."""
    (before, old_rests), (after, rests) = shape.frames(old, STATE_1), shape.frames(new, STATE_2)
    codes = np.empty((shape.features, 256), np.uint8)
    for j in range(shape.features):
        offsets, levels = tables["quantiles"][j].view("<f4"), tables["levels"][j]
        codes[j] = braid_scales.convert(before[j], int(old_rests[j]), after[j], offsets, levels)
        rests[j] = old_rests[j] * braid_scales.keeps_rest(before[j])
    return codes


def _redraw_curves(
    old: dict[str, Array], new: dict[str, Array], codes: Array, rows: Array, frames: Array
) -> None:
    """Fit each curve to give its new codes what the old ones got, where the window has them."""
    if not len(new["knots"]) or not len(old["linear"]):
        return
    numeric = np.flatnonzero(frames["anchors"] != braid_scales.NOMINAL_FRAME)
    width = old["knots"].shape[1] // 2
    before, after = (
        each["knots"].view("<i2").reshape(-1, len(numeric), width) for each in (old, new)
    )
    slopes, every = old["linear"].view("<i2")[1:], np.arange(256)
    squeezed = (every - 128) * 3 / 127
    values = np.clip(squeezed * (0.7 + 0.3 * squeezed**2), -3, 3)

    def shares(along: Array) -> Array:
        """Of each knot, at these parts of the way from the first to the last."""
        return np.clip(  # type: ignore[no-any-return]
            1 - np.abs(along[:, None] * (len(before) - 1) - np.arange(len(before))), 0, 1
        )

    old_shares = shares(np.clip(every - 32, 0, 191) / 192)
    for curve, j in enumerate(numeric):
        wanted = old_shares @ before[:, curve]
        wanted[:, 1:] += np.outer(values - values[codes[j]], slopes[j])
        counts = np.bincount(rows[j], minlength=256)[codes[j]]
        weights = np.sqrt(counts + 0.001 * counts.sum() + 0.01)[:, None]
        fitted = np.linalg.lstsq(shares(codes[j] / 256) * weights, wanted * weights, rcond=None)[0]
        after[:, curve] = fitted.round().clip(-32767, 32767)


def _fill_store(
    tables: dict[str, Array], rows: Array, labels: Array, learned: int, weight: float
) -> None:
    """`rows` are the window's columns, newest row first."""
    memory = tables["memory"][0, : MEMORY.itemsize].view(MEMORY)[0]
    records = tables["memory"][0, MEMORY.itemsize :].view(CLASS)
    if np.any(labels >= len(records)):
        raise DamagedModel("its image is not a sound model")
    # A fixed hash shuffles the rows, so that a file always opens as the same model.
    lots = np.arange(len(labels), dtype=np.uint32) * np.uint32(0x9E3779B9)
    ranks = np.zeros(len(labels), int)
    for label in np.unique(labels):
        ages, record = np.flatnonzero(labels == label), records[label]
        ranks[ages[np.argsort(lots[ages])]] = range(len(ages))
        share, gaps = len(ages) / len(labels), np.diff(ages[:_LATEST_GAPS])
        record["rows"] = share * min(learned, _REMEMBERED_ROWS)
        record["usual_gap"] = min(gaps.mean(), _LONGEST_GAP) if len(gaps) else 1
        record["gap"], record["taught"] = ages[0], min(share * learned + 0.5, 65535)
    kept = np.argsort(ranks, kind="stable")[: tables["store"].shape[1]]
    kept = kept[np.argsort(lots[kept])]
    tables["store"][:, : len(kept)], tables["counts"][:, : len(kept)] = rows[:, kept], 1
    records["stored"] = np.bincount(labels[kept], minlength=len(records))
    records["taught"] = np.maximum(records["taught"], _KNOWN_ROWS)  # The weights may know it.
    records["weight"] = weight
    records["misses"] = 32768  # Unknown, so that a few do not put the rows in doubt.
    memory["held"], memory["mass"] = len(kept), records["rows"] @ records["weight"]
    # No row is far or strange until the usual is known.
    memory["usual_distance"], memory["strangeness_square"] = 4096, 100

    if len(tables["metric"]):
        tables["lasting metric"][:] = tables["metric"]
    else:
        roots, steps = np.split(
            tables["lasting metric"][0], [tables["lasting metric"].size // 3 * 2]
        )
        roots.view("<u2")[:], steps[:] = 8192, 1
