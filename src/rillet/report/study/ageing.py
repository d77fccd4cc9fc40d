"""How unbounded models change along a stream: the chapters on growth, slowdown and drift."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median

from rillet import text
from rillet.report.study import curves
from rillet.report.study.chapter import NO_TRAJECTORIES, Chapter, Column, Drawing, Table
from rillet.report.study.drawing import Palette
from rillet.study.findings import Findings
from rillet.study.trajectories import Trajectory

Measure = Callable[[Trajectory], float | None]


def _ratio(title: str) -> Column:
    return Column(title, "{:.2f}".format)


def _size(title: str) -> Column:
    return Column(title, lambda size: text.size(round(size)))


def growth(found: Findings, palette: Palette) -> Chapter:
    chapter = Chapter(
        "RQ2: growth over a long stream",
        [
            "From here on, a learner has its most accurate unbounded configuration on each stream, "
            "averaged over the seeds. Growth is the final size over the size at 10% of the stream."
        ],
    )
    if not (sized := [each for each in found.trajectories if each.size is not None]):
        chapter.paragraphs.append(NO_TRAJECTORIES)
        return chapter
    methods = {each.learner: each.records[0]["size_method"] for each in sized}
    if len(set(methods.values())) > 1:
        listed = "; ".join(f"{name}: {method}" for name, method in methods.items())
        chapter.paragraphs.append(f"Sizes were taken in different ways ({listed}).")
    measures: dict[Column, Measure] = {
        _size("Initial size"): lambda each: each.mean("initial_bytes"),
        _size("Size at 10%"): Trajectory.settled_size,
        _size("Final size"): lambda each: each.mean("final_bytes"),
        _size("Peak size"): lambda each: each.mean("peak_bytes"),
        _ratio("Growth"): Trajectory.growth,
    }
    chapter.drawings = [
        Drawing(
            "rq2-sizes",
            "The median size over the streams, in a band that holds the middle half of them.",
            curves.median_sizes(sized, palette),
        ),
        Drawing(
            "rq2-growth",
            "Growth, with a dot for each stream.",
            curves.ratios({"Growth": _by_learner(sized, Trajectory.growth)}, palette),
        ),
    ]
    chapter.tables = _tables("rq2-growth", sized, measures)
    return chapter


def slowdown(found: Findings, palette: Palette) -> Chapter:
    chapter = Chapter(
        "RQ3: slowdown",
        [
            "Slowdown is the median time for a row in the last 10% of a stream, over that between "
            "2% and 10%. rillet's own learners predict and learn in one descent, so prediction is "
            "timed apart on a sample of the rows, and the update is the rest. Other work on the "
            "machine moves all of these."
        ],
    )
    if not (traces := found.trajectories):
        chapter.paragraphs.append(NO_TRAJECTORIES)
        return chapter
    slowdowns: dict[str, Measure] = {
        "Slowdown": lambda each: each.slowdown(each.latency_ns),
        "Slowdown of prediction": lambda each: each.slowdown(each.predict_ns),
        "Slowdown of update": lambda each: each.slowdown(each.update_ns),
    }
    times: dict[Column, Measure] = {
        Column("Prediction, ns", text.whole): lambda each: each.mean("predict_ns"),
        Column("Update, ns", text.whole): lambda each: each.mean("update_ns"),
    }
    figure = curves.ratios({k: _by_learner(traces, v) for k, v in slowdowns.items()}, palette)
    chapter.drawings = [Drawing("rq3-slowdown", "A dot for each stream.", figure)]
    measures = times | {_ratio(title): measure for title, measure in slowdowns.items()}
    chapter.tables = _tables("rq3-slowdown", traces, measures)
    return chapter


def drifts(found: Findings, palette: Palette) -> Chapter:
    chapter = Chapter(
        "RQ5: size and latency around drifts",
        [
            "The tables give the level just after a drift over the level just before it, as the "
            "median over a stream's drifts. Each side reaches a quarter of the way to the nearest "
            "other drift, and leaves out a gradual one's width."
        ],
    )
    if not (traces := [each for each in found.trajectories if each.stream.drifts]):
        chapter.paragraphs.append(
            "This needs an unbounded run on a stream with known drifts, and there is none yet."
        )
        return chapter
    measures: dict[Column, Measure] = {
        _ratio("Size, after over before"): lambda each: each.change_at_drifts(each.size),
        _ratio("Latency, after over before"): lambda each: each.change_at_drifts(each.latency_ns),
    }
    caption = "Gold marks the drifts. Latency is relative to its median between 2% and 10%."
    chapter.drawings = [Drawing("rq5-drifts", caption, curves.around_drifts(traces, palette))]
    chapter.tables = _tables("rq5-drifts", traces, measures)
    return chapter


def _by_learner(traces: Sequence[Trajectory], measure: Measure) -> dict[str, list[float]]:
    values: dict[str, list[float]] = {each.learner: [] for each in traces}
    for each in traces:
        if (value := measure(each)) is not None:
            values[each.learner].append(value)
    return values


def _tables(
    name: str, traces: Sequence[Trajectory], measures: dict[Column, Measure]
) -> list[Table]:
    values = [_by_learner(traces, measure) for measure in measures.values()]
    medians = [
        [learner, count, *(median(each[learner]) if each[learner] else None for each in values)]
        for learner, count in Counter(each.learner for each in traces).items()
    ]
    each_stream = [
        [each.learner, each.stream.label, *(measure(each) for measure in measures.values())]
        for each in traces
    ]
    learner, streams = Column("Learner"), Column("Streams", text.whole)
    details = [learner, Column("Stream"), *measures]
    return [
        Table(name, "Medians over the streams", [learner, streams, *measures], medians),
        Table(f"{name}-by-stream", "Each stream", details, each_stream, long=True),
    ]
