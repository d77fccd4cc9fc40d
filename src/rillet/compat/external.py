"""A learner that is not rillet's own, known by a name such as ``river:GaussianNB``."""

import inspect
import os
import pkgutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from rillet.compat.raw_scores import RATE_OPTION
from rillet.compat.shapes import METHODS, Detector, Learner, has_own_alarm, tasks_of
from rillet.errors import OptionError, RilletError
from rillet.learners.spec import ANY_OPTION, LearnerSpec, Plan, source_hash
from rillet.model.model import Model
from rillet.streams.reader import Reader
from rillet.tasks import Task
from rillet.tasks.anomaly import ANOMALY
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.regression import REGRESSION

_KINDS = {
    CLASSIFICATION: "classifier",
    REGRESSION: "regressor",
    ANOMALY: "unsupervised anomaly detector",
}


class ExternalLearner(LearnerSpec):
    """A class that is run for one task. Peers' classes need more, in subclasses."""

    _seed_keyword = "seed"

    def __init__(self, name: str, factory: type, task: Task) -> None:
        self.name, self.task = name, task
        self._factory = factory
        wanted = ("set_budget", "enforce_budget", "resource_usage")
        self.takes_budget = all(hasattr(factory, method) for method in wanted)
        self._parameters: Mapping[str, inspect.Parameter] = {}
        with suppress(ValueError):  # One that is built like a dict has no signature.
            self._parameters = inspect.signature(factory).parameters
        # Then the rate is for the alarm that its runner gives it.
        self._lacks_alarm = self.task is ANOMALY and not has_own_alarm(factory)

    def option_names(self) -> tuple[str, ...]:
        given = {self._seed_keyword, "schema"}
        given |= {"budget", "on_full"} if issubclass(self._factory, Model) else set()
        own = tuple(
            ANY_OPTION if each.kind is each.VAR_KEYWORD else name
            for name, each in self._parameters.items()
            if name not in given and each.kind is not each.VAR_POSITIONAL
        )
        return (*own, RATE_OPTION) if self._lacks_alarm and RATE_OPTION not in own else own

    def version(self) -> str:
        # Stored results of one that was told its budget when frozen are not to be reused.
        return source_hash(self._factory) + "+checked" * self.takes_budget

    def build(self, plan: Plan, reader: Reader) -> Learner | Detector:
        own = {"budget": plan.budget_bytes, "on_full": plan.on_full}
        own = own if issubclass(self._factory, Model) else {}
        model: Learner | Detector = self._construct(plan, schema=reader.schema, **own)
        return model

    def _construct(self, plan: Plan, **offered: Any) -> Any:
        """From the options, and those of the seed and ``offered`` that the class asks for."""
        offered[self._seed_keyword] = plan.seed
        taken = {key: value for key, value in offered.items() if key in self._parameters}
        options = dict(plan.options)
        if self._lacks_alarm and RATE_OPTION not in self._parameters:
            options.pop(RATE_OPTION, None)
        try:
            return self._factory(**taken | options)
        except RilletError:
            raise
        except Exception as error:  # Others' classes refuse an option in any way.
            given = ", ".join(f"{key}={value!r}" for key, value in plan.options.items())
            raise OptionError(
                f"{self.name} could not be built from {given or 'no options'}: "
                f"{type(error).__name__}: {error}. Check its options."
            ) from error


def python_learner(target: str, task: Task | None = None) -> ExternalLearner:
    """The class ``package.module:Class``, which may also be in the working folder.

    It has the ``task`` if its methods allow, and otherwise the likeliest for them.
    """
    name = f"python:{target}"
    module, _, attribute = target.partition(":")
    if not attribute or module.endswith(".py") or "/" in module:
        raise OptionError(
            f"{name} does not name a class. Write python:package.module:Class, such as "
            "python:mine:Learner for mine.py in the working folder or on PYTHONPATH."
        )
    if (here := os.getcwd()) not in sys.path:  # noqa: PTH109
        sys.path.append(here)
    try:
        factory = pkgutil.resolve_name(target)
    except Exception as error:  # Importing runs the user's code.
        raise OptionError(
            f"{name} cannot be imported: {type(error).__name__}: {error}. Check the name, and "
            "that the module is installed, in the working folder or on PYTHONPATH."
        ) from error
    if not isinstance(factory, type) or not (tasks := tasks_of(factory)):
        raise OptionError(f"{name} is not a learner. Name a class with {METHODS}.")
    return ExternalLearner(name, factory, task if task and task in tasks else tasks[0])


def spelled(
    given: str, known: Mapping[Task, Mapping[str, str]], library: str, task: Task | None
) -> tuple[Task, str]:
    """The task and class that a name means in any letter case, from each task's spellings.

    It is looked for in ``task`` first, since a short name such as ``arf`` may be in several.
    """
    names = {
        own: {spelling.lower(): name for spelling, name in known[own].items()}
        for own in sorted(known, key=lambda own: own is not task)
    }
    for own, by_spelling in names.items():
        if given.lower() in by_spelling:
            return own, by_spelling[given.lower()]
    tasks = [task] if task and task in known else list(known)
    offered = {key: name for own in reversed(tasks) for key, name in names[own].items()}
    close = get_close_matches(given.lower(), offered, n=1)
    hint = f"Did you mean {offered[close[0]]}? " if close else ""
    kinds = " or ".join(_KINDS[own] for own in tasks)
    listed = ", ".join(sorted(set(offered.values())))
    raise OptionError(f"{library} has no {kinds} {given!r}. {hint}Use one of: {listed}.")
