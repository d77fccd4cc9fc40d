"""How unbounded models change along a stream: the chapters on growth, slowdown and drift."""

from collections.abc import Callable, Sequence
from statistics import median

from rillet import text
from rillet.evaluation.seeds import Spread, spread
from rillet.report.exports import Drawing
from rillet.report.figures import BAND_KEY
from rillet.report.study import curves
from rillet.report.study.chapter import NO_TRAJECTORIES, Chapter, best_words
from rillet.report.study.drawing import Palette
from rillet.report.tables import Column, Table
from rillet.study.findings import Findings
from rillet.study.trajectories import Trajectory

Measure = Callable[[Trajectory], float | None]


def _ratio(title: str) -> Column:
    return Column(title, "{:.2f}".format)


def _size(title: str) -> Column:
    return Column(title, text.size, "bytes")


def growth(found: Findings, palette: Palette) -> Chapter:
    chapter = Chapter(
        "RQ2: growth over a long stream",
        [
            f"From here on, a learner has its {best_words(found.task)} unbounded configuration on "
            "each stream. Growth is the final size over the size at 10% of the stream. Each ratio "
            "is taken for one stream and one seed."
        ],
    )
    if not (sized := [each for each in found.trajectories if each.size is not None]):
        chapter.paragraphs.append(NO_TRAJECTORIES)
        return chapter
    methods = {each.learner: each.record["size_method"] for each in sized}
    if len(set(methods.values())) > 1:
        users = {
            way: [name for name in methods if methods[name] == way] for way in methods.values()
        }
        listed = "; ".join(f"{way}: {', '.join(names)}" for way, names in users.items())
        chapter.paragraphs.append(
            f"Sizes were taken in different ways ({listed}). The initial size is before any row, "
            "when another library's forest may have no trees yet."
        )
    measures: dict[Column, Measure] = {
        _size("Initial size"): lambda each: each.record["initial_bytes"],
        _size("Size at 10%"): Trajectory.settled_size,
        _size("Final size"): lambda each: each.record["final_bytes"],
        _size("Peak size"): lambda each: each.record["peak_bytes"],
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
            "Growth, with a dot for each stream and seed.",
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
            "2% and 10%. rillet's own learners predict and learn in one descent, so one row in 16 "
            "is predicted and then learned, to time the two apart. Together they take longer than "
            "a row. Medians pass over a pause, but other work on the machine still moves them."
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
        Column("Row, ns", text.whole): lambda each: each.median(each.latency_ns),
        Column("Prediction, ns", text.whole): lambda each: each.median(each.predict_ns),
        Column("Update, ns", text.whole): lambda each: each.median(each.update_ns),
    }
    if any(each.record["trace_update_ns"] is None for each in traces):
        chapter.paragraphs.append(
            "Runs of release 0.1.0 stored mean times between the points of a trace, and none for "
            "the update. Their figures are medians of those means."
        )
    panels = {title: _by_learner(traces, measure) for title, measure in slowdowns.items()}
    drawn = {title: values for title, values in panels.items() if any(values.values())}
    figure = curves.ratios(drawn or panels, palette)
    chapter.drawings = [Drawing("rq3-slowdown", "A dot for each stream and seed.", figure)]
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
    caption = "Gold marks the drifts. Latency is a running median, relative to that from 2% to 10%."
    caption += f" {BAND_KEY}" * (len(found.plan.seeds) > 1)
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
    medians, each_stream = [], []
    for learner, own in curves.grouped_by(traces, lambda each: each.learner).items():
        by_stream = curves.grouped_by(own, lambda each: each.stream.label)
        medians.append([learner, len(by_stream), *(_median(own, m) for m in measures.values())])
        each_stream += [
            [learner, stream, *(spread(map(measure, seeds)) for measure in measures.values())]
            for stream, seeds in by_stream.items()
        ]
    learners, streams = Column("Learner"), Column("Streams", text.whole)
    details = [learners, Column("Stream"), *measures]
    return [
        Table(name, "Medians over the streams and seeds", [learners, streams, *measures], medians),
        Table(f"{name}-by-stream", "Each stream", details, each_stream, long=True),
    ]


def _median(traces: Sequence[Trajectory], measure: Measure) -> Spread | float | None:
    """Of all the runs, with the deviation of the medians that each seed alone would give."""

    def of(some: Sequence[Trajectory]) -> float | None:
        values = [value for value in map(measure, some) if value is not None]
        return median(values) if values else None

    by_seed = spread(map(of, curves.grouped_by(traces, lambda each: each.record["seed"]).values()))
    return Spread(of(traces) or 0, by_seed.sd) if isinstance(by_seed, Spread) else by_seed
