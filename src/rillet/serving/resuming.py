"""Going on with a model that exists already: the settings that it cannot follow."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rillet.catalogue import own_learner
from rillet.errors import ModelFileError
from rillet.formats import ReadOptions
from rillet.learners.loading import load
from rillet.model.model import Model, runner_of
from rillet.streams.matching import Conflict, refuse, with_stored


def check_settings(
    model: Model,
    path: Path,
    learner: str | None,
    on_full: str | None,
    options: dict[str, Any],
    seed: int | None,
) -> None:
    def conflicts() -> Iterator[Conflict]:
        own = runner_of(model).given_options
        if learner is not None:
            spec = own_learner(learner)
            if spec.model_class is not type(model) or own | spec.fixed != own:
                yield f"--learner {learner}", f"is a {model.name}"
        if on_full is not None and on_full != model.on_full:
            yield f"--on-full {on_full}", f"has {model.on_full}"
        if seed is not None and seed != model.seed:
            yield f"--seed {seed}", f"has the seed {model.seed}"
        # A model made from them spells the values as this one does.
        spelled = runner_of(type(model)(**own | options)).given_options
        for key, value in options.items():
            if spelled[key] not in (own[key], model.options[key]):
                yield f"--set {key}={value}", f"has {key}={model.options[key]}"

    refuse(conflicts(), str(path))


def options_for(model: Model, path: Path, options: ReadOptions) -> ReadOptions:
    options = replace(options, task=runner_of(model).task)
    return with_stored(options, runner_of(model).stored_columns(), model.schema, str(path))


def load_trained(path: Path) -> Model:
    """For a command that only asks it."""
    model: Model = load(path)
    if model.schema is None:
        raise ModelFileError(f"{path} has no features yet. Train it with rillet learn.")
    return model
