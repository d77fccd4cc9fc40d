"""A study from its file to its plan, and on to its last result."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rillet.catalogue import learner_spec
from rillet.errors import OptionError
from rillet.learners.spec import LearnerSpec, Plan
from rillet.limits import MAX_STUDY_RUNS
from rillet.study.definition import Definition, blaming, locate, read_definition, refuse_repeats
from rillet.study.inputs import StudyInputs
from rillet.study.jobs import RunRequest
from rillet.study.plan import Configuration, PlannedLearner, RunSpec, StudyPlan, options_text
from rillet.study.queue import RunQueue
from rillet.study.records import baseline_columns
from rillet.study.sampling import configurations, own_ranges, ranges_by_label
from rillet.study.store import Store
from rillet.tasks import Task
from rillet.tasks.registry import TASKS


class Study:
    """A preset or a file. Without a store it can be planned, but not run."""

    def __init__(self, name: str, data: Path | None, store: Store | None) -> None:
        self._file, self._store = locate(name), store
        self._definition = read_definition(self._file)
        self._task = _task_of(self._definition, self._file)
        self._learners = planned_learners(self._definition, self._file)
        self._inputs = StudyInputs(
            self._definition, self._file, data, store.parsed if store else None, self._task
        )

    def plan(self) -> StudyPlan:
        """This reads each file through, unless the store knows it already."""
        wanted, earlier = self._definition, self._store.plan() if self._store else None
        if self._store and earlier and earlier.task is not self._task:
            raise OptionError(
                f"--out {self._store.folder} holds a study whose task is {earlier.task.name}, and "
                f"this one's is {self._task.name}. Name another folder."
            )
        streams = self._inputs.planned(earlier.streams if earlier else ())
        return StudyPlan(
            self._file.stem,
            streams,
            self._learners,
            wanted.seeds,
            wanted.delay,
            wanted.sweep_rows,
            task_name=self._task.name,
        )

    def queue(self, retry: bool) -> RunQueue:
        assert self._store is not None
        self._store.save_plan(plan := self.plan())
        return RunQueue(plan, self._store, self._definition.limits, retry)

    def run(
        self, queue: RunQueue, scheduler: str | None, jobs: int, show: Callable[[int], None]
    ) -> None:
        assert self._store is not None
        if queue.ready:
            from rillet.study.cluster import connected, work_through  # Dask is slow to load.

            with connected(scheduler, jobs) as client:
                work_through(queue, client, self._job, show)
        self._store.drop_parsed()

    def _job(self, run: RunSpec) -> RunRequest:
        options, limits = json.loads(run.configuration.options), self._definition.limits
        return RunRequest(
            plan=Plan(run.learner.name, options, run.seed, run.budget, run.on_full),
            version=run.learner.version,
            source=self._inputs.source(run.stream),
            data_hash=run.stream.data_hash,
            rows=run.rows,
            delay=self._definition.delay,
            seconds=limits.time,
            memory=limits.memory,
            module_folder=os.getcwd(),  # noqa: PTH109
            task=self._task.name,
        )


def planned_learners(definition: Definition, file: Path) -> list[PlannedLearner]:
    specs, task = [], _task_of(definition, file)
    for index, choice in enumerate(definition.learners):
        with blaming(file, f"learners[{index}]: "):
            specs.append(learner_spec(choice.name, task))
    labels = [
        each.label or spec.name for each, spec in zip(definition.learners, specs, strict=True)
    ]
    told_apart = [each if each.startswith("python:") else each.lower() for each in labels]
    refuse_repeats(file, "learners", told_apart, "Give each a label of its own.")
    if taken := set(baseline_columns(task, task.main_metric)).intersection(told_apart):
        raise OptionError(f"{file}: learners has {min(taken)}, which is a baseline. Relabel it.")
    with blaming(file, ""):
        ranges = ranges_by_label(definition.options, dict(zip(labels, specs, strict=True)))

    learners, runs = [], 0
    for index, (choice, spec) in enumerate(zip(definition.learners, specs, strict=True)):
        with blaming(file, ""):
            own = own_ranges(choice.options, spec, f"learners[{index}].options")
        label = labels[index]
        drawn = configurations(ranges[label] | own, definition.configurations, spec.name)
        with blaming(file, f"options of {label}: "):
            checked = [_configuration(spec, each, definition.reuse_traces) for each in drawn]
        budgets = choice.budgets or definition.budgets
        policies = choice.policies or definition.policies
        learners.append(
            PlannedLearner(
                spec.name, spec.version(), spec.takes_budget, budgets, policies, checked, label
            )
        )
        runs += len(checked) * sum(1 if each is None else len(policies) for each in budgets)
    if (runs := runs * len(definition.streams) * len(definition.seeds)) > MAX_STUDY_RUNS:
        raise OptionError(
            f"{file}: {runs:,} runs are over the limit of {MAX_STUDY_RUNS:,}. "
            "Lower configurations, or give fewer seeds, budgets or streams."
        )
    return learners


def _task_of(definition: Definition, file: Path) -> Task:
    """The file's, or else that of its first learner."""
    with blaming(file, "learners[0]: "):
        first = definition.learners[0].name
        task = TASKS[definition.task] if definition.task else learner_spec(first).task
    if definition.delay and not task.needs_labels:
        raise OptionError(
            f"{file}: delay: no label is learned to {task.goal}, so none can be late. Leave it out."
        )
    return task


def _configuration(spec: LearnerSpec, options: dict[str, Any], reuse: bool) -> Configuration:
    # TOML has no null.
    options = {key: None if value == "none" else value for key, value in options.items()}
    return Configuration(options_text(options), spec.ignores_budget(options) and reuse)
