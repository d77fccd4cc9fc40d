"""A model's settings apart from what it has learned, so that an adapter can be cloned."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

from rillet.errors import OptionError
from rillet.model.model import Model, option_defaults, runner_of

LearnerClass = type[Model]


def settings_of(model: Model) -> dict[str, Any]:
    """The arguments for a fresh model of the same class. Options at their default are left out.

    >>> from rillet import AdaptiveRandomForest
    >>> settings_of(AdaptiveRandomForest(budget="8KiB", n_trees=2))
    {'budget': 8192, 'on_full': 'adapt', 'seed': 1, 'schema': None, 'n_trees': 2}
    """
    if not isinstance(model, Model):
        given = f"the class {model.__name__}" if isinstance(model, type) else type(model).__name__
        raise OptionError(f"An adapter takes a rillet model, such as rillet.Braid(), not {given}.")
    defaults, runner = option_defaults(type(model)), runner_of(model)
    return {
        "budget": runner.budget,
        "on_full": model.on_full,
        "seed": model.seed,
        "schema": model.schema,
        # As given, so that what one budget chose is not forced on another.
        **{
            name: each
            for name, usual in defaults.items()
            if (each := runner.given_options[name]) != usual
        },
    }


def check_options(learner: LearnerClass, names: Iterable[str]) -> None:
    if not is_learner(learner):
        raise OptionError(f"learner={learner!r} is not allowed. Give a class such as rillet.Braid.")
    known = inspect.signature(learner).parameters
    for name in names:
        if name not in known:
            raise OptionError(f"{learner.__name__} has no option {name!r}. Use {', '.join(known)}.")


def build(learner: LearnerClass, settings: Mapping[str, Any]) -> Model:
    check_options(learner, settings)
    return learner(**settings)


def feature_names(model: Model) -> tuple[str, ...]:
    """In the order of an array's columns, with those that took a spare slot."""
    return runner_of(model).stored_columns().feature_names


def is_learner(learner: object) -> TypeGuard[LearnerClass]:
    return isinstance(learner, type) and issubclass(learner, Model)
