"""The emulated boards compute exactly what the host does."""

import dataclasses
import json
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from awkward import Case, hasty, minimum_bytes
from exported import need, run

import rillet
from rillet.deploy import boards, firmware
from rillet.deploy.emulation import emulate, emulation_on
from rillet.learners.registry import LEARNERS
from rillet.streams.stream import reader_of

pytestmark = pytest.mark.slow

FOOTPRINTS = json.loads(Path(boards.__file__).with_name("footprints.json").read_text())

# These boards run a learner of each family between them. The benchmark runs every pair.
LEARNERS_ON = {"cortex-m0": ("braid", "cs-arf", "sgbt"), "rv32imc": ("braid", "efhat", "shrubs")}


def installed(name):
    board = boards.BOARDS[name]
    need(*board.missing_tools())
    return board


def check_footprint(report):
    if run(boards.BOARDS[report["board"]].tool("gcc"), "-dumpversion").startswith(b"12.2"):
        for key, quoted in FOOTPRINTS[report["learner"]][report["board"]].items():
            tolerance = 0.15 if key == "stack_bytes" else 0.02
            assert report[key] == pytest.approx(quoted, rel=tolerance), "measure boards again"


def awkward_stream(case):
    rows, labels, _ = case.generate()
    return rillet.open_stream(list(zip(rows, labels, strict=True)), schema=case.schema)


@pytest.mark.parametrize(
    ("learner", "board"),
    [(learner, board) for board in boards.BOARDS for learner in LEARNERS_ON.get(board, LEARNERS)],
)
def test_a_shedding_model_is_identical_on_real_rows(learner, board, data):
    installed(board)
    stream = rillet.open_stream(data("electricity.arff.gz"), max_rows=10_000)
    # Naive Bayes runs full only if its categories do not fit.
    slack = 0 if learner == "naive-bayes" else 1500
    budget = minimum_bytes(LEARNERS[learner], schema=stream.schema) + slack
    report = emulate(LEARNERS[learner](budget=budget), stream, board)

    assert report["identical"], report
    assert report["rows"] == 10_000
    assert bool(report["exhausted_at_row"]) == (learner != "braid")
    assert report["ram_bytes"] == budget
    check_footprint(report)


@pytest.mark.parametrize("board", boards.BOARDS)
def test_a_detector_is_identical_and_within_its_work(board, data):
    installed(board)
    path, rows = data("anomaly/skab-valve1.csv.gz"), 6000 if board == "cortex-m4f" else 1500
    nominal = [] if board == "cortex-m4f" else ["Pressure"]
    stream = rillet.open_stream(
        path, task="anomaly", target="anomaly", nominal=nominal, max_rows=rows
    )
    report = emulate(rillet.AnomalyDetector(budget="8KiB"), stream, board)

    assert (report["identical"], report["rows"]) == (True, rows), report
    if nominal:
        check_footprint(report)
    else:
        assert report["instructions_per_row"]["mean"] <= 30_000


@pytest.mark.parametrize("board", ["cortex-m4f", "cortex-m0"])
def test_a_regressor_is_identical_and_within_its_work(board, data):
    installed(board)
    path, rows = data("regression/metro.csv.gz"), 3000 if board == "cortex-m4f" else 300
    nominal = [] if board == "cortex-m4f" else ["weekday"]
    stream = rillet.open_stream(path, task="regression", nominal=nominal, max_rows=rows)
    report = emulate(rillet.BraidRegressor(budget="8KiB"), stream, board)

    assert (report["identical"], report["rows"]) == (True, rows), report
    if nominal:
        check_footprint(report)
    else:
        assert report["instructions_per_row"]["mean"] <= 80_000


@pytest.mark.parametrize(
    ("learner", "board", "doubles"),
    [("srp", "cortex-m4f", True), ("plastic", "rv32imc", False), ("shrubs", "cortex-m0", True)],
)
def test_junk_and_new_names_are_identical_too(learner, board, doubles):
    case = Case(rows=1500, numeric=5, nominal=2, classes=9, categories=900, junk=0.1)
    model, stream = hasty(LEARNERS[learner], case, slack=2500), reader_of(awkward_stream(case))
    with emulation_on(installed(board), model, stream, budget=None, doubles=doubles) as emulation:
        emulation.run(stream)
        assert emulation.report()["identical"]
        assert len(emulation.board_model().classes) > 3
    assert model.rows_learned == 0


def test_every_part_of_braid_is_identical_too():
    Z = np.random.default_rng(0).normal(size=(2500, 3))
    X, y = np.c_[Z, np.exp(4 * Z[:, 0])], (Z[:, 0] > 0) ^ (Z[:, 1] > 0) ^ (np.arange(2500) > 2000)
    stream = rillet.open_stream(list(zip(X, y, strict=True)))
    installed("cortex-m4f")
    assert emulate(rillet.Braid(budget="256KiB"), stream, "cortex-m4f")["identical"]


def test_a_cap_on_braid_s_work_caps_its_worst_row(data):
    installed("cortex-m4f")
    stream = rillet.open_stream(data("electricity.csv.gz"), max_rows=4000)
    free, capped = (
        emulate(rillet.Braid(budget="32KiB", max_work=work), stream, "cortex-m4f")
        for work in (None, 2000)
    )
    assert capped["identical"]
    assert capped["instructions_per_row"]["max"] < 25 * 2000 < free["instructions_per_row"]["mean"]


def test_a_board_that_fuses_is_found_out(monkeypatch):
    installed("cortex-m4f")
    monkeypatch.setattr(firmware, "FLAGS", firmware.FLAGS + " -O2 -ffp-contract=fast")
    report = emulate(rillet.NaiveBayes(), awkward_stream(Case(numeric=30)), "cortex-m4f")
    assert not any(report[key] for key in ("identical", "same_image", "self_test_passed"))
    assert report["first_different_row"] < 20


def test_instructions_are_counted_as_the_emulator_s_trace_counts_them(tmp_path):
    board, trace = installed("cortex-m0"), tmp_path / "trace"
    stream, rows = reader_of(awkward_stream(Case(rows=5))), 5
    # The option that makes each instruction a block of its own was renamed in QEMU 8.1.
    newer = b"one-insn-per-tb" in run(board.emulator, "-help")
    stepping = "-accel tcg,one-insn-per-tb=on" if newer else "-singlestep"
    options = f"{board.machine} {stepping} -d exec,nochain -D {trace}"
    traced = dataclasses.replace(board, machine=options)
    with emulation_on(traced, rillet.NaiveBayes(), stream, budget=2048, doubles=False) as emulation:
        emulation.run(stream)
        functions = [line.split()[-1] for line in trace.read_text().splitlines()]
        report = emulation.report()

    def traced_calls(name):
        """The instructions of each call from the harness."""
        runs = groupby(functions, lambda function: function.startswith("teach_rows"))
        calls = (list(run) for in_harness, run in runs if not in_harness)
        return [len(call) for call in calls if call[0] == name]

    # The count also has the few instructions that make the call.
    learned, predicted = traced_calls("rillet_learn"), traced_calls("rillet_predict")
    assert len(learned) == rows
    assert 0 <= report["instructions_per_row"]["mean"] - sum(learned) / rows < 25
    assert 0 <= report["instructions_per_prediction"]["mean"] - predicted[0] < 25
