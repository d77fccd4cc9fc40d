"""Who runs: the learners that were asked for, and AttenMLP with one size changed at a time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from types import EllipsisType
from typing import Any, Self

from rillet import checks
from rillet.baselines.table import BASELINES
from rillet.catalogue import learners_with
from rillet.compat.shapes import Learner
from rillet.errors import OptionError
from rillet.learners.spec import LearnerSpec, Plan
from rillet.limits import MAX_UNITS
from rillet.neural.attenmlp import STRATEGIES
from rillet.neural.shape import LARGEST_SIZES

DEFAULT_NAMES = ("attenmlp", "mlp-warm", "mlp", "lightgbm", "braid")
PAPER_NAMES = ("attenmlp", "mlp-warm", "mlp", *BASELINES)
_PAPER_VALUES: dict[str, Sequence[Any]] = {
    "hidden": (64, 128, 256, 512, 1024),
    "window": (1, 5, 10, 15, 20, 25),
    "strategy": STRATEGIES,
}
SWEPT_SIZES = ("hidden", "window")


class Training(StrEnum):
    """How the networks and the boosters train."""

    RILLET = "rillet"
    PAPER = "paper"


# Each under every name that some learner has for it.
_PAPER_TRAINING = {
    **dict.fromkeys(("epochs", "rounds"), 500),
    **dict.fromkeys(("step_size", "learning_rate"), 0.001),
    "batch_size": 256,
    "patience": None,
}


@dataclass(frozen=True)
class Candidate:
    """A learner by its plan or, with ``model``, one that the user has built."""

    plan: Plan
    model: Learner | None = None

    @classmethod
    def named(
        cls,
        spec: LearnerSpec,
        options: dict[str, Any],
        budget: int | EllipsisType | None,
        training: Training,
    ) -> Self:
        """By default only a native learner has a budget. A library's baseline never has one."""
        if unknown := [key for key in options if not learners_with(key, [spec])]:
            raise OptionError(
                f"{spec.name} has no option {min(unknown, key=str)!r}. "
                f"It has {', '.join(spec.option_names()) or 'none'}."
            )
        if budget is ... or spec.default_budget is None:
            budget = spec.default_budget if spec.is_native else None
        if training is Training.PAPER and spec.name in PAPER_NAMES:
            own = spec.option_names()
            options = {key: each for key, each in _PAPER_TRAINING.items() if key in own} | options
        return cls(Plan(spec.name, options, 1, budget))

    def seeded(self, seed: int) -> Self:
        return replace(self, plan=replace(self.plan, seed=seed))


def spelled_out(learners: Iterable[Any]) -> list[Any]:
    """With the paper's learners in place of the word ``paper``."""
    return [
        each
        for given in learners
        for each in (
            PAPER_NAMES if isinstance(given, str) and given.strip().lower() == "paper" else [given]
        )
    ]


@dataclass(frozen=True)
class Ablation:
    """``centre`` has the size that stays while the other takes its ``values``."""

    centre: dict[str, int]
    values: dict[str, list[Any]]


def ablated(
    candidates: Sequence[Candidate], sweeps: Mapping[str, Sequence[Any]]
) -> tuple[list[Candidate], Ablation]:
    """With the variations of the one ``attenmlp`` in its place."""
    bases = [each for each in candidates if each.plan.learner == "attenmlp" and each.model is None]
    if len(bases) != 1:
        raise OptionError(
            f"An ablation varies one run of attenmlp, but there are {len(bases)}. "
            "Name that learner once, with at most one budget."
        )
    ablation = _around(bases[0].plan.options, sweeps)
    others = [each for each in candidates if each is not bases[0]]
    return _variations(ablation, bases[0]) + others, ablation


def _around(options: Mapping[str, Any], sweeps: Mapping[str, Sequence[Any]]) -> Ablation:
    if unknown := sweeps.keys() - _PAPER_VALUES:
        raise OptionError(
            f"An ablation cannot sweep {min(unknown)!r}. Use {', '.join(_PAPER_VALUES)}."
        )
    values = _PAPER_VALUES | dict(sweeps)
    for name, each in values.items():
        if not isinstance(each, list | tuple | range) or not each or None in each:
            raise OptionError(f"The sweep of {name} needs a list of values, not {each!r}.")
    if "strategy" in options and "strategy" not in sweeps:
        values["strategy"] = [options["strategy"]]
    centre = {name: options.get(name) or LARGEST_SIZES[name] for name in SWEPT_SIZES}
    for name in SWEPT_SIZES:
        values[name] = [checks.whole(name, each, 1, MAX_UNITS) for each in values[name]]
    return Ablation(centre, {name: list(dict.fromkeys(each)) for name, each in values.items()})


def _variations(ablation: Ablation, base: Candidate) -> list[Candidate]:
    changes = [{}, *({name: size} for name in SWEPT_SIZES for size in ablation.values[name])]
    points = {tuple((ablation.centre | change).values()): change for change in changes}
    varied = [
        ablation.centre | change | {"strategy": strategy, "attention": True}
        for change in points.values()
        for strategy in ablation.values["strategy"]
    ]
    control = ablation.centre | {"attention": False}
    plan = base.plan
    return [Candidate(replace(plan, options=plan.options | each)) for each in (control, *varied)]
