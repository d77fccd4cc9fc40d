"""More cores change when work is done, and nothing else."""

import subprocess
import sys
import threading
from contextlib import closing
from unittest.mock import patch

import pytest
from evaluation.toys import Frequencies

import rillet
from rillet.evaluation.driver import Driver
from rillet.evaluation.run import Run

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


def threads_of_rillet():
    return [each for each in threading.enumerate() if each.name.startswith("rillet")]


def drive(stream, models, jobs, delay=0):
    driver, start = (
        Driver(stream, [Run(each) for each in models], delay, jobs),
        threading.Thread.start,
    )
    with patch.object(threading.Thread, "start", autospec=True, side_effect=start) as starts:
        for step in driver.steps():
            driver.feed(step)
    threads = {call.args[0].name.partition("_")[0] for call in starts.call_args_list}
    assert not threads_of_rillet()
    found = driver.comparison().to_dict()
    found["runs"] = [{k: v for k, v in run.items() if k not in TIMES} for run in found["runs"]]
    return found, threads


@pytest.mark.parametrize("delay", [0, 9000])
def test_results_and_models_are_those_of_one_core(long_file, delay):
    def run(jobs):
        models = [rillet.Braid(budget="4KiB"), rillet.HoeffdingTree(), rillet.NaiveBayes()]
        found, threads = drive(rillet.open_stream(long_file), models, jobs, delay)
        return (found, [each.state_bytes() for each in models]), threads

    (alone, no_threads), (shared, threads) = run(1), run(3)
    assert shared == alone
    assert (no_threads, threads) == (set(), {"rillet-reader", "rillet-run"})


def test_nothing_reads_beside_a_learner_in_python(long_file):
    stream = rillet.open_stream(long_file, max_rows=500)
    assert drive(stream, [rillet.NaiveBayes(), Frequencies()], jobs=2)[1] == set()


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
    assert not threads_of_rillet()


@pytest.mark.parametrize("least_rows", [1, 3000, 11_000, 23_000])
def test_a_stopped_run_knows_its_place_though_the_reader_is_ahead(long_file, least_rows):
    stream = rillet.open_stream(long_file)
    driver = Driver(stream, [Run(rillet.NaiveBayes()), Run(rillet.NaiveBayes())], jobs=2)
    with closing(driver.steps()) as steps:
        while driver.rows < least_rows:
            driver.feed(next(steps))
    assert stream._position(driver.rows) == driver.rows + driver.rows // 6
    assert driver.comparison().stream.unlabelled_rows == driver.rows // 6


def test_a_thread_that_outlives_the_main_one_can_evaluate():
    script = """if True:
        import threading, rillet
        def work():
            threading.main_thread().join()
            print(rillet.evaluate(rillet.NaiveBayes(), "led-abrupt", max_rows=20_000).stream.rows)
        threading.Thread(target=work).start()
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "20000\n"
