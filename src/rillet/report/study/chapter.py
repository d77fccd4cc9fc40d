"""The parts of a study's report: chapters, with their drawings and tables."""

from dataclasses import dataclass, field

from rillet.report.exports import Drawing
from rillet.report.tables import Column, Table
from rillet.study.records import baseline_columns
from rillet.tasks import Metric, Task
from rillet.tasks.classification import ACCURACY

# What a chapter says in place of its figures when it has nothing to draw from.
NO_TRAJECTORIES = 'This needs a finished run with the budget "none", and there is none yet.'


@dataclass
class Chapter:
    title: str
    paragraphs: list[str]
    drawings: list[Drawing] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)


def baseline_headings(task: Task, metric: Metric) -> list[Column]:
    """For `Findings.baselines`."""
    return [Column(name, metric.shown) for name in baseline_columns(task, metric)]


def best_words(task: Task) -> str:
    """What a configuration is called that leads in the task's main metric."""
    return "most accurate" if task.main_metric is ACCURACY else "best"
