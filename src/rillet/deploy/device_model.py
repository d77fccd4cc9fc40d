"""A model as a device needs it: bounded, with features, and apart from the caller's."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from rillet._native.core import Config
from rillet.budget import Budget
from rillet.deploy.sources import learner_symbol, needed_files, public_functions
from rillet.deploy.tasks import DEVICE_TASKS, DeviceTask
from rillet.errors import BudgetError, OptionError
from rillet.front_end import FrontEnd, ring_of
from rillet.learners.lineage import lineage_of, most_classes
from rillet.learners.native import NativeLearner, native_runner
from rillet.learners.registry import NATIVE_LEARNERS
from rillet.model.snapshot import Lineage
from rillet.model.vocabulary import Vocabulary
from rillet.schema import Schema


@dataclass(frozen=True)
class DeviceModel:
    """A copy of a model, and what C must be told about it.

    Attributes
    ----------
    symbol
        The learner's name in C.
    config
        Starts an untrained model that knows the same names, and matches the image.
    """

    model: NativeLearner
    symbol: str
    budget_bytes: int
    vocabulary: Vocabulary
    config: Config
    lineage: Lineage

    @property
    def task(self) -> DeviceTask:
        return DEVICE_TASKS[self.model.task]

    @property
    def front_end(self) -> FrontEnd | None:
        return self.vocabulary.schema.front_end

    @property
    def learner_bytes(self) -> int:
        """What the front end leaves of the budget."""
        return self.budget_bytes - self.vocabulary.front_end_bytes

    @property
    def has_terms(self) -> bool:
        """Whether its rows have words, or other keys that it has learned from."""
        state, vocabulary = native_runner(self.model).state, self.vocabulary
        assert state is not None
        return bool(
            vocabulary.texts or (vocabulary.takes_other_keys and state.engine.parts().get("terms"))
        )

    def image(self) -> bytes:
        """The learner's alone."""
        state = native_runner(self.model).state
        assert state is not None
        return state.engine.image()

    def functions(self) -> list[str]:
        """Those of rillet.h that its firmware can call."""
        return public_functions(self.symbol, has_front_end=self.front_end is not None)

    def core_files(self) -> tuple[Path, ...]:
        return needed_files(self.symbol, has_front_end=self.front_end is not None)

    def known_answer(self) -> int:
        """What the self-test must give."""
        of_signal = ring_of(self.front_end).known_answer() if self.front_end else 0
        return self.config.known_answer() ^ of_signal

    def predecessors(self) -> list[tuple[int, int, int]]:
        """The fields of each `rillet_predecessor`."""
        return [
            (each.model_fingerprint, each.names_fingerprint, most_classes(each, self.vocabulary))
            for each in self.lineage.predecessors
        ]


def native(model: object) -> NativeLearner:
    """The model, if it is of a kind that runs on devices."""
    if not isinstance(model, NativeLearner):
        raise OptionError(
            f"{type(model).__name__} cannot run on a device. Give a model of one of rillet's "
            f"native learners: {', '.join(NATIVE_LEARNERS)}."
        )
    return model


def for_device(model: object, budget: Budget, schema: Schema | None) -> DeviceModel:
    """`budget` replaces the model's unless it is None; `schema` is for a model that has none."""
    model = deepcopy(native(model))
    # In another budget it is still the same model, and keeps its checkpoints.
    lineage = lineage_of(model) if model.schema else None
    if budget is not None:
        model.set_budget(budget)
    if (budget_bytes := model.resource_usage().budget_bytes) is None:
        raise BudgetError(
            "The model has no budget, but a device needs a fixed size. Give a budget, such as "
            "--budget 32KiB."
        )
    if (schema := model.schema or schema) is None:
        raise OptionError(
            "The model has no features yet. Give a schema, such as --schema FILE.json, "
            "or let it learn a row."
        )
    runner = native_runner(model)
    vocabulary = runner.adopt(schema).vocabulary
    symbol = learner_symbol(NATIVE_LEARNERS[model.name])
    config = runner.config(vocabulary)
    return DeviceModel(
        model, symbol, budget_bytes, vocabulary, config, lineage or lineage_of(model)
    )
