"""What a study's folder shows so far."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from rillet.budget import OnFull
from rillet.errors import OptionError
from rillet.study.judging import Entry, Verdict, has_scores, judge, lacks_scores, merit_of
from rillet.study.plan import PlannedStream, RunSpec, Summary, Sweep
from rillet.study.records import (
    BASELINES,
    answer_from,
    baseline_columns,
    record_of,
    score_named,
    scores_of,
)
from rillet.study.standings import Best, Standings, standings_of
from rillet.study.store import Store
from rillet.study.trajectories import Trajectory
from rillet.tasks import Metric

# A policy and a budget. Without a budget there is no policy, but on a shortened study's first rows.
Contest = tuple[OnFull | None, int | None]
# By learner and then by stream; None until it is decided.
Bests = dict[str, dict[str, Best | None]]


@dataclass
class Coverage:
    """``states`` counts each learner's runs, and ``runs`` has every run once, by key."""

    states: dict[str, Counter[str]]
    runs: dict[str, tuple[RunSpec, Summary | None]] = field(default_factory=dict)
    unchosen: int = 0

    @property
    def recorded(self) -> list[tuple[RunSpec, Summary]]:
        return [(run, summary) for run, summary in self.runs.values() if summary]

    @property
    def total(self) -> int:
        return len(self.runs) + self.unchosen


class Findings:
    """Learners are known by their labels, and ranked by ``metric``, or the task's main one."""

    def __init__(self, folder: Path, metric: str | None = None) -> None:
        self._store = Store(folder)
        if (plan := self._store.plan()) is None:
            raise OptionError(f"{folder} holds no study. Give the --out of `rillet study run`.")
        self.plan, self.task = plan, plan.task
        self.metric = self.task.main_metric if metric is None else score_named(metric, self.task)
        self._results = self._store.summaries()
        self.learners = [learner.label for learner in plan.learners]
        self.budgets = sorted({b for each in plan.learners for b in each.budgets if b is not None})
        self.coverage = Coverage({label: Counter() for label in self.learners})
        self.trajectories: list[Trajectory] = []
        self.bests: dict[Contest, Bests] = defaultdict(lambda: defaultdict(dict))
        self._counted: set[tuple[str, str]] = set()
        self._baselines: dict[tuple[str, int], Summary] = {}
        for sweep in plan.sweeps():
            self._take(sweep)
        self.trajectories.sort(key=lambda each: self.learners.index(each.learner))
        self._require_the_metric(folder)

    @property
    def policies(self) -> list[OnFull]:
        """Those under which some budget was tried, the paper's first."""
        return sorted({policy for policy, budget in self.bests if policy and budget}, reverse=True)

    @property
    def is_shortened(self) -> bool:
        return any(self.rows_of(each, "adapt") < each.rows for each in self.plan.streams)

    def rows_of(self, stream: PlannedStream, policy: OnFull | None) -> int:
        """Those on which the policy is judged."""
        most = self.plan.sweep_rows if policy == "adapt" else None
        return min(stream.rows, most or stream.rows)

    def baselines(
        self, stream: PlannedStream, policy: OnFull | None, metric: Metric
    ) -> list[float | None]:
        """The score of each of its `baseline_columns`, on those rows."""
        summary = self._baselines.get((stream.name, self.rows_of(stream, policy)), {})
        return [summary.get(each) for each in baseline_columns(self.task, metric).values()]

    def standings(self, policy: OnFull) -> list[Standings]:
        """At each budget, and then without one."""
        unbounded: OnFull | None = "adapt" if policy == "adapt" and self.is_shortened else None
        contests: list[Contest] = [
            *((policy, budget) for budget in self.budgets),
            (unbounded, None),
        ]
        found = (
            standings_of(budget, self.bests.get((own, budget), {}), self.plan, self.metric)
            for own, budget in contests
        )
        return [each for each in found if each]

    def _take(self, sweep: Sweep) -> None:
        if not self.plan.follow_ups and sweep.policy == "freeze" and sweep.is_shortened:
            self._answer_for_whole_streams(sweep)
        label, stream = sweep.learner.label, sweep.stream.name
        verdict = judge(self.plan, sweep, self._results, to_the_end=sweep.policy != "adapt")
        self.bests[sweep.policy, sweep.budget][label][stream] = self._best(verdict)
        leaders = (self.plan.leader(run) for run in verdict.follow_ups)
        for run in (*sweep.runs, *verdict.follow_ups):
            self._count(run, wants_scores=run in verdict.to_score)
        for leader in leaders:
            if leader and leader.key in self._results:
                self._count(leader)
        if sweep.budget is not None:
            return
        if self.is_shortened and any("adapt" in each.policies for each in self.plan.learners):
            start = judge(self.plan, sweep, self._results, to_the_end=False)
            self.bests["adapt", None][label][stream] = self._best(start)
        if sweep.is_shortened and not verdict.is_decided and not verdict.follow_ups:
            self.coverage.states[label]["pending"] += len(self.plan.seeds)
            self.coverage.unchosen += len(self.plan.seeds)
        if verdict.is_decided and verdict.compliant:
            self.trajectories += [
                Trajectory.of(sweep.stream, label, self._store.read(run.key))
                for run in self._best_entry(verdict.compliant, self.task.main_metric)
            ]

    def _answer_for_whole_streams(self, sweep: Sweep) -> None:
        """A folder of format 1 has the traces, but not their answers."""
        for run in map(self.plan.to_the_end, sweep.runs):
            leader = self.plan.leader(run)
            if not leader or leader.key not in self._results:
                continue
            if measures := answer_from(self._store.read(leader.key), run):
                self._results.setdefault(run.key, record_of(run, self.plan.delay, measures))

    def _count(self, run: RunSpec, *, wants_scores: bool = False) -> None:
        if (run.learner.label, run.key) in self._counted:
            return
        self._counted.add((run.learner.label, run.key))
        summary = self._results.get(run.key)
        if wants_scores and lacks_scores(run, self._results):
            summary = None
        status = summary["status"] if summary else "pending"
        answered = summary and status == "finished" and summary["answered_by"]
        self.coverage.states[run.learner.label]["answered" if answered else status] += 1
        self.coverage.runs[run.key] = run, summary
        if summary and any(summary[each] is not None for each in BASELINES):
            self._baselines[run.stream.name, run.rows] = summary

    def _best(self, verdict: Verdict) -> Best | None:
        if not verdict.is_decided:
            return None
        if not (entries := verdict.compliant or verdict.frozen):
            return Best()
        entry = self._best_entry(entries, self.metric)
        results = [self._results[run.key] for run in entry]
        scores = [each[self.metric.name] for each in results]
        return Best(
            complies=bool(verdict.compliant),
            scores=None if None in scores else scores,
            options=entry[0].configuration.options,
            settings=results[0]["settings"],
            joules_per_row=[each["joules"] / entry[0].rows for each in results],
        )

    def _best_entry(self, entries: list[Entry], metric: Metric) -> Entry:
        return max(entries, key=lambda entry: merit_of(entry, self._results, metric))

    def _require_the_metric(self, folder: Path) -> None:
        scored = [each for _, each in self.coverage.recorded if has_scores(each)]
        stored = [
            name for name in scores_of(self.task) if any(each[name] is not None for each in scored)
        ]
        if scored and self.metric.name not in stored:
            why = f", which needs {self.metric.needs.replace('--', '')}" * (
                not self.task.needs_labels
            )
            raise OptionError(
                f"--metric {self.metric.name}: no run in {folder} has that score{why}. "
                f"Use one of: {', '.join(stored)}."
            )
