"""The tasks, by name."""

from collections.abc import Mapping
from typing import Any

from rillet import checks
from rillet.errors import OptionError
from rillet.tasks import Task
from rillet.tasks.anomaly import ANOMALY
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.regression import REGRESSION

TASKS: dict[str, Task] = {task.name: task for task in (CLASSIFICATION, REGRESSION, ANOMALY)}


def task_named(name: object) -> Task:
    """In any letter case."""
    given = name.strip().lower() if isinstance(name, str) else name
    return TASKS[checks.choice("task", given, list(TASKS))]


def of_task(task: Task, values: Mapping[str, Any]) -> dict[str, Any]:
    """Without the keys that only other tasks have."""
    foreign = {key for other in TASKS.values() for key in other.keys}.difference(task.keys)
    return {key: value for key, value in values.items() if key not in foreign}


def check_task(learner: str, own: Task, wanted: Task | None) -> None:
    if wanted not in (None, own):
        assert wanted is not None
        raise OptionError(
            f"{learner} is made to {own.goal}, so it cannot {wanted.goal}. Give --task "
            f"{own.name}, or choose another learner."
        )
