"""Who scores best within a budget."""

import json
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import stdev
from typing import Any

from matplotlib.figure import Figure

from rillet import text
from rillet.budget import OnFull, format_size
from rillet.evaluation.seeds import Spread, spread
from rillet.report.advice import title as title_of
from rillet.report.exports import Drawing
from rillet.report.study.chapter import Chapter, baseline_headings, best_words
from rillet.report.study.drawing import WIDTH, Palette
from rillet.report.svg import INK
from rillet.report.tables import Column, Table, settings
from rillet.study.findings import Findings
from rillet.study.standings import Best, Standings, is_zero_at_worst, mean_over_streams
from rillet.study.statistics import ALPHA
from rillet.tasks import Metric
from rillet.tasks.classification import ACCURACY

_METHOD = (
    "Each learner has its best configuration in hindsight, by its {words} averaged over the seeds, "
    "among those that complied with every seed. With none it ranks last. A stream counts at a "
    "budget once every learner has finished there."
)
_FROZEN = (
    "Where none complied, the model that learned for longest is frozen when full, and goes on "
    "being scored to the end. One that could not start, or failed, has no score."
)
_TESTS = (
    "Rank 1 is best. A bar spans learners that cannot be told apart: by Friedman's test, and then "
    f"Wilcoxon's exact test of each pair with Holm's correction, at {ALPHA}. A bar can pass over a "
    "learner outside its group, so the table lists the members."
)


def ranks(
    found: Findings, palette: Palette, policy: OnFull, standings: Sequence[Standings]
) -> Chapter:
    words = found.metric.words
    if policy == "freeze":
        name, title = "rq1", f"RQ1: {words} under a budget"
        rule = (
            "A model that runs full on any row of the stream stops learning, and does not comply. "
            "None may shed state to fit, though options that are left to the budget are chosen "
            "from it before the first row."
        )
    else:
        name, title = "enforced", "The same ranking with budgets enforced"
        rule = "A full model sheds state and goes on. One that cannot take a budget is frozen."
    chapter = Chapter(title, [f"{rule} {_METHOD.format(words=words)} {_FROZEN}"])
    if found.is_shortened:
        chapter.paragraphs.append(_on_shortening(found, policy))
    if cut := sum(stream.partial for stream in found.plan.streams):
        chapter.paragraphs.append(
            f"The study has only the start of {text.counted(cut, 'stream')}. A model that "
            "complies there may run full later."
        )
    if found.metric is not ACCURACY:
        chapter.paragraphs.append("A learner or a stream that lacks this score is left out.")
    if not standings:
        wanted = f'a stream that every learner has finished under the policy "{policy}"'
        chapter.paragraphs.append(f"This needs {wanted}, and there is none yet.")
        return chapter
    if small := [each for each in standings if _cannot_differ(each)]:
        chapter.paragraphs.append(
            f"With {text.counted(len(small[0].streams), 'stream')} and {len(small[0].learners)} "
            "learners, even a win on every stream is not significant."
        )
    seeded = " A whisker spans the ranks that single seeds give." * (len(found.plan.seeds) > 1)
    chapter.drawings = [Drawing(f"{name}-ranks", _TESTS + seeded, _diagrams(standings, palette))]
    chapter.tables = _tables(name, found, policy, standings)
    return chapter


def score_tables(found: Findings) -> list[Table]:
    """Every sweep's best: once with a column for each learner, and once with its options."""
    wide, long, metric = [], [], found.metric
    for stream in found.plan.streams:
        for (policy, budget), by_learner in sorted(found.bests.items(), key=_contest_order):
            bests = {name: best for name, own in by_learner.items() if (best := own[stream.name])}
            scores = {name: spread(best.scores or ()) for name, best in bests.items()}
            place = [stream.label, found.rows_of(stream, policy), policy, format_size(budget)]
            failed = ", ".join(name for name, best in bests.items() if not best.complies)
            baselines = found.baselines(stream, policy, metric)
            wide.append([*place, *map(scores.get, found.learners), *baselines, failed])
            long += [
                [*place, name, scores[name], "yes" if best.complies else "no", _settings(best)]
                for name, best in bests.items()
                if best.options
            ]
    heads = [Column("Stream"), Column("Rows", text.whole), Column("Policy"), Column("Budget")]
    columns = [*_score_columns(found, found.learners), Column("Did not comply")]
    score = Column(title_of(metric), metric.shown)
    details = [Column("Learner"), score, Column("Complies"), Column("Options")]
    return [
        Table(_named("appendix", found), f"Best {metric.words}", heads + columns, wide, long=True),
        Table("appendix-configurations", "The best configurations", heads + details, long, True),
    ]


def _on_shortening(found: Findings, policy: OnFull) -> str:
    start = f"the first {found.plan.sweep_rows:,} rows of a stream"
    if policy == "adapt":
        return f"These runs see at most {start}, so this is not the paper's rule."
    chosen = f"Configurations were compared on {start}. Compliance and scores are over all of it"
    if found.plan.follow_ups:
        return f"{chosen}: the {best_words(found.task)} were run to the end, until one complied."
    return (
        f"{chosen}. This folder of release 0.1.0 has only the most accurate unbounded one's trace, "
        "so no other counts, and a stream is left out where that does not decide."
    )


def _score_columns(found: Findings, learners: Sequence[str]) -> list[Column]:
    scores = [Column(each, found.metric.shown) for each in learners]
    return scores + baseline_headings(found.task, found.metric)


def _named(chapter: str, found: Findings) -> str:
    """A table of scores keeps its name, whichever of the task's it has."""
    return f"{chapter}-{found.task.main_metric.name.replace('_', '-')}"


def _contest_order(item: tuple[tuple[OnFull | None, int | None], object]) -> tuple[int, int]:
    policy, budget = item[0]
    return ("freeze", "adapt", None).index(policy), budget or 0


def _settings(best: Best) -> str:
    return settings(json.loads(best.options or "{}") | json.loads(best.settings or "{}"))


def _cannot_differ(standings: Standings) -> bool:
    return 0.5 ** (len(standings.streams) - 1) * len(standings.ranking.holm_p) > ALPHA


def _tables(
    name: str, found: Findings, policy: OnFull, standings: Sequence[Standings]
) -> list[Table]:
    learners = [each for each in found.learners if any(each in row.learners for row in standings)]
    mean_ranks, aware, scored, complying, groups, pairs = [], [], [], [], [], []

    def row(each: Standings, cells: Iterable[Any]) -> list[Any]:
        by_learner = dict(zip(each.learners, cells, strict=True))
        return [format_size(each.budget), len(each.streams), *map(by_learner.get, learners)]

    for each in standings:
        budget, ranking, names = format_size(each.budget), each.ranking, each.learners
        by_learner = list(zip(*each.bests, strict=True))
        by_rule = zip(
            *(found.baselines(e, policy, found.metric) for e in each.streams), strict=True
        )
        baselines = [_mean(values, found.metric) for values in by_rule]
        ranks = map(_with_deviation, ranking.mean_ranks, each.ranks_by_seed().tolist())
        mean_ranks.append([*row(each, ranks), ranking.friedman_p])
        aware.append(row(each, map(spread, each.merits.mean(axis=0).tolist())) + baselines)
        scored.append(row(each, (_mean_score(own, found.metric) for own in by_learner)) + baselines)
        complying.append(row(each, (sum(best.complies for best in own) for own in by_learner)))
        groups += [[budget, ", ".join(names[i] for i in group)] for group in ranking.groups]
        for (a, b), plain in ranking.wilcoxon_p.items():
            verdict = "yes" if (a, b) in ranking.different else "no"
            pairs.append([budget, names[a], names[b], plain, ranking.holm_p[a, b], verdict])

    heads, p_value = [Column("Budget"), Column("Streams", text.whole)], "{:.3g}".format
    rank_columns = [*(Column(n, "{:.2f}".format) for n in learners), Column("Friedman p", p_value)]
    tests = [Column("Wilcoxon p", p_value), Column("Holm p", p_value), Column("Different")]
    pair_columns = [*map(Column, ("Budget", "Learner", "Other")), *tests]
    scores, words = heads + _score_columns(found, learners), found.metric.words
    counts = heads + [Column(each, text.whole) for each in learners]
    aware_title = f"Mean failure-aware {words}: 0 on a stream where it does not comply"
    mean = "Geometric mean" if found.metric.has_unit else "Mean"
    scored_title = f"{mean} {words}, with frozen models scored: a dash if some stream has no score"
    return [
        Table(f"{name}-ranks", "Mean rank", heads + rank_columns, mean_ranks),
        Table(f"{name}-compliance", "Streams on which it complies", counts, complying),
        Table(f"{name}-scored", scored_title, scores, scored),
        *[Table(_named(name, found), aware_title, scores, aware)] * is_zero_at_worst(found.metric),
        Table(f"{name}-groups", "Groups", [heads[0], Column("Not told apart")], groups, long=True),
        Table(f"{name}-pairs", "Tests of each pair", pair_columns, pairs, long=True),
    ]


def _with_deviation(mean_rank: float, by_seed: list[float]) -> Spread | float:
    return Spread(mean_rank, stdev(by_seed)) if len(by_seed) > 1 else mean_rank


def _mean_score(bests: Sequence[Best], metric: Metric) -> Spread | float | None:
    """Over the streams, for each seed."""
    scores = [best.scores for best in bests if best.scores]
    by_seed = (mean_over_streams(each, metric) for each in zip(*scores, strict=True))
    return spread(by_seed) if len(scores) == len(bests) else None


def _mean(values: Sequence[float | None], metric: Metric) -> float | None:
    known = [each for each in values if each is not None]
    return mean_over_streams(known, metric) if len(known) == len(values) else None


def _diagrams(standings: Sequence[Standings], palette: Palette) -> Figure:
    """One above the other. Heights are in bars' spacings, downwards."""
    figure = Figure(layout="constrained")
    axes, top, lines = figure.add_subplot(), 0.0, []
    for each in standings:
        mean_ranks = each.ranking.mean_ranks
        most = max(len(row.learners) for row in standings)
        # Markers that would hide each other are stacked.
        order, levels = sorted(range(len(mean_ranks)), key=mean_ranks.__getitem__), [0.0] * most
        for before, learner in pairwise(order):
            near = mean_ranks[learner] - mean_ranks[before] < most / 90
            levels[learner] = levels[before] + 1.6 if near else 0
        lines.append(line := top + 2 + max(levels))
        for learner, (name, by_seed) in enumerate(
            zip(each.learners, each.ranks_by_seed(), strict=True)
        ):
            height, ends = line - levels[learner], (by_seed.min(), by_seed.max())
            if ends[0] < ends[1]:
                axes.plot(ends, [height] * 2, color=palette.colours[name], linewidth=0.9)
            axes.plot(mean_ranks[learner], height, ms=7, **palette.look(name))
        for depth, group in enumerate(each.ranking.groups):
            ends = mean_ranks[group[0]] - 0.02, mean_ranks[group[-1]] + 0.02
            axes.plot(ends, [line + 1.8 + depth] * 2, color=INK, linewidth=2)
        top = line + 2.5 + len(each.ranking.groups)
    figure.set_size_inches(WIDTH, 1.1 + top * 0.075)
    axes.set(xlim=(0.75, most + 0.25), ylim=(top, 0), xlabel="Mean rank")
    axes.set_xticks(range(1, most + 1))
    axes.set_yticks(lines, [format_size(each.budget) for each in standings])
    palette.add_legend(figure, {name for each in standings for name in each.learners}, True)
    return figure
