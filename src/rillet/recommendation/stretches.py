"""Which rows to hold out, where the user has not said."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rillet.learners.registry import DEFAULT_LEARNER
from rillet.learners.spec import Plan
from rillet.model.model import runner_of
from rillet.recommendation.candidates import SECOND, lack_of_room, model_of, work_per_row
from rillet.recommendation.sample import Sample
from rillet.rows.batch import Batch
from rillet.rows.windows import apart_from
from rillet.running.runner import Step
from rillet.streams.holdout import ONE_IN
from rillet.tasks.classification.labels import LabelIndex, ranks_in_class

# The rows to learn, and those to hold out.
Turn = tuple[NDArray[np.intp], NDArray[np.intp]]

# Fewer would leave out too much of the stream, and shorter ones are given away by their neighbours.
_STRETCHES_OF_A_QUICK_TURN = 4
_LEAST_SHARE_HELD, _MOST_SHARE_HELD = 0.02, 0.5
# Where the latest stretches start and end. They are short, so that a late drift is learned too.
_LATEST, _LATEST_WHEN_QUICK = (0.8, 0.85, 0.9, 0.95, 1), (0.9, 1)

# The probe for drift has room to keep whatever later rows do not contradict.
_PROBE_BYTES, _PROBE_WORK = 256 * 1024, 2 * SECOND
_PROBE_PASSES, _FEWEST_PROBE_ROWS = 6, 1_000
_PROBED = (0.1, 0.2, 0.4, 0.6, 0.8)
_BLOCKS_OF_A_STRETCH, _FEWEST_PROBED = 8, 40
_LEAST_HARM, _STANDARD_ERRORS = 0.15, 3


def turns_of(rows: Batch, *, thorough: bool, drifts: bool, window: int | None = None) -> list[Turn]:
    """Each fifth of the rows or, unless ``thorough``, one that is drawn from all over the stream.

    Where it drifts, early rows are outdated. Its latest stretches are then held out in their
    place, each after the rows before it. No row is learned that shares samples of its ``window``
    with one that is held out.
    """
    labels = rows.targets.values
    if drifts:
        places = places_of_rows(labels, 1)
        edges = pairwise(_LATEST if thorough else _LATEST_WHEN_QUICK)
        masks = [(places < start, (start <= places) & (places < end)) for start, end in edges]
    else:
        stretches = 1 if thorough else _STRETCHES_OF_A_QUICK_TURN
        fifths = _turn_at(places_of_rows(labels, stretches), stretches)
        wanted = range(ONE_IN) if thorough else [ONE_IN - 1]
        masks = [(fifths != turn, fifths == turn) for turn in wanted]
    turns = ((np.flatnonzero(learned), np.flatnonzero(held)) for learned, held in masks)
    if window:
        turns = ((apart_from(held, learned, rows, window), held) for learned, held in turns)
    return [turn for turn in turns if all(map(len, turn))]


def turns_in_order(rows: Batch, least_learned: int, window: int | None = None) -> list[Turn]:
    """Each later fifth, after all the rows before it, if there are enough of those."""
    turns = []
    for start, end in pairwise(len(rows) * fifth // ONE_IN for fifth in range(ONE_IN + 1)):
        learned, held = np.arange(start), np.arange(start, end)
        if start >= least_learned:
            turns.append((learned, apart_from(learned, held, rows, window) if window else held))
    return [turn for turn in turns if len(turn[1])]


def places_of_rows(labels: NDArray[np.int32], stretches: int) -> NDArray[np.float64]:
    """How far each row is through the stream, or else through its own class.

    That is for a class which some turn of so many stretches would mostly take, or miss.

    >>> places_of_rows(np.tile([0, 1], 5), 1).tolist()[:4]
    [0.05, 0.15, 0.25, 0.35]
    >>> places_of_rows(np.repeat([0, 1], 5), 1).tolist()
    [0.1, 0.3, 0.5, 0.7, 0.9, 0.1, 0.3, 0.5, 0.7, 0.9]
    """
    places, support = (np.arange(len(labels)) + 0.5) / len(labels), np.bincount(labels)
    cells = labels * ONE_IN + _turn_at(places, stretches)
    held = np.bincount(cells, minlength=len(support) * ONE_IN).reshape(-1, ONE_IN)
    is_uneven = held.max(axis=1) > _MOST_SHARE_HELD * support
    is_uneven |= held.min(axis=1) < _LEAST_SHARE_HELD * support
    is_uneven &= support > 1
    return np.where(is_uneven[labels], (ranks_in_class(labels) + 0.5) / support[labels], places)


def has_drift(sample: Sample) -> bool:
    """Whether the default learner predicts a stretch worse for having learned the later rows too.

    If rows only differ, as those of several people do, more of them help.
    """
    schema, plan = sample.reader.schema, Plan(DEFAULT_LEARNER, {}, 1, _PROBE_BYTES)
    if error := lack_of_room(plan, schema, len(sample.support)):
        plan = replace(plan, budget_bytes=error.required_bytes)
    per_row = work_per_row(model_of(plan, schema), len(sample.support))
    affordable = _PROBE_WORK / _PROBE_PASSES / per_row
    rows = sample.about(max(int(affordable), _FEWEST_PROBE_ROWS))
    places, labels = places_of_rows(rows.targets.values, 1), LabelIndex(sample.reader.name)

    def hits(learned: NDArray[np.bool_], held: Batch) -> NDArray[np.bool_]:
        runner = runner_of(model_of(plan, schema))
        runner.train(rows.take(np.flatnonzero(learned)))
        answers = runner.run(Step(held, None)).predictions
        return np.asarray(labels.predictions(answers) == labels.truths(held.targets))

    for start, end in pairwise(_PROBED):
        is_earlier, is_held = places < start, (start <= places) & (places < end)
        if is_held.sum() < _FEWEST_PROBED or not is_earlier.any():
            continue
        held = rows.take(np.flatnonzero(is_held))
        harm = hits(is_earlier, held).astype(float) - hits(~is_held, held)
        blocks = [block.mean() for block in np.array_split(harm, _BLOCKS_OF_A_STRETCH)]
        noise = _STANDARD_ERRORS * np.std(blocks, ddof=1) / np.sqrt(len(blocks))
        if harm.mean() > max(_LEAST_HARM, noise):
            return True
    return False


def _turn_at(places: NDArray[np.float64], stretches: int) -> NDArray[np.intp]:
    return (places * ONE_IN * stretches).astype(np.intp) % ONE_IN
