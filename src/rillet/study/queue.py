"""Which runs are left, which of them need not be run, and how long the others will take."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

from rillet.study.definition import Limits
from rillet.study.jobs import FAILURES, Measures
from rillet.study.plan import RunSpec, StudyPlan, Summary, Sweep
from rillet.study.records import Record, answer_from, record_of
from rillet.study.store import Store

# Starting a process takes about as long as this many rows.
_START_ROWS = 50_000


def followers(sweeps: list[Sweep]) -> Iterator[tuple[RunSpec, RunSpec | None]]:
    """Each run once, with the unbounded run that may answer it."""
    seen, unbounded = set[str](), dict[object, RunSpec]()
    for sweep in sweeps:
        for run in sweep.runs:
            identity = run.stream.name, run.learner.name, run.configuration, run.seed
            if run.key not in seen:
                seen.add(run.key)
                yield run, unbounded.get(identity)
            if run.budget is None and run.configuration.traceable:
                unbounded[identity] = run


class RunQueue:
    """Take runs from ``ready``, and `settle` each. That may answer others, or make them ready."""

    def __init__(self, plan: StudyPlan, store: Store, limits: Limits, retry: bool) -> None:
        self._plan, self._store, self._limits = plan, store, limits
        stored = store.summaries().items()
        self._results = {k: each for k, each in stored if not _is_due_again(each, limits, retry)}
        self.ready = deque[RunSpec]()
        self.forecast = Forecast()
        self.statuses = Counter[str]()
        self.kept = self.answered = self.ran = 0
        self._waiting: dict[str, list[RunSpec]] = defaultdict(list)
        # For each unbounded run that is to come, the sweeps that choose a whole run from it.
        self._choosing: dict[str, list[Sweep]] = defaultdict(list)
        self._whole_runs: set[str] = set()

        sweeps = list(plan.sweeps())
        for run, leader in followers(sweeps):
            if leader is None and self._results.get(run.key, {}).get("answered_by"):
                del self._results[run.key]  # The study no longer takes a trace's word for it.
            if self._expect(run):
                (self._waiting[leader.key] if leader else self.ready).append(run)
        for key in [key for key in self._waiting if key in self._results]:
            self._release(store.read(key))
        for sweep in sweeps:
            if sweep.budget is None and sweep.is_shortened:
                for run in sweep.entries[0]:
                    self.forecast.expect(plan.to_the_end(run))
                for run in sweep.runs:
                    self._choosing[run.key].append(sweep)
                self._choose(sweep)

    def settle(self, run: RunSpec, measures: Measures) -> None:
        limits = {"time_limit_seconds": self._limits.time}
        record = self._keep(run, measures | limits | {"memory_limit_bytes": self._limits.memory})
        self.ran += 1
        self._release(record)
        for sweep in self._choosing.pop(run.key, ()):
            self._choose(sweep)

    def _expect(self, run: RunSpec) -> bool:
        """Count the run, and tell whether it is still to be done."""
        self.forecast.expect(run)
        if summary := self._results.get(run.key):
            self.kept += 1
            self._count(run, summary)
        return summary is None

    def _release(self, unbounded: Record) -> None:
        for run in self._waiting.pop(unbounded["key"], ()):
            if measures := answer_from(unbounded, run):
                self._keep(run, measures)
                self.answered += 1
            else:
                self.ready.appendleft(run)

    def _choose(self, sweep: Sweep) -> None:
        """Once a shortened sweep is over, its winner goes on to the end of the stream."""
        if all(run.key in self._results for run in sweep.runs):
            for run in sweep.entries[0]:
                self.forecast.forget(self._plan.to_the_end(run))
            for run in map(self._plan.to_the_end, sweep.winner(self._results) or ()):
                if run.key not in self._whole_runs and self._expect(run):
                    self.ready.appendleft(run)
                self._whole_runs.add(run.key)

    def _keep(self, run: RunSpec, measures: Measures) -> Record:
        record = record_of(run, self._plan.delay, measures)
        self._store.save(record)
        self._results[run.key] = {key: record[key] for key in ("compliant", "accuracy")}
        self._count(run, record)
        return record

    def _count(self, run: RunSpec, summary: Summary) -> None:
        self.statuses[summary["status"]] += 1
        self.forecast.observe(run, summary["wall_seconds"] or 0.0)


def _is_due_again(summary: Summary, limits: Limits, retry: bool) -> bool:
    """A failure stands, unless a retry is asked for or the limit that it met has been raised."""
    then, now = {
        "timeout": (summary["time_limit_seconds"], limits.time),
        "memory": (summary["memory_limit_bytes"], limits.memory),
    }.get(summary["status"], (None, None))
    raised = then is not None and (now is None or now > then)
    return raised or (retry and summary["status"] in FAILURES)


@dataclass
class _Tally:
    rows_left: int = 0
    rows_done: int = 0
    seconds: float = 0.0


class Forecast:
    """From the pace of like runs. One that a trace answered counts, at no cost."""

    def __init__(self) -> None:
        self.total = self.done = 0
        self._tallies: dict[tuple[str, str | None], _Tally] = defaultdict(_Tally)

    def expect(self, run: RunSpec) -> None:
        self.total += 1
        self._tally(run).rows_left += run.rows + _START_ROWS

    def forget(self, run: RunSpec) -> None:
        self.total -= 1
        self._tally(run).rows_left -= run.rows + _START_ROWS

    def observe(self, run: RunSpec, seconds: float) -> None:
        self.done += 1
        tally = self._tally(run)
        tally.rows_left -= run.rows + _START_ROWS
        tally.rows_done += run.rows + _START_ROWS
        tally.seconds += seconds

    def core_seconds_left(self) -> float | None:
        tallies = self._tallies.values()
        if not (rows_done := sum(each.rows_done for each in tallies)):
            return None
        usual = sum(each.seconds for each in tallies) / rows_done
        return sum(
            each.rows_left * (each.seconds / each.rows_done if each.rows_done else usual)
            for each in tallies
        )

    def _tally(self, run: RunSpec) -> _Tally:
        return self._tallies[run.learner.name, None if run.budget is None else run.on_full]
