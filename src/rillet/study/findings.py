"""What a study's folder shows so far."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from rillet.budget import OnFull
from rillet.errors import OptionError
from rillet.study.jobs import FAILURES
from rillet.study.plan import PlannedStream, RunSpec, Summary, Sweep
from rillet.study.queue import followers
from rillet.study.statistics import Ranking, rank
from rillet.study.store import Store
from rillet.study.trajectories import Trajectory


@dataclass(frozen=True)
class Best:
    """A finished sweep's winner. Without one, the accuracy is 0 and the rest is None."""

    accuracy: float = 0.0
    options: str | None = None
    joules_per_row: float | None = None


@dataclass(frozen=True)
class Standings:
    """The learners at one budget, on the streams where all of them have finished."""

    budget: int | None
    learners: list[str]
    streams: list[PlannedStream]
    # By stream, and then by learner.
    bests: list[list[Best]]
    ranking: Ranking


class Findings:
    """``bests`` is by policy and budget, then learner, then stream; None until it is finished."""

    def __init__(self, folder: Path) -> None:
        self._store = Store(folder)
        if (plan := self._store.plan()) is None:
            raise OptionError(f"{folder} holds no study. Give the --out of `rillet study run`.")
        self.plan = plan
        self._results = self._store.summaries()
        self.learners = [learner.name for learner in plan.learners]
        self.budgets = sorted({b for each in plan.learners for b in each.budgets if b is not None})
        self.coverage = {name: Counter[str]() for name in self.learners}
        self.failures: list[tuple[RunSpec, Summary]] = []
        self.energy_kinds: set[str] = set()
        self.trajectories: list[Trajectory] = []
        self.bests: dict[tuple[OnFull | None, int | None], dict[str, dict[str, Best | None]]]
        self.bests = defaultdict(lambda: defaultdict(dict))
        self.core_seconds = 0.0

        sweeps = list(plan.sweeps())
        for run, _ in followers(sweeps):
            self._count(run)
        for sweep in sweeps:
            over = all(run.key in self._results for run in sweep.runs)
            winner = sweep.winner(self._results) if over else None
            by_stream = self.bests[sweep.policy, sweep.budget][sweep.learner.name]
            by_stream[sweep.stream.name] = self._best(winner) if over else None
            if sweep.budget is None:
                self._follow(sweep, winner, over)

    @property
    def policies(self) -> list[OnFull]:
        """Those under which some budget was tried, the paper's first."""
        return sorted({policy for policy, _ in self.bests if policy}, reverse=True)

    def standings(self, policy: OnFull | None) -> list[Standings]:
        """At each budget, and then without one."""
        found = []
        for key in [*((policy, budget) for budget in self.budgets), (None, None)]:
            by_learner = self.bests.get(key, {})
            streams, bests = [], []
            for stream in self.plan.streams:
                known = [best for each in by_learner.values() if (best := each[stream.name])]
                if known and len(known) == len(by_learner):
                    streams.append(stream)
                    bests.append(known)
            if streams:
                ranking = rank(np.array([[best.accuracy for best in row] for row in bests]))
                found.append(Standings(key[1], list(by_learner), streams, bests, ranking))
        return found

    def _count(self, run: RunSpec) -> None:
        summary = self._results.get(run.key)
        status = summary["status"] if summary else "pending"
        answered = summary and status == "finished" and summary["answered_by"]
        self.coverage[run.learner.name]["answered" if answered else status] += 1
        if summary:
            self.core_seconds += summary["wall_seconds"] or 0
            self.energy_kinds |= {summary["energy_kind"]} - {None}
            if status in FAILURES:
                self.failures.append((run, summary))

    def _best(self, winner: list[RunSpec] | None) -> Best:
        if winner is None:
            return Best()
        results = [self._results[run.key] for run in winner]
        accuracy, joules = (fmean(each[key] for each in results) for key in ("accuracy", "joules"))
        return Best(accuracy, winner[0].configuration.options, joules / winner[0].rows)

    def _follow(self, sweep: Sweep, winner: list[RunSpec] | None, over: bool) -> None:
        runs = [self.plan.to_the_end(run) for run in winner or ()]
        if sweep.is_shortened:
            self.coverage[sweep.learner.name]["pending"] += 0 if over else len(self.plan.seeds)
            for run in runs:
                self._count(run)
        finished = [r for r in runs if self._results.get(r.key, {}).get("status") == "finished"]
        if finished:
            records = [self._store.read(run.key) for run in finished]
            self.trajectories.append(Trajectory.of(sweep.stream, sweep.learner.name, records))
