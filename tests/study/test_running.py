import json
import os
import shutil
import signal
import subprocess

import duckdb
import pandas as pd
import pytest
from studies import REPEATABLE, RILLET, results, run_rillet, until, write_study, written

from rillet import HoeffdingTree, evaluate, open_stream
from rillet.learners.registry import LEARNERS
from rillet.model.model import option_defaults

STUDY = """
streams = [{ source = "rows.csv", nominal = ["elevel"] }]
learners = ["ht"]
budgets = ["none", "1MiB", "4KiB", 600]
delay = 3
[options]
grace_period = 20
"""

TROUBLE = """
import os, time

class Trouble:
    def __init__(self, kind):
        self.kind = kind

    def predict_one(self, x):
        return 0

    def learn_one(self, x, y):
        if self.kind == "slow":
            time.sleep(100)
        if self.kind == "large":
            hoard = b"x" * 500_000_000
            time.sleep(100)
        if self.kind == "abort":
            os.write(2, b"last words")
            os.abort()
        if self.kind == "raise":
            raise ValueError("oops " + chr(0xDC80))
"""


def run(folder, *more):
    arguments = ("study", "run", "study.toml", "--out", "out", "--jobs", 1, "--json", *more)
    return json.loads(run_rillet(*arguments, cwd=folder))


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    run_rillet("streams", "write", "agr-abrupt", folder / "rows.csv", "--max-rows", 10_000)
    write_study(STUDY, folder)
    return folder, run(folder)


@pytest.fixture
def finished(first_run, tmp_path):
    shutil.copytree(first_run[0], tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_each_result_is_what_evaluate_gives_though_few_were_run(first_run):
    folder, outcome = first_run
    assert (outcome["total"], outcome["ran"], outcome["answered"]) == (7, 3, 4)
    stream = open_stream(folder / "rows.csv", nominal=["elevel"])
    for row in results(folder / "out").itertuples():
        if row.budget_bytes == 600:
            assert (row.status, row.failure_aware_accuracy) == ("unfit", 0)
            continue
        budget = None if pd.isna(row.budget_bytes) else int(row.budget_bytes)
        model = HoeffdingTree(budget=budget, on_full=row.on_full, grace_period=20)
        real = evaluate(model, stream, delay=3)
        assert row.compliant == real.compliant
        assert row.failure_aware_accuracy == real.failure_aware_accuracy
        if real.compliant:
            assert (row.peak_bytes, row.final_bytes) == (real.peak_bytes, real.final_bytes)
            assert row.predict_ns > 0 < row.update_ns
        else:  # A frozen model goes on being scored.
            assert (row.accuracy, row.exhausted_at_row) == (real.accuracy, real.exhausted_at_row)
        assert row.retained_accuracy == real.retained_accuracy


@pytest.mark.parametrize("learner", sorted(set(LEARNERS) - {"braid"}))
@pytest.mark.parametrize("stream", ["agr-abrupt", "rbf-fast", "led-abrupt"])
def test_an_unbounded_peak_tells_which_budgets_comply(learner, stream):
    from rillet.study.records import HOLE_SHARE, PEAKS_NEEDED

    def frozen_at(budget):
        sizes = {"n_trees", "window"} & set(option_defaults(LEARNERS[learner]))
        model = LEARNERS[learner](budget=budget, on_full="freeze", **dict.fromkeys(sizes, 8))
        return evaluate(model, open_stream(stream, max_rows=6000))

    free = frozen_at(None)
    enough = free.peak_bytes * PEAKS_NEEDED.get(learner, 1)
    assert frozen_at(enough).failure_aware_accuracy == free.accuracy
    if (less := int(free.peak_bytes * (1 - HOLE_SHARE)) - 1) >= free.initial_bytes:
        assert not frozen_at(less).compliant


def test_duckdb_reads_the_results(first_run):
    files = first_run[0] / "out" / "results" / "*.parquet"
    query = f"select count(*), max(len(trace_rows)) > 100 from '{files}' where learner = 'ht'"
    assert duckdb.sql(query).fetchall() == [(7, True)]


def test_running_again_rewrites_nothing_and_replaces_what_is_gone(rillet, finished):
    before, table = written("out"), results("out")
    again = rillet("study", "run", "study.toml", "--out", "out", "--json").json
    assert (again["ran"], again["kept"], written("out")) == (0, 7, before)
    gone = table.index[table.answered_by.notna()][0]
    os.remove(f"out/results/{gone}.parquet")  # noqa: PTH107
    assert rillet("study", "run", "study.toml", "--out", "out", "--json").json["answered"] == 1
    pd.testing.assert_frame_equal(results("out")[REPEATABLE], table[REPEATABLE])


def test_a_key_follows_the_data_and_the_configuration_but_not_the_name(finished):
    from rillet.study.running import Study

    def keys(old="", new=""):
        plan = Study(str(write_study(STUDY.replace(old, new), finished)), None, None).plan()
        return {run.key for sweep in plan.sweeps() for run in sweep.runs}

    stored = set(results(finished / "out").index)
    assert keys() == keys("nominal", 'name = "other", nominal') == stored
    for change in (
        ("20", "21"),
        ("= 3", "= 4"),
        ("elevel", "car"),
        ("delay", "seeds = [2]\ndelay"),
    ):
        assert not keys(*change) & stored
    with (finished / "rows.csv").open("r+") as file:
        file.write("S")
    assert not keys() & stored


def test_a_peer_is_not_ranked_on_another_release_s_reading_of_a_file(finished, monkeypatch):
    from rillet.study.running import Study

    def keys():
        file = write_study(STUDY.replace('"ht"', '"river:ht"'), finished)
        return {run.key for e in Study(str(file), None, None).plan().sweeps() for run in e.runs}

    pytest.importorskip("river")
    before = keys()
    monkeypatch.setattr("rillet.__version__", "0.1.0")
    assert before
    assert not keys() & before


def test_answers_are_run_after_all_if_traces_are_not_to_be_reused(finished):
    from rillet.study.running import Study
    from rillet.study.store import Store

    file = write_study("reuse_traces = false" + STUDY, finished)
    queue = Study(str(file), None, Store(finished / "out")).queue(retry=False)
    assert (len(queue.ready), len(queue.origins)) == (4, 3)


@pytest.mark.slow
def test_ctrl_c_in_a_terminal_stops_quietly_and_keeps_the_results(tmp_path, ctrl_c_is_heard):
    write_study(f'streams = "sea"\nlearners = "ht"\nseeds = {[*range(99)]}\nmax_rows = 9', tmp_path)
    command = [RILLET, "study", "run", "study.toml", "--out", "out", "--jobs", "1"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **streams) as driver:
        until(lambda: len(written(tmp_path / "out")) >= 3)
        os.killpg(driver.pid, signal.SIGINT)
        said = driver.communicate(timeout=60)[0]
    assert driver.returncode == 130
    assert "Traceback" not in said
    assert "The same command resumes it" in said


def test_a_second_driver_is_refused(rillet, finished):
    from rillet.study.store import Store

    with Store(finished / "out").held():
        assert "in use" in rillet("study", "run", "study.toml", "--out", "out").err


def test_a_damaged_result_is_named(rillet, finished):
    (damaged := next((finished / "out" / "results").iterdir())).write_bytes(b"PAR1")
    done = rillet("study", "run", "study.toml", "--out", "out")
    assert done.status == 2
    assert damaged.name in done.err


@pytest.mark.slow
def test_a_failed_run_is_recorded_with_its_reason_and_the_rest_go_on(tmp_path):
    (tmp_path / "trouble.py").write_text(TROUBLE)
    study = """
        streams = [{ source = "sea", max_rows = 100 }]
        learners = ["python:trouble:Trouble"]
        budgets = ["none"]
        options.kind = ["slow", "large", "abort", "raise", "none"]
        limits = { time = "6s", memory = "400MB" }
    """
    write_study(study, tmp_path)
    assert run(tmp_path)["complete"]
    reasons = dict(results(tmp_path / "out")[["status", "reason"]].to_numpy())
    assert set(reasons) == {"timeout", "memory", "crashed", "error", "finished"}
    assert "6 seconds" in reasons["timeout"]
    assert "signal 6" in reasons["crashed"]
    assert "last words" in reasons["crashed"]
    assert r"ValueError: oops \udc80 (trouble.py" in reasons["error"]
    assert run(tmp_path)["ran"] == 0

    write_study(study.replace('"slow", "large", "abort", ', ""), tmp_path)
    assert run(tmp_path, "--retry")["ran"] == 1
    (tmp_path / "trouble.py").write_text(TROUBLE.replace("return 0", "return 1"))
    assert run(tmp_path)["ran"] == 2


@pytest.mark.slow
def test_a_run_has_the_usual_allocator_and_an_untrue_size_is_reported(tmp_path):
    (tmp_path / "liar.py").write_text(
        "import os, rillet\n"
        "class Liar:\n"
        "    def __init__(self): self.hidden = bytes(300_000)\n"
        "    def predict_one(self, x): assert 'MALLOC_TRIM_THRESHOLD_' not in os.environ\n"
        "    def learn_one(self, x, y): pass\n"
        "    def set_budget(self, budget): pass\n"
        "    def enforce_budget(self): pass\n"
        "    def resource_usage(self): return rillet.ResourceUsage(4096, 4059)\n"
    )
    study = 'streams = "sea"\nlearners = "python:liar:Liar"\nbudgets = 4096\npolicies = "adapt"'
    write_study(f"{study}\nmax_rows = 50", tmp_path)
    run(tmp_path)
    run_rillet("study", "report", "out", cwd=tmp_path)

    (row,) = results(tmp_path / "out").itertuples()
    assert (row.status, row.compliant) == ("finished", False)
    assert "reported 4,059 bytes" in (tmp_path / "out/report.html").read_text("utf-8")
