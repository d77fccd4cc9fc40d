import numpy as np
import pytest
from evaluation.toys import Frequencies, Hoarder, Numbered, Scripted

from rillet import evaluate
from rillet.errors import BudgetError, OptionError
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.run import Run
from rillet.running import loop
from rillet.streams.reader import Drift


class Outgrowing(Hoarder):
    def learn_one(self, x, y):
        if x["row"] == 50:
            raise BudgetError("needs 999 bytes", 999)


def compare(stream, *models):
    running = Evaluation(stream, [Run(model) for model in models])
    running.run()
    return running.comparison()


def test_runs_in_one_pass_score_as_they_do_alone():
    stream = Numbered(np.random.default_rng(1).integers(0, 3, 500))
    together = compare(stream, Frequencies(), Hoarder())

    assert together.complete
    for run, model in zip(together.runs, [Frequencies(), Hoarder()], strict=True):
        alone = evaluate(model, stream)
        assert (run.accuracy, run.kappa, run.log_loss) == (
            alone.accuracy,
            alone.kappa,
            alone.log_loss,
        )


def test_a_run_that_stops_fitting_has_an_error_and_the_others_go_on():
    failed, survivor = compare(Numbered([0] * 100), Outgrowing(), Hoarder()).runs

    assert (failed.error, failed.accuracy, failed.compliant) == ("needs 999 bytes", None, False)
    assert (survivor.error, survivor.accuracy) == (None, 0.99)


def test_it_is_an_error_when_no_run_is_left():
    with pytest.raises(BudgetError, match=r"^needs 999 bytes$"):
        evaluate(Outgrowing(), Numbered([0] * 100))
    with pytest.raises(BudgetError, match=r"None of the 2 runs.*999") as caught:
        compare(Numbered([0] * 100), Outgrowing(), Outgrowing())
    assert caught.value.required_bytes == 999


def test_progress_is_told_about_ten_times_a_second_whatever_the_speed(monkeypatch):
    clock = [0.0]

    class Slowing(Hoarder):
        def learn_one(self, x, y):
            clock[0] += 1 / 1024 if x["row"] < 1000 else 1 / 128

    monkeypatch.setattr(loop, "perf_counter", lambda: clock[0])
    reports = []
    evaluate(Slowing(), Numbered([0] * 2000), on_progress=reports.append)

    rows = np.array([report.row for report in reports])
    seconds = np.diff(np.interp(rows, [0, 1000, 2000], [0, 1000 / 1024, clock[0]]))
    assert 0.05 < np.median(seconds[rows[1:] < 1000]) < 0.2
    assert 0.05 < np.median(seconds[rows[1:] > 1200]) < 0.2


def test_a_costly_setup_does_not_keep_steps_small(monkeypatch):
    clock = [0.0]

    class SlowToStart(Scripted):
        def run(self, step, want=None):
            clock[0] += 0.2 + len(step) / 1000
            return super().run(step)

    monkeypatch.setattr(loop, "perf_counter", lambda: clock[0])
    model = SlowToStart([0] * 10_000, nanoseconds=np.full(10_000, 1e6))
    evaluate(model, Numbered([0] * 10_000))

    assert 10 < clock[0] < 15


def test_callbacks_get_the_rows_of_the_stream():
    ran_full = np.isin(np.arange(1000), [300, 301, 700])
    model = Scripted(np.arange(1000) % 2, ran_full=ran_full, used_bytes=np.arange(1000))
    progress, failures = [], []
    stream = Numbered([0] * 1000, batch_rows=64)
    result = evaluate(model, stream, on_progress=progress.append, on_failure=failures.append)

    assert result.exhausted_at_row == 301
    assert [each.row for each in failures] == [301, 302, 701]
    assert (failures[0].accuracy, failures[0].used_bytes) == (151 / 301, 300)
    assert (progress[-1].row, progress[-1].accuracy) == (1000, result.accuracy)


def test_max_rows_shortens_the_stream():
    assert evaluate(Hoarder(), Numbered([0] * 500), max_rows=100).stream.rows == 100


def test_only_drifts_that_have_begun_are_reported():
    stream = Numbered([0] * 100, drifts=[Drift(50, 1), Drift(110, 40), Drift(400, 1)])

    assert [drift.row for drift in evaluate(Hoarder(), stream).stream.drifts] == [50, 110]


def test_ctrl_c_reaches_the_caller():
    class Interrupted(Hoarder):
        def learn_one(self, x, y):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(Interrupted(), Numbered([0]))


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        ("ht", {}, OptionError, "'ht' is not a learner"),
        (Hoarder, {}, OptionError, "is not a learner"),
        (Hoarder(), {"on_full": "melt"}, OptionError, "'melt' is not a policy"),
        (Hoarder(), {"budget": "banana"}, BudgetError, "'banana' is not a size"),
    ],
)
def test_bad_arguments_are_named(model, options, error, message):
    with pytest.raises(error, match=message):
        evaluate(model, Numbered([0]), **options)
