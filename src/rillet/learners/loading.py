"""From a file to a model."""

import os
from pathlib import Path
from typing import Any

from rillet.errors import BudgetError, DamagedModel, ModelFileError, OptionError
from rillet.files import FilePath, expanded, naming_model_file
from rillet.learners.device_images import model_from_dump
from rillet.learners.native import NativeLearner
from rillet.learners.registry import ALL_LEARNERS
from rillet.model import container
from rillet.model.model import Model, option_defaults, runner_of
from rillet.model.snapshot import Snapshot

EXPORTED_FILE = "exported.rillet"

_BYTES = bytes | bytearray | memoryview


def load(path: FilePath | bytes, *, like: Model | FilePath | None = None) -> Any:
    """Read the model that ``model.save`` wrote. It goes on exactly as the saved one would have.

    It is of the class that was saved. No code in the file is run, and all of it is checked first.

    Parameters
    ----------
    path
        A model file. With ``like``, a dump from a device instead, as a file or as bytes: storage
        that holds checkpoints, a file that MicroPython saved, or a bare image.
    like
        The exported folder, or the model or its file. It supplies the names that a device lacks.

    Raises
    ------
    ModelFileError
        If the file cannot be read, is not a whole model, or needs a newer release.
    """
    if like is None:
        if isinstance(path, _BYTES):
            raise ModelFileError(
                "path is bytes. Give a file's name or, for a device's image, add like=MODEL."
            )
        return read_model(path)[0]
    if not isinstance(like, Model | str | os.PathLike):
        raise ModelFileError(f"like={like!r:.40} is not a model. Give one, or its file's name.")
    original = like if isinstance(like, Model) else read_model(exported_file(like))[0]
    if not isinstance(original, NativeLearner):
        raise ModelFileError(
            f"{original.name} does not run on devices, so no dump can have come from it. Give the "
            "model that was exported."
        )
    if isinstance(path, _BYTES):
        try:
            return model_from_dump(bytes(path), original)
        except ModelFileError as error:
            raise ModelFileError(f"The dump cannot be used: {error}") from None
    with naming_model_file(path, "read", "Check its name and permissions.") as file:
        return model_from_dump(container.read_dump(file), original)


def exported_file(path: FilePath) -> FilePath:
    """The model file of an exported folder. Any other path is given back."""
    return Path(path, EXPORTED_FILE) if expanded(path).is_dir() else path


def read_model(path: FilePath) -> tuple[Model, str]:
    """The model, and the release that saved it."""
    with naming_model_file(path, "read", "Check its name and permissions.") as file:
        try:
            snapshot = container.unpack(file)
            model = _untrained(snapshot)
            runner_of(model).resume(snapshot)
        except MemoryError:
            raise ModelFileError(
                "it does not fit in memory. Load it where there is more."
            ) from None
    model.rows_read, model.user_data = snapshot.rows_read, snapshot.user_data
    return model, snapshot.release


def _untrained(snapshot: Snapshot) -> Model:
    def unknown(what: str, name: str) -> ModelFileError:
        return ModelFileError(
            f"it has the {what} {name[:40]!r}, which this release does not know. "
            f"Upgrade rillet to {snapshot.release[:40]!r}, which saved it, or a newer one."
        )

    learner: Any = ALL_LEARNERS.get(snapshot.learner)
    if learner is None:
        raise unknown("learner", snapshot.learner)
    offered = option_defaults(learner)
    try:
        model: Model = learner(
            budget=snapshot.budget_bytes,
            on_full=snapshot.on_full,
            seed=snapshot.seed,
            **{name: value for name, value in snapshot.options.items() if name in offered},
        )
    except (OptionError, BudgetError):
        raise DamagedModel("its budget, seed or an option is not allowed") from None
    if strange := snapshot.options.keys() - model.options.keys():
        raise unknown("option", min(strange))
    return model
