"""More cores change when work is done, and nothing else."""

import subprocess
import sys
import threading
from unittest.mock import patch

import pytest
from evaluation.toys import Frequencies

import rillet
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.run import Run
from rillet.running.loop import RowCount
from rillet.running.stopping import Stopped, StopSignals
from rillet.streams.stream import reader_of

TIMES = ("seconds", "rows_per_second", "latency_ns", "energy")


@pytest.fixture
def long_file(tmp_path):
    """It takes several batches, and every seventh row has no label."""
    lines = (
        f"{i % 97},{'x' * 200}{i % 5},{'' if i % 7 == 6 else i % 97 // 40}" for i in range(28_000)
    )
    path = tmp_path / "long.csv"
    path.write_text("a,b,y\n" + "\n".join(lines) + "\n")
    return path


def drive(stream, models, jobs, delay=0):
    """The results, and how many threads were started. None is left."""
    before, start = threading.active_count(), threading.Thread.start
    evaluation = Evaluation(reader_of(stream), list(map(Run, models)), delay=delay, jobs=jobs)
    try:
        with patch.object(threading.Thread, "start", autospec=True, side_effect=start) as starts:
            evaluation.run()
    finally:
        assert threading.active_count() <= before
    found = evaluation.comparison().to_dict()
    found["runs"] = [{k: v for k, v in run.items() if k not in TIMES} for run in found["runs"]]
    return found, starts.call_count


@pytest.mark.parametrize("delay", [0, 9000])
def test_results_and_models_are_those_of_one_core(long_file, delay):
    def run(jobs):
        models = [rillet.Braid(budget="4KiB"), rillet.HoeffdingTree(), rillet.NaiveBayes()]
        found, threads = drive(rillet.open_stream(long_file), models, jobs, delay)
        return (found, [each.state_bytes() for each in models]), threads

    (alone, no_threads), (shared, threads) = run(1), run(3)
    assert shared == alone
    assert no_threads == 0 < threads


def test_nothing_reads_beside_a_learner_in_python(long_file):
    stream = rillet.open_stream(long_file, max_rows=500)
    assert drive(stream, [rillet.NaiveBayes(), Frequencies()], jobs=2)[1] == 0


def test_an_iterable_is_read_on_the_callers_thread():
    readers = set()

    def rows():
        for i in range(3000):
            readers.add(threading.get_ident())
            yield {"a": i}, i % 2

    drive(rillet.open_stream(rows()), [rillet.NaiveBayes(), rillet.NaiveBayes()], jobs=2)
    assert readers == {threading.get_ident()}


def test_the_rows_before_a_bad_line_are_learned_first(long_file):
    with long_file.open("a") as file:
        file.write("1,2\n")
    model = rillet.NaiveBayes()
    with pytest.raises(rillet.StreamError, match="line 28002"):
        drive(rillet.open_stream(long_file), [model], jobs=2)
    assert model.rows_learned == 24_000


@pytest.mark.parametrize("least_rows", [1, 3000, 11_000, 16_000])
def test_a_stopped_run_knows_its_place_though_the_reader_is_ahead(long_file, least_rows):
    runs, stop = [Run(rillet.NaiveBayes()), Run(rillet.NaiveBayes())], StopSignals()
    evaluation = Evaluation(reader_of(long_file), runs, jobs=2, stop=stop)
    with pytest.raises(Stopped):
        evaluation.run(RowCount(lambda rows: rows >= least_rows and stop.request()))
    rows, skipped = evaluation.rows, evaluation.comparison().stream.unlabelled_rows
    assert skipped in (rows // 6, (rows - 1) // 6)
    assert evaluation.position == rows + skipped


def test_a_thread_that_outlives_the_main_one_can_evaluate():
    script = """if True:
        import threading, rillet
        def work():
            threading.main_thread().join()
            print(rillet.evaluate(rillet.NaiveBayes(), "led-abrupt", max_rows=20_000).stream.rows)
        threading.Thread(target=work).start()
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "20000\n"
