"""Every learner by its name, and the sharing of options among several."""

import hashlib
import inspect
from collections.abc import Callable, Iterable
from functools import cache
from itertools import starmap
from typing import Any

import rillet
from rillet.baselines.table import BASELINES
from rillet.budget import parse_budget
from rillet.compat.external import python_learner
from rillet.compat.from_capymoa import CapymoaLearner
from rillet.compat.from_river import RiverLearner
from rillet.deploy.sources import CORE
from rillet.errors import OptionError, require
from rillet.learners.anomaly import AnomalyDetector
from rillet.learners.braid import Braid
from rillet.learners.native import NativeLearner
from rillet.learners.registry import ALL_LEARNERS
from rillet.learners.regressor import BraidRegressor
from rillet.learners.spec import ANY_OPTION, LearnerSpec, Plan, source_hash
from rillet.model.model import Model, option_defaults, runner_of, task_of_class
from rillet.neural.attenmlp import IDLE_WITHOUT_ATTENTION, AttenMLP
from rillet.schema import Schema
from rillet.streams.reader import Reader
from rillet.tasks import Task
from rillet.tasks.anomaly import ANOMALY
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.registry import check_task

FORMS = "river:NAME, capymoa:NAME or python:package.module:Class"
_FORMS_OF_DETECTORS = "river:NAME or python:package.module:Class"
_SIZED_BY_BUDGET = Braid, BraidRegressor, AnomalyDetector


class OwnLearner(LearnerSpec):
    """One of rillet's classes, perhaps with some options ``fixed``. Others then have no effect."""

    takes_budget = True

    def __init__(
        self, name: str, model_class: type[Model], *, is_retrained: bool = False, **fixed: Any
    ) -> None:
        self.name, self.model_class, self.fixed = name, model_class, fixed
        self.is_native, self.is_retrained = issubclass(model_class, NativeLearner), is_retrained
        self.task = task_of_class(model_class)
        self.default_budget = parse_budget(
            inspect.signature(model_class).parameters["budget"].default
        )

    def option_names(self) -> tuple[str, ...]:
        idle = (*self.fixed, *IDLE_WITHOUT_ATTENTION) if self.fixed else ()
        return tuple(name for name in option_defaults(self.model_class) if name not in idle)

    def build(self, plan: Plan, reader: Reader) -> Model:
        return self.model(plan, reader.schema)

    def model(self, plan: Plan, schema: Schema | None) -> Model:
        if not self.is_native:
            require("torch", "neural", self.name)
        settings: dict[str, Any] = {
            "budget": plan.budget_bytes,
            "on_full": plan.on_full,
            "seed": plan.seed,
        }
        return self.model_class(schema=schema, **settings | plan.options | self.fixed)

    def version(self) -> str:
        if not self.is_native:
            return f"{rillet.__version__}+{source_hash(self.model_class)}"
        digest = hashlib.sha256(repr(self.model_class()).encode())
        for path in sorted(CORE.rglob("*.[ch]")):
            digest.update(path.read_bytes())
        return f"{rillet.__version__}+{digest.hexdigest()[:16]}"

    def ignores_budget(self, options: dict[str, Any]) -> bool:
        """Raises OptionError for a bad option."""
        runner = runner_of(self.model_class(**options))
        explicit = all(runner.options.get(name, 0) is not None for name in runner.sizes)
        return explicit and self.is_native and self.model_class not in _SIZED_BY_BUDGET


LEARNER_SPECS: dict[str, LearnerSpec] = {
    spec.name: spec
    for spec in (
        *starmap(OwnLearner, ALL_LEARNERS.items()),
        # AttenMLP's controls: restarted on each segment, and carrying its weights over.
        OwnLearner("mlp", AttenMLP, is_retrained=True, attention=False),
        OwnLearner("mlp-warm", AttenMLP, attention=False),
        *BASELINES.values(),
    )
}
_LIBRARIES: dict[str, Callable[[str, Task | None], LearnerSpec]] = {
    "river": cache(RiverLearner),
    "capymoa": cache(CapymoaLearner),
    "python": python_learner,
}


def learner_names(task: Task | None = None, *, by_segments: bool = False) -> list[str]:
    """Of one task, or of all."""
    return [
        name
        for name, spec in LEARNER_SPECS.items()
        if task in (None, spec.task) and (by_segments or not spec.is_retrained)
    ]


STREAM_LEARNERS = learner_names()


def learner_spec(name: str, task: Task | None = None, *, by_segments: bool = False) -> LearnerSpec:
    """In any letter case. It must have the ``task``, if one is given, which also settles what a
    name such as ``river:arf`` means.

    It must learn row by row, unless it is to run ``by_segments``, which only classifiers do.
    """
    library, colon, rest = (part.strip() for part in name.partition(":"))
    offered = CLASSIFICATION if by_segments else task
    if colon and library.lower() in _LIBRARIES:
        spec = _LIBRARIES[library.lower()](rest, offered)
    elif (key := name.strip().lower()) in LEARNER_SPECS:
        spec = LEARNER_SPECS[key]
    else:
        known = ", ".join(learner_names(offered, by_segments=by_segments))
        forms = _FORMS_OF_DETECTORS if offered is ANOMALY else FORMS
        raise OptionError(
            f"There is no learner {name!r}. Use {known}. Other people's are named {forms}."
        )
    if by_segments:
        check_segment_task(spec.task, spec.name)
    check_task(spec.name, spec.task, task)
    if spec.is_retrained and not by_segments:
        raise OptionError(
            f"{spec.name} starts afresh on each segment, so it cannot learn row by row. "
            "Compare it with rillet segments."
        )
    return spec


def check_segment_task(task: Task, learner: str | None = None) -> None:
    if task is not CLASSIFICATION:
        what = f"run {learner}, which is made to {task.goal}" if learner else task.goal
        raise OptionError(
            f"rillet segments trains classifiers on labelled segments, so it cannot {what}. "
            f"Use rillet evaluate --task {task.name}."
        )


def own_learner(name: str) -> OwnLearner:
    """For a model that is to be kept in a file."""
    if not isinstance(spec := learner_spec(name), OwnLearner):
        raise OptionError(
            f"A model file holds rillet's own models, and {spec.name} is not one. Score it with "
            f"rillet evaluate and no --save, or use {', '.join(learner_names(spec.task))}."
        )
    return spec


def learners_with(key: str, specs: Iterable[LearnerSpec]) -> list[str]:
    """The names of those that have this option, or else of those that take any."""
    offered = {spec.name: spec.option_names() for spec in specs}
    named = [name for name, keys in offered.items() if key in keys]
    return named or [name for name, keys in offered.items() if ANY_OPTION in keys]


def offered_options(specs: Iterable[LearnerSpec]) -> str:
    return "; ".join(
        f"{each.name} has {', '.join(each.option_names()) or 'none'}" for each in specs
    )
