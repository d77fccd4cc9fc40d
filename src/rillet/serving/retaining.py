"""Sampling the rows that one model learns, to tell afterwards what it has kept."""

from collections.abc import Sequence
from typing import Any

from rillet.model.model import Model, runner_of
from rillet.running.loop import Sink
from rillet.running.runner import Outcome, Step
from rillet.tasks import Task


class Retaining(Sink):
    def __init__(self, task: Task) -> None:
        self._retention = task.retention()

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        if step.learned:
            self._retention.add(step.learned, outcomes[0].predictions if step.is_prompt else None)

    def scores(self, model: Model) -> dict[str, Any]:
        """As `Retention.scores` gives them."""
        return self._retention.scores(runner_of(model))
