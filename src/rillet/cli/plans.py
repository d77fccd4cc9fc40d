"""The runs that --learner, --budget and --set ask for."""

from collections.abc import Mapping, Sequence
from typing import Any

from rillet.budget import OnFull, parse_budget
from rillet.catalogue import learner_spec, learners_with, offered_options
from rillet.cli.flags import Policy, scalar
from rillet.errors import OptionError
from rillet.learners.registry import DEFAULT_LEARNERS
from rillet.learners.spec import LearnerSpec, Plan
from rillet.tasks import Task
from rillet.tasks.classification import CLASSIFICATION

_OWN_FLAGS = {"budget": "--budget", "on_full": "--on-full", "seed": "--seed", "schema": "--schema"}


def plan_runs(
    learners: Sequence[str] | None,
    budgets: Sequence[str] | None,
    policy: Policy,
    settings: Sequence[str] | None,
    seed: int,
    task: Task = CLASSIFICATION,
) -> list[Plan]:
    """Every learner at every budget, each once. With none, it is the task's default."""
    names = learners or [DEFAULT_LEARNERS[task.name]]
    specs = {spec.name: spec for spec in (learner_spec(name, task) for name in names)}
    sizes = list(dict.fromkeys(map(parse_budget, budgets or [])))
    on_full: OnFull = "freeze" if policy is Policy.FREEZE else "adapt"
    return [
        Plan(name, options, seed, size, on_full)
        for name, options in options_by_learner(specs, settings).items()
        for size in sizes or [specs[name].default_budget]
    ]


def options_by_learner(
    specs: Mapping[str, LearnerSpec], settings: Sequence[str] | None
) -> dict[str, dict[str, Any]]:
    """From each --set. One that names its learner outranks one for all."""
    shared: dict[str, dict[str, Any]] = {name: {} for name in specs}
    own: dict[str, dict[str, Any]] = {name: {} for name in specs}
    for setting in settings or ():
        path, equals, value = setting.partition("=")
        learner, _, key = path.strip().rpartition(".")
        if not equals or not key:
            raise OptionError(
                f"--set {setting} is not KEY=VALUE or LEARNER.KEY=VALUE, such as grace_period=100."
            )
        if learner and learner not in own:
            raise OptionError(
                f"--set {setting} is for {learner!r}, which is not being run. "
                f"Name it with --learner, or use one of: {', '.join(own)}."
            )
        among = [specs[learner]] if learner else list(specs.values())
        if key in _OWN_FLAGS and not any(key in spec.option_names() for spec in among):
            raise OptionError(f"--set {setting} does not set the {key}. Use {_OWN_FLAGS[key]}.")
        if not (takers := learners_with(key, among)):
            raise OptionError(
                f"--set {setting} names the unknown option {key!r}: {offered_options(among)}."
            )
        for name in takers:
            (own if learner else shared)[name][key] = scalar(value.strip())
    return {name: shared[name] | own[name] for name in own}
