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
    """One that cannot take a budget is frozen from outside under either policy."""

    name: str
    version: str
    takes_budget: bool
    budgets: list[int | None]
    policies: list[OnFull]
    configurations: list[Configuration]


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

    def winner(self, results: Mapping[str, Summary]) -> list[RunSpec] | None:
        """The most accurate entry, on average, among those whose every run has complied."""

        def total(entry: list[RunSpec]) -> float:
            return sum(float(results[run.key]["accuracy"]) for run in entry)

        eligible = (
            entry
            for entry in self.entries
            if all(run.key in results and results[run.key]["compliant"] for run in entry)
        )
        return max(eligible, key=total, default=None)


@dataclass(frozen=True)
class StudyPlan:
    name: str
    streams: list[PlannedStream]
    learners: list[PlannedLearner]
    seeds: list[int]
    delay: int
    sweep_rows: int | None

    def sweeps(self) -> Iterator[Sweep]:
        """Each learner's unbounded sweep comes before its others on the same stream."""
        for stream in self.streams:
            rows = min(stream.rows, self.sweep_rows or stream.rows)
            for learner in self.learners:
                for budget in sorted(
                    learner.budgets, key=lambda each: -1 if each is None else each
                ):
                    for policy in [None] if budget is None else learner.policies:
                        on_full = (policy or "adapt") if learner.takes_budget else "freeze"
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

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        plan = TypeAdapter(cls).validate_python(fields)
        lists = (each.budgets and each.policies and each.configurations for each in plan.learners)
        if not all([plan.streams, plan.learners, plan.seeds, *lists]):
            raise ValueError("one of its lists is empty")
        if any(not 0 <= (b or 0) <= MAX_BUDGET for each in plan.learners for b in each.budgets):
            raise ValueError("a budget is not a size")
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
