"""Which runs are left, which of them need not be run, and how long the others will take."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rillet.study.definition import Limits
from rillet.study.jobs import FAILURES, Measures
from rillet.study.judging import judge, lacks_scores
from rillet.study.plan import RunSpec, StudyPlan, Summary, Sweep
from rillet.study.records import SCORES, Record, answer_from, record_of
from rillet.study.store import Store

# Starting a process takes about as long as this many rows.
_START_ROWS = 50_000


_JUDGED_BY = ("status", "compliant", *SCORES, "exhausted_at_row", "answered_by", "wall_seconds")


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
    """Take runs from ``ready``, and `settle` each. That may answer others, or make them ready.

    ``origins`` says of each result so far whether it ``ran``, was ``answered`` or was ``kept``.
    """

    def __init__(self, plan: StudyPlan, store: Store, limits: Limits, retry: bool) -> None:
        self._plan, self._store, self._limits = plan, store, limits
        stored = store.summaries().items()
        self._results = {k: each for k, each in stored if not _is_due_again(each, limits, retry)}
        self.ready = deque[RunSpec]()
        self.forecast = Forecast()
        self.origins: dict[str, str] = {}
        self._wanted: set[str] = set()
        # By the key of a run that is to come: the runs that it may answer, and the sweeps that it
        # may decide.
        self._waiting: dict[str, list[RunSpec]] = defaultdict(list)
        self._deciding: dict[str, list[Sweep]] = defaultdict(list)
        self._to_judge = deque(sweeps := list(plan.sweeps()))
        self._last_read: Record | None = None

        for run, leader in followers(sweeps):
            self._want(run, leader, self.ready.append)
        for sweep in sweeps:
            # These take longest, so the forecast has them from the start.
            if sweep.budget is None and sweep.is_shortened:
                for run in sweep.entries[0]:
                    self.forecast.reserve(plan.to_the_end(run))
        self._judge()

    @property
    def total(self) -> int:
        """The runs that are known to be needed. Judging may add more."""
        return self.forecast.total if self.ready or self._deciding else len(self._wanted)

    @property
    def statuses(self) -> Counter[str]:
        return Counter(self._results[key]["status"] for key in self.origins)

    def settle(self, run: RunSpec, measures: Measures) -> None:
        limits = {"time_limit_seconds": self._limits.time}
        limits |= {"memory_limit_bytes": self._limits.memory}
        record = self._keep(run, measures | limits, "ran")
        for follower in self._waiting.pop(run.key, ()):
            self._answer(follower, record)
        self._judge()

    def _want(self, run: RunSpec, leader: RunSpec | None, add: Callable[[RunSpec], None]) -> None:
        if run.key in self._wanted:
            return
        self._wanted.add(run.key)
        self.forecast.expect(run)
        if leader is None and self._results.get(run.key, {}).get("answered_by"):
            del self._results[run.key]  # The study no longer takes a trace's word for it.
        if run.key in self._results:
            self._count(run, "kept")
        elif leader is None:
            add(run)
        elif leader.key not in self._results:
            self._waiting[leader.key].append(run)
        else:
            if not self._last_read or self._last_read["key"] != leader.key:
                self._last_read = self._store.read(leader.key)
            self._answer(run, self._last_read)

    def _answer(self, run: RunSpec, unbounded: Record) -> None:
        if measures := answer_from(unbounded, run):
            self._keep(run, measures, "answered")
        else:
            self.ready.appendleft(run)

    def _judge(self) -> None:
        while self._to_judge:
            sweep = self._to_judge.popleft()
            verdict = judge(self._plan, sweep, self._results, to_the_end=sweep.policy != "adapt")
            wanted, known = [*sweep.runs, *verdict.follow_ups], self.forecast.done
            for run in verdict.follow_ups:
                self._follow_up(run, wants_scores=run in verdict.to_score)
            if due := next((run for run in wanted if run.key not in self._results), None):
                self._deciding[due.key].append(sweep)
            elif self.forecast.done != known:
                self._to_judge.append(sweep)

    def _follow_up(self, run: RunSpec, *, wants_scores: bool) -> None:
        leader, must_run = self._plan.leader(run), wants_scores and lacks_scores(run, self._results)
        if must_run and run.key in self._results:
            del self._results[run.key]
            if self.origins.pop(run.key, None):
                self.forecast.withdraw(run)
                self.ready.appendleft(run)
        if leader and (leader.key in self._results or not (must_run or run.key in self._results)):
            self._want(leader, None, self.ready.appendleft)
        self._want(run, None if must_run else leader, self.ready.appendleft)

    def _keep(self, run: RunSpec, measures: Measures, origin: str) -> Record:
        record = record_of(run, self._plan.delay, measures)
        self._store.save(record)
        self._results[run.key] = {key: record[key] for key in _JUDGED_BY}
        self._count(run, origin)
        self._to_judge += self._deciding.pop(run.key, ())
        return record

    def _count(self, run: RunSpec, origin: str) -> None:
        self.origins[run.key] = origin
        self.forecast.observe(run, self._results[run.key]["wall_seconds"] or 0.0)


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
        self._reserved = Counter[object]()
        self._tallies: dict[tuple[str, str | None], _Tally] = defaultdict(_Tally)

    def reserve(self, run: RunSpec) -> None:
        """Expect a run like this, whose configuration is still to be chosen."""
        self.total += 1
        self._tally(run).rows_left += run.rows + _START_ROWS
        self._reserved[_place(run)] += 1

    def expect(self, run: RunSpec) -> None:
        if self._reserved[_place(run)]:
            self._reserved[_place(run)] -= 1
            return
        self.total += 1
        self._tally(run).rows_left += run.rows + _START_ROWS

    def withdraw(self, run: RunSpec) -> None:
        """An answer that was observed, and is to be run after all."""
        self.done -= 1
        tally = self._tally(run)
        tally.rows_left += run.rows + _START_ROWS
        tally.rows_done -= run.rows + _START_ROWS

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


def _place(run: RunSpec) -> object:
    return run.stream.name, run.learner.label, run.budget, run.rows
