"""From a file to a model."""

from typing import Any

from rillet.errors import BudgetError, ModelFileError, OptionError
from rillet.learners.files import container, metadata
from rillet.learners.files.paths import FilePath, naming
from rillet.learners.native import NativeLearner
from rillet.learners.registry import LEARNERS
from rillet.learners.snapshot import Snapshot


def load(path: FilePath) -> NativeLearner:
    """Read the model that ``model.save`` wrote. It goes on exactly as the saved one would have.

    No code in the file is run, and all of it is checked before it is used.

    Raises
    ------
    ModelFileError
        If the file cannot be read, is not a whole model, or needs a newer release.
    """
    return read_model(path)[0]


def read_model(path: FilePath) -> tuple[NativeLearner, str]:
    """The model, and the release that saved it."""
    with naming(path, "read", "Check its name and permissions.") as file:
        try:
            snapshot, notes = metadata.decode(*container.unpack(file))
            model = _untrained(snapshot, notes.release)
            model._resume(snapshot)
        except MemoryError:
            raise ModelFileError(
                "it does not fit in memory. Load it where there is more."
            ) from None
    model.rows_read, model.user_data = notes.rows_read, notes.user_data
    model._columns = notes.columns
    return model, notes.release


def _untrained(snapshot: Snapshot, release: str) -> NativeLearner:
    def unknown(what: str, name: str) -> ModelFileError:
        return ModelFileError(
            f"it has the {what} {name[:40]!r}, which this release does not know. "
            f"Upgrade rillet to {release[:40]!r}, which saved it, or a newer one."
        )

    learner: Any = LEARNERS.get(snapshot.learner)
    if learner is None:
        raise unknown("learner", snapshot.learner)
    offered = learner.option_names()
    try:
        model: NativeLearner = learner(
            budget=snapshot.budget_bytes,
            on_full=snapshot.on_full,
            seed=snapshot.seed,
            **{name: value for name, value in snapshot.options.items() if name in offered},
        )
    except (OptionError, BudgetError):
        raise ModelFileError.damaged("its budget, seed or an option is not allowed") from None
    if strange := snapshot.options.keys() - model.options.keys():
        raise unknown("option", min(strange))
    return model
