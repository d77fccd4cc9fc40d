"""A run that is still to be made."""

from dataclasses import dataclass
from typing import Any

from rillet.budget import OnFull
from rillet.energy.meter import DEFAULT_WATTS
from rillet.errors import BudgetError
from rillet.evaluation.run import Run, UnfitRun
from rillet.learners.model import Model
from rillet.learners.native import NativeLearner
from rillet.learners.registry import learner_class
from rillet.schema import Schema


@dataclass(frozen=True)
class Plan:
    """One learner at one budget, before the stream's schema is known."""

    learner: str
    options: dict[str, Any]
    seed: int
    budget_bytes: int | None
    on_full: OnFull

    def build(self, schema: Schema) -> Model[Any]:
        return learner_class(self.learner)(
            budget=self.budget_bytes,
            on_full=self.on_full,
            seed=self.seed,
            schema=schema,
            **self.options,
        )

    def build_native(self, schema: Schema) -> NativeLearner:
        model = self.build(schema)
        assert isinstance(model, NativeLearner)
        return model

    def start(self, schema: Schema, watts: float = DEFAULT_WATTS) -> Run | UnfitRun:
        try:
            return Run(self.build(schema), watts=watts)
        except BudgetError as error:
            return UnfitRun(
                self.learner, self.options, self.seed, self.budget_bytes, self.on_full, error
            )
