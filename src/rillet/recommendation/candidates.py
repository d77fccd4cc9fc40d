"""Who takes part, with one option changed at a time, and how much work each is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rillet.catalogue import own_learner
from rillet.errors import BudgetError, OptionError
from rillet.learners.anomaly import AnomalyDetector
from rillet.learners.braid import Braid
from rillet.learners.registry import DEFAULT_LEARNER
from rillet.learners.regressor import BraidRegressor
from rillet.learners.shrubs import ShrubEnsemble
from rillet.learners.spec import Plan
from rillet.learners.trees import ConceptAdaptingTree
from rillet.model.model import Model
from rillet.schema import Schema

# Each applies to any learner that has an option of that name.
VARIATIONS: dict[str, tuple[object, ...]] = {
    "n_trees": (3, 10, 30),
    "max_features": ("sqrt",),
    "grace_period": (50, 200),
    "tie_threshold": (0.2,),
    "leaf_prediction": ("majority",),
    "window": (32,),
}

# A slower variation takes too many rows from the others, unless it halves its learner's work.
_MOST_WORK_OF_VARIATION = 30

# No clock is read, so that the answer repeats.
# Work is counted in rough microseconds of a 2 GHz core, fitted on streams of 8 to 128 features.
SECOND = 1_000_000
_VALUES_PER_UNIT = 50
_VALUES_OF_OVERHEAD = 20
# A learner that divides its budget does about as much as this many trees in this many bytes.
_TREES, _BYTES = 10, 128 * 1024
_GROWTH_WITH_BYTES = 0.4
# A single tree with a window counts each row several times, at each node of its path.
_PASSES_OF_SLIDING_WINDOW = 4
# The detector searches nearly all of its bytes for each row.
_BYTES_SEARCHED_PER_UNIT = 8 * 1024
# Past so many classes, work grows with their number. A shrub weighs every one at each split.
_CLASSES_PER_UNIT, _CLASSES_PER_UNIT_OF_SHRUBS = 128, 32


@dataclass(frozen=True, eq=False)
class Entry:
    """A model in the race. The ``favourite`` is the default learner with nothing varied."""

    plan: Plan
    model: Model
    favourite: bool = False


def enter(
    plans: Sequence[Plan], schema: Schema, classes: int
) -> tuple[list[Entry], dict[str, BudgetError]]:
    """The entries, the unvaried ones first, and why each of the other learners does not fit."""
    entries, unfit = [], {}
    for plan in plans:
        if error := lack_of_room(plan, schema, classes):
            unfit[plan.learner] = error
        else:
            entries.append(Entry(plan, model_of(plan, schema), plan.learner == DEFAULT_LEARNER))
    varied = [each for entry in entries for each in _variations(entry, schema)]
    return entries + [
        each for each in varied if not lack_of_room(each.plan, schema, classes)
    ], unfit


def model_of(plan: Plan, schema: Schema) -> Model:
    return own_learner(plan.learner).model(plan, schema)


def lack_of_room(plan: Plan, schema: Schema, classes: int) -> BudgetError | None:
    """Why the plan's budget cannot hold this many classes, or the schema's own list."""
    listed = schema.classes or range(max(classes, 2))
    try:
        model_of(plan, replace(schema, classes=tuple(listed)))
    except BudgetError as error:
        return error
    return None


def _variations(entry: Entry, schema: Schema) -> Iterator[Entry]:
    most_work = max(_MOST_WORK_OF_VARIATION, _work_for_few_classes(entry.model) / 2)
    own = entry.model.options
    for name, values in VARIATIONS.items():
        for value in values if name in own and name not in entry.plan.options else ():
            plan = replace(entry.plan, options=entry.plan.options | {name: value})
            try:
                model = model_of(plan, schema)
            except (BudgetError, OptionError):
                continue  # The table knows neither the budget nor each learner's ranges.
            if value != own[name] and _work_for_few_classes(model) <= most_work:
                yield Entry(plan, model)


def work_per_row(model: Model, classes: int) -> float:
    """An estimate from the options in force."""
    unit = _CLASSES_PER_UNIT_OF_SHRUBS if isinstance(model, ShrubEnsemble) else _CLASSES_PER_UNIT
    return _work_for_few_classes(model) * max(classes / unit, 1)


def _work_for_few_classes(model: Model) -> float:
    assert model.schema is not None
    options, features = model.options, len(model.schema.features)
    tree = features + _VALUES_OF_OVERHEAD
    share = (model.resource_usage().budget_bytes or _BYTES) / _BYTES
    if isinstance(model, BraidRegressor):  # Twice Braid's, but more bytes than those add none.
        return 2 * _TREES * math.pow(min(share, 1), _GROWTH_WITH_BYTES) * tree / _VALUES_PER_UNIT
    if isinstance(model, Braid):
        return _TREES * math.pow(share, _GROWTH_WITH_BYTES) * tree / _VALUES_PER_UNIT
    if isinstance(model, AnomalyDetector):
        searched = model.resource_usage().used_bytes / _BYTES_SEARCHED_PER_UNIT
        return searched + 4 * tree / _VALUES_PER_UNIT
    if isinstance(model, ConceptAdaptingTree):
        return _PASSES_OF_SLIDING_WINDOW * tree / _VALUES_PER_UNIT
    trees: int = options.get("n_trees") or 1
    window: int = options.get("window") or 0
    return (trees * tree + window * features) / _VALUES_PER_UNIT
