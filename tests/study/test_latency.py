"""RQ2 and RQ3 by the paper's definitions: medians of rows, and ratios for each seed."""

import numpy as np
import pytest
from evaluation.toys import Hoarder, Numbered
from hypothesis import given, settings
from hypothesis import strategies as st

import rillet
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.run import Run
from rillet.learners.registry import LEARNERS
from rillet.model.model import runner_of
from rillet.running.runner import Outcome, Step, Want
from rillet.streams.named import GeneratedReader


def medians(predicting, updating, step_rows):
    from rillet.study.timing import MedianTimes

    times = MedianTimes(rows := len(predicting))
    for batch in Numbered(np.zeros(rows), step_rows).batches():
        own = batch.values[:, 0].astype(int)
        outcome = Outcome.empty(len(batch), Want.PREDICTING_NS)
        outcome.nanoseconds[:], outcome.predicting_ns[:] = (
            (predicting + updating)[own],
            predicting[own],
        )
        times.take(Step(batch, batch), [outcome])
    return times.columns()


def trajectory(rows, **columns):
    from rillet.study.plan import PlannedStream
    from rillet.study.records import COLUMNS
    from rillet.study.trajectories import Trajectory

    record = dict.fromkeys(COLUMNS.names) | {"trace_rows": rows} | columns
    record = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in record.items()}
    return Trajectory.of(PlannedStream("s", "0", None, int(rows[-1]), 1, False, []), "own", record)


@settings(max_examples=25, deadline=None)
@given(rows=st.integers(1, 9000), step_rows=st.integers(50, 5000))
def test_each_point_has_the_median_of_its_rows(rows, step_rows):
    predicting, updating = np.random.default_rng(rows).integers(1, 1000, (2, rows))
    ends = rillet.evaluate(rillet.NaiveBayes(), "sea", max_rows=rows).trace.rows

    found = medians(predicting, updating, step_rows)

    for name, times in {"predict": predicting, "update": updating}.items():
        expected = [np.median(part) for part in np.split(times, ends[:-1])]
        assert found[f"trace_{name}_ns"].tolist() == expected
    assert found["update_ns"] == pytest.approx(updating.mean())


@pytest.mark.parametrize("rows", [1024, 4096, 65_536])
def test_pauses_move_neither_the_slowdown_nor_the_curve(rows):
    pauses = np.where(np.random.default_rng(1).random((2, rows)) < 0.03, 32, 1)
    predicting, updating = pauses * [
        np.full(rows, 100),
        np.where(np.arange(rows) < rows / 2, 5, 15),
    ]
    trace = trajectory(np.arange(1, 1025) * (rows // 1024), **medians(predicting, updating, 999))

    slowdowns = [trace.slowdown(e) for e in (trace.latency_ns, trace.predict_ns, trace.update_ns)]

    assert slowdowns == pytest.approx([115 / 105, 1, 3])
    assert trace.relative_latency().max() == pytest.approx(115 / 105)


def test_growth_is_a_ratio_for_each_seed():
    from types import SimpleNamespace

    from rillet.report.study.ageing import growth
    from rillet.report.study.drawing import Palette
    from rillet.tasks.classification import CLASSIFICATION

    def seeded(seed, early, late):
        sizes = np.where(np.arange(100) < 50, early, late)
        known = {"initial_bytes": early, "peak_bytes": late, "final_bytes": late, "seed": seed}
        return trajectory(
            np.arange(1, 101), trace_used_bytes=sizes, size_method="reported", **known
        )

    traces = [seeded(1, 10, 100), seeded(2, 1000, 1000), seeded(3, 10, 40)]
    chapter = growth(SimpleNamespace(trajectories=traces, task=CLASSIFICATION), Palette(["own"]))

    assert chapter.tables[0].rows[0][-1] == pytest.approx((4, np.std([10, 1, 4], ddof=1)))
    dots = chapter.drawings[1].figure.axes[0].lines[-2]
    assert sorted(dots.get_ydata()) == [1, 4, 10]


@pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
def test_timing_the_parts_apart_changes_no_answer_and_no_byte(learner):
    batch = next(GeneratedReader("agr-abrupt", 1).batches()).slice(0, 1600)
    plain, timed = learner(budget="16KiB"), learner(budget="16KiB")

    expected = runner_of(plain).run(Step(batch, batch))
    found = runner_of(timed).run(Step(batch, batch), Want.PREDICTING_NS)

    assert timed.state_bytes() == plain.state_bytes()
    assert found.predictions.tolist() == expected.predictions.tolist()
    np.testing.assert_array_equal(found.truth_probability, expected.truth_probability)
    apart = ~np.isnan(found.predicting_ns)
    assert apart.sum() == 100
    assert (found.predicting_ns[apart] <= found.nanoseconds[apart]).all()


def test_a_large_model_has_a_fresh_size_at_a_tenth_of_a_short_stream():
    from rillet.study.timing import SizeChecks

    class Heavy(Hoarder):
        def learn_one(self, x, y):
            self.rows.append((bytes(1000), y))

    (model := Heavy()).ballast = bytes(1_000_000)
    evaluation = Evaluation(Numbered(np.zeros(3000)), [run := Run(model)])
    evaluation.run(SizeChecks(run, 3000))
    trace = evaluation.comparison().runs[0].trace

    assert np.interp(300, trace.rows, trace.used_bytes) == pytest.approx(1_300_000, rel=0.005)
