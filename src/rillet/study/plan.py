"""All that decides which runs a study has, and what each is called."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from pydantic import TypeAdapter

from rillet.budget import OnFull
from rillet.limits import MAX_BUDGET
from rillet.streams.published import partial_name
from rillet.streams.reader import Drift
from rillet.tasks import Task
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.registry import TASKS

# What the report and the queue keep of a result. See `store.SUMMARY`.
Summary = Mapping[str, Any]


@dataclass(frozen=True)
class PlannedStream:
    """It is ``partial`` if ``rows`` stops short of the stream's end."""

    name: str
    data_hash: str
    max_rows: int | None
    rows: int
    features: int
    partial: bool
    drifts: list[Drift]

    @property
    def label(self) -> str:
        return partial_name(self.name, self.rows) if self.partial else self.name


class Configuration(NamedTuple):
    """``options`` is JSON. If ``traceable``, the unbounded run shows what any budget would do."""

    options: str
    traceable: bool


@dataclass(frozen=True)
class PlannedLearner:
    """One that cannot take a budget is frozen from outside under either policy.

    ``label`` is what the report calls it: by default its name.
    """

    name: str
    version: str
    takes_budget: bool
    budgets: list[int | None]
    policies: list[OnFull]
    configurations: list[Configuration]
    label: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", self.label or self.name)

    def on_full(self, policy: OnFull | None) -> OnFull:
        return (policy or "adapt") if self.takes_budget else "freeze"


class RunSpec(NamedTuple):
    key: str
    stream: PlannedStream
    learner: PlannedLearner
    configuration: Configuration
    seed: int
    budget: int | None
    on_full: OnFull
    rows: int

    @property
    def is_partial(self) -> bool:
        return self.stream.partial or self.rows < self.stream.rows


class Sweep(NamedTuple):
    """A learner's configurations on a stream at a budget, with a run of each for each seed."""

    stream: PlannedStream
    learner: PlannedLearner
    budget: int | None
    # None without a budget, where the policies do not differ.
    policy: OnFull | None
    entries: list[list[RunSpec]]

    @property
    def runs(self) -> list[RunSpec]:
        return [run for entry in self.entries for run in entry]

    @property
    def is_shortened(self) -> bool:
        return self.entries[0][0].rows < self.stream.rows


@dataclass(frozen=True)
class StudyPlan:
    """One of format 1 has no ``follow_ups`` but each unbounded winner's. See `judging`."""

    name: str
    streams: list[PlannedStream]
    learners: list[PlannedLearner]
    seeds: list[int]
    delay: int
    sweep_rows: int | None
    follow_ups: bool = True
    task_name: str = CLASSIFICATION.name

    @property
    def task(self) -> Task:
        return TASKS[self.task_name]

    def sweeps(self) -> Iterator[Sweep]:
        """Each learner's unbounded sweep comes before its others on the same stream."""
        for stream in self.streams:
            rows = min(stream.rows, self.sweep_rows or stream.rows)
            for learner in self.learners:
                for budget in sorted(
                    learner.budgets, key=lambda each: -1 if each is None else each
                ):
                    for policy in [None] if budget is None else learner.policies:
                        on_full = learner.on_full(policy)
                        entries = [
                            [
                                self._run(stream, learner, each, seed, budget, on_full, rows)
                                for seed in self.seeds
                            ]
                            for each in learner.configurations
                        ]
                        yield Sweep(stream, learner, budget, policy, entries)

    def to_the_end(self, run: RunSpec) -> RunSpec:
        """The same run over the whole stream."""
        return self._run(*run[1:7], run.stream.rows)

    def leader(self, run: RunSpec) -> RunSpec | None:
        """The same run without a budget, if its trace may answer for this one."""
        if run.budget is None or not run.configuration.traceable or None not in run.learner.budgets:
            return None
        return self._run(*run[1:5], None, run.learner.on_full(None), run.rows)

    def to_dict(self) -> dict[str, Any]:
        implied = {"follow_ups", *["task_name"] * (self.task is CLASSIFICATION)}
        return {key: each for key, each in asdict(self).items() if key not in implied}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        plan = TypeAdapter(cls).validate_python(fields)
        lists = (each.budgets and each.policies and each.configurations for each in plan.learners)
        if not all([plan.streams, plan.learners, plan.seeds, *lists]):
            raise ValueError("one of its lists is empty")
        if any(not 0 <= (b or 0) <= MAX_BUDGET for each in plan.learners for b in each.budgets):
            raise ValueError("a budget is not a size")
        if plan.task_name not in TASKS:
            raise ValueError("its task is not known")
        return plan

    def _run(
        self,
        stream: PlannedStream,
        learner: PlannedLearner,
        configuration: Configuration,
        seed: int,
        budget: int | None,
        on_full: OnFull,
        rows: int,
    ) -> RunSpec:
        # Stored results are found by this, so it is part of the folder's format.
        identity = (
            f"{stream.data_hash}\n{rows}\n{self.delay}\n{learner.name}\n{learner.version}\n"
            f"{configuration.options}\n{seed}\n{budget}\n{on_full}"
        )
        key = hashlib.sha256(identity.encode(errors="surrogatepass")).hexdigest()[:24]
        return RunSpec(key, stream, learner, configuration, seed, budget, on_full, rows)


def options_text(options: Mapping[str, Any]) -> str:
    return json.dumps(options, sort_keys=True)
