"""Who is most accurate within a budget."""

import json
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from matplotlib.figure import Figure

from rillet import text
from rillet.budget import OnFull, format_size
from rillet.report.study.chapter import Chapter, Column, Drawing, Table
from rillet.report.study.drawing import WIDTH, Palette
from rillet.report.svg import INK
from rillet.study.findings import Findings, Standings
from rillet.study.statistics import ALPHA

_METHOD = (
    "Each learner has its most accurate configuration in hindsight, averaged over the seeds, among "
    "those that complied with every seed. With none it scores 0. A stream counts at a budget once "
    "every learner has finished there."
)
_TESTS = (
    "Rank 1 is best. A bar spans learners that cannot be told apart: by Friedman's test, and then "
    f"Wilcoxon's exact test of each pair with Holm's correction, at {ALPHA}. A bar can pass over a "
    "learner outside its group, so the table lists the members."
)


def ranks(
    found: Findings, palette: Palette, policy: OnFull, standings: Sequence[Standings]
) -> Chapter:
    if policy == "freeze":
        name, title = "rq1", "RQ1: accuracy under a budget"
        rule = "A model that runs full stops learning, and does not comply."
    else:
        name, title = "enforced", "The same ranking with budgets enforced"
        rule = "A full model sheds state and goes on. One that cannot take a budget is frozen."
    chapter = Chapter(title, [f"{rule} {_METHOD}"])
    if (rows := found.plan.sweep_rows) and any(each.rows > rows for each in found.plan.streams):
        chapter.paragraphs.append(f"These runs see at most the first {rows:,} rows of a stream.")
    if not standings:
        wanted = f'a stream that every learner has finished under the policy "{policy}"'
        chapter.paragraphs.append(f"This needs {wanted}, and there is none yet.")
        return chapter
    if small := [each for each in standings if _cannot_differ(each)]:
        chapter.paragraphs.append(
            f"With {text.counted(len(small[0].streams), 'stream')} and {len(small[0].learners)} "
            "learners, even a win on every stream is not significant."
        )
    chapter.drawings = [Drawing(f"{name}-ranks", _TESTS, _diagrams(standings, palette))]
    chapter.tables = _tables(name, standings, palette.learners)
    return chapter


def accuracy_tables(found: Findings) -> list[Table]:
    """Every sweep's winner: once with a column for each learner, and once with its options."""
    wide, long = [], []
    for stream in found.plan.streams:
        for (policy, budget), by_learner in sorted(found.bests.items(), key=_contest_order):
            bests = {name: each[stream.name] for name, each in by_learner.items()}
            place = [stream.label, policy, format_size(budget)]
            wide.append([*place, *((b := bests.get(n)) and b.accuracy for n in found.learners)])
            long += [
                [*place, name, best.accuracy, _settings(best.options)]
                for name, best in bests.items()
                if best and best.options
            ]
    heads = [*map(Column, ("Stream", "Policy", "Budget"))]
    scores = [Column(name, text.percent) for name in found.learners]
    details = [Column("Learner"), Column("Accuracy", text.percent), Column("Options")]
    return [
        Table("appendix-accuracy", "Best compliant accuracy", heads + scores, wide, long=True),
        Table("appendix-configurations", "The best configurations", heads + details, long, True),
    ]


def _contest_order(item: tuple[tuple[OnFull | None, int | None], object]) -> tuple[int, int]:
    policy, budget = item[0]
    return ("freeze", "adapt", None).index(policy), budget or 0


def _settings(options: str) -> str:
    return ", ".join(f"{key}={value}" for key, value in json.loads(options).items()) or "defaults"


def _cannot_differ(standings: Standings) -> bool:
    return 0.5 ** (len(standings.streams) - 1) * len(standings.ranking.holm_p) > ALPHA


def _tables(name: str, standings: Sequence[Standings], order: Sequence[str]) -> list[Table]:
    learners = [each for each in order if any(each in row.learners for row in standings)]
    mean_ranks, means, groups, pairs = [], [], [], []
    for each in standings:
        budget, ranking, names = format_size(each.budget), each.ranking, each.learners
        rank_of = dict(zip(names, ranking.mean_ranks, strict=True))
        mean_of = {n: fmean(row[i].accuracy for row in each.bests) for i, n in enumerate(names)}
        head = [budget, len(each.streams)]
        mean_ranks.append([*head, *map(rank_of.get, learners), ranking.friedman_p])
        means.append([*head, *map(mean_of.get, learners)])
        groups += [[budget, ", ".join(names[i] for i in group)] for group in ranking.groups]
        for (a, b), plain in ranking.wilcoxon_p.items():
            verdict = "yes" if (a, b) in ranking.different else "no"
            pairs.append([budget, names[a], names[b], plain, ranking.holm_p[a, b], verdict])

    heads, p_value = [Column("Budget"), Column("Streams", text.whole)], "{:.3g}".format
    rank_columns = [*(Column(n, "{:.2f}".format) for n in learners), Column("Friedman p", p_value)]
    tests = [Column("Wilcoxon p", p_value), Column("Holm p", p_value), Column("Different")]
    pair_columns = [*map(Column, ("Budget", "Learner", "Other")), *tests]
    scores = [Column(each, text.percent) for each in learners]
    return [
        Table(f"{name}-ranks", "Mean rank", heads + rank_columns, mean_ranks),
        Table(f"{name}-accuracy", "Mean failure-aware accuracy", heads + scores, means),
        Table(f"{name}-groups", "Groups", [heads[0], Column("Not told apart")], groups, long=True),
        Table(f"{name}-pairs", "Tests of each pair", pair_columns, pairs, long=True),
    ]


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
        for learner, name in enumerate(each.learners):
            axes.plot(mean_ranks[learner], line - levels[learner], ms=7, **palette.look(name))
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
