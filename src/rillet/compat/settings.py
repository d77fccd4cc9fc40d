"""A model's settings apart from what it has learned, so that an adapter can be cloned."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard, TypeVar, cast

from rillet.errors import OptionError
from rillet.model.model import Model, option_defaults, runner_of, task_of_class

LearnerClass = type[Model]
M = TypeVar("M", bound=Model)


def settings_of(model: Model) -> dict[str, Any]:
    """The arguments for a fresh model of the same class. Options at their default are left out.

    >>> from rillet import AdaptiveRandomForest
    >>> settings_of(AdaptiveRandomForest(budget="8KiB", n_trees=2))
    {'budget': 8192, 'on_full': 'adapt', 'seed': 1, 'schema': None, 'n_trees': 2}
    """
    runner, defaults = runner_of(checked_model(model)), option_defaults(type(model))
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


def checked_model(model: object) -> Model:
    if not isinstance(model, Model):
        given = f"the class {model.__name__}" if isinstance(model, type) else type(model).__name__
        raise OptionError(f"An adapter takes a rillet model, such as rillet.Braid(), not {given}.")
    return model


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


def build_like(usual: type[M], learner: LearnerClass, settings: Mapping[str, Any]) -> M:
    """For an adapter that can hold only learners of the ``usual`` one's task."""
    wanted = task_of_class(usual)
    if is_learner(learner) and (own := task_of_class(learner)) is not wanted:
        raise OptionError(
            f"{learner.__name__} is made to {own.goal}, and this adapter to {wanted.goal}. Give "
            f"it a learner such as rillet.{usual.__name__}."
        )
    return cast(M, build(learner, settings))


def feature_names(model: Model) -> tuple[str, ...]:
    """In the order of an array's columns, with those that took a spare slot."""
    return runner_of(model).stored_columns().feature_names


def is_learner(learner: object) -> TypeGuard[LearnerClass]:
    return isinstance(learner, type) and issubclass(learner, Model)
