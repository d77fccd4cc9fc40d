"""Which of a sweep's configurations comply, and which further runs it takes to know.

The paper's rule is over the whole stream. So those that complied on a stream's start are run to
its end, the best first, until one complies there too. If none does, one is scored frozen.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from rillet.study.plan import RunSpec, StudyPlan, Summary, Sweep
from rillet.study.records import SCORES
from rillet.tasks import Metric

# A configuration's run for each seed.
Entry = list[RunSpec]
Results = Mapping[str, Summary]


@dataclass
class Verdict:
    """How a sweep stands.

    Attributes
    ----------
    is_decided
        Whether it is known if any configuration complies.
    compliant, frozen
        The entries that did and, if there is none, the one that is scored frozen.
    follow_ups
        The runs that were looked at after the sweep's own, done or not.
    to_score
        Those of them that a trace may not answer, since their scores are wanted.
    """

    is_decided: bool = False
    compliant: list[Entry] = field(default_factory=list)
    frozen: list[Entry] = field(default_factory=list)
    follow_ups: list[RunSpec] = field(default_factory=list)
    to_score: list[RunSpec] = field(default_factory=list)


def judge(plan: StudyPlan, sweep: Sweep, results: Results, *, to_the_end: bool) -> Verdict:
    """On the whole stream, or else on the sweep's own rows."""
    verdict = Verdict()
    if not _is_done(sweep.runs, results):
        return verdict
    extends = to_the_end and sweep.is_shortened
    pairs = [(each, [*map(plan.to_the_end, each)] if extends else each) for each in sweep.entries]
    hopeful = [pair for pair in pairs if _complies(pair[0], results)]
    hopeful.sort(key=lambda pair: -merit_of(pair[0], results, plan.task.main_metric))
    verdict.compliant = [whole for _, whole in hopeful if _complies(whole, results)]
    for place, (_, whole) in enumerate(hopeful):
        is_done = _is_done(whole, results)
        if extends and (plan.follow_ups or (sweep.budget is None and not place)):
            verdict.follow_ups += whole
        if not is_done and (plan.follow_ups or not place):
            return verdict
        if _complies(whole, results):
            break
    verdict.is_decided = True
    if not verdict.compliant:
        _score_frozen(verdict, pairs, results, may_ask=plan.follow_ups and sweep.budget is not None)
    return verdict


def merit_of(entry: Entry, results: Results, metric: Metric) -> float:
    """Over its seeds. Higher is better, and it is lowest without the score."""
    scores = [results[run.key][metric.name] for run in entry]
    return -math.inf if None in scores else sum(map(metric.merit, scores))


def lacks_scores(run: RunSpec, results: Results) -> bool:
    """As where a trace has shown only that it runs full."""
    summary = results.get(run.key)
    return summary is None or (summary["status"] == "finished" and not has_scores(summary))


def has_scores(summary: Summary) -> bool:
    return any(summary[name] is not None for name in SCORES)


def _score_frozen(
    verdict: Verdict, pairs: list[tuple[Entry, Entry]], results: Results, may_ask: bool
) -> None:
    """Ask for the scores of the one that learned for longest.

    A trace or a start only bounds how long that was, so once it is run another may be longer.
    """
    lasted = {}
    for place, (start, whole) in enumerate(pairs):
        latest = whole if _is_done(whole, results) else start
        if all(results[run.key]["status"] == "finished" for run in latest):
            ends = (results[run.key]["exhausted_at_row"] or run.stream.rows for run in latest)
            lasted[place] = sum(ends)
    wholes = [pairs[place][1] for place in sorted(lasted, key=lambda place: -lasted[place])]
    if may_ask:
        wholes = wholes[:1]
        verdict.to_score = wholes[0] if wholes else []
        made = (run for _, whole in pairs for run in whole if run.key in results)
        verdict.follow_ups += [*verdict.to_score, *made]
    verdict.frozen = [e for e in wholes if not any(lacks_scores(run, results) for run in e)][:1]


def _is_done(runs: list[RunSpec], results: Results) -> bool:
    return all(run.key in results for run in runs)


def _complies(entry: Entry, results: Results) -> bool:
    return all(run.key in results and results[run.key]["compliant"] for run in entry)
