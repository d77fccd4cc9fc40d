"""Signals, pipes and terminals."""

import json
import os
import pty
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rillet.cli.flags import StreamFlags
from rillet.evaluation.run import Run

RILLET = [sys.executable, "-m", "rillet"]
PATIENCE_SECONDS = 60

pytestmark = pytest.mark.usefixtures("ctrl_c_is_heard")


def press_ctrl_c_within_a_step(monkeypatch, times):
    score, calls = Run.score, []

    def score_then_press(run, outcome, truths):
        score(run, outcome, truths)
        calls.append(len(truths))
        if len(calls) == 7:
            for _ in range(times):
                signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Run, "score", score_then_press)
    return calls


def test_ctrl_c_stops_all_runs_at_one_row_and_gives_their_results(rillet, monkeypatch, tmp_path):
    arguments = ("evaluate", "led-abrupt", "--learner", "ht", "--learner", "arf", "--json")
    calls = press_ctrl_c_within_a_step(monkeypatch, times=1)
    stopped = rillet(*arguments, "--report", "out.html")
    rows = sum(calls[::2])

    assert (stopped.status, stopped.json["complete"], len(calls)) == (130, False, 8)
    assert "interrupted" in (tmp_path / "out.html").read_text(encoding="utf-8")
    shortened = rillet(*arguments, "--max-rows", rows).json
    assert stopped.json["stream"]["rows"] == rows
    for run, same in zip(stopped.json["runs"], shortened["runs"], strict=True):
        assert (run["accuracy"], run["log_loss"]) == (same["accuracy"], same["log_loss"])


def test_a_second_ctrl_c_does_not_wait_and_prints_no_uneven_results(rillet, monkeypatch):
    calls = press_ctrl_c_within_a_step(monkeypatch, times=2)
    stopped = rillet("evaluate", "--learner", "ht", "--learner", "arf", "--json")

    assert (stopped.status, stopped.out, len(calls)) == (130, "", 7)


def test_ctrl_c_before_the_first_row_still_gives_one_object(rillet, monkeypatch):
    monkeypatch.setattr(StreamFlags, "open", lambda *_, **__: signal.raise_signal(signal.SIGINT))
    stopped = rillet("evaluate", "-", "--json")

    assert (stopped.status, stopped.json["complete"], stopped.json["runs"]) == (130, False, [])


def test_a_terminal_shows_progress_and_ctrl_c_ends_the_wait_for_a_silent_pipe():
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*RILLET, "evaluate", "-", "--json"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "80"},
    ) as process:
        os.close(terminal)
        process.stdin.write(b"x,y\n" + b"1,a\n2,b\n" * 20)
        process.stdin.flush()
        shown = b""
        while b"40 rows" not in shown:
            assert select.select([screen], [], [], PATIENCE_SECONDS)[0]
            assert len(shown) < 100_000
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        status = process.wait(PATIENCE_SECONDS)
        printed = json.load(process.stdout)
    os.close(screen)

    assert (status, printed["complete"], printed["stream"]["rows"]) == (130, False, 40)


@pytest.mark.parametrize("flags", [["--json"], ["--report", "out.html"]])
def test_a_closed_output_pipe_gives_no_traceback(rain, tmp_path, flags):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*RILLET, "evaluate", rain, *flags]
    done = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE, text=True, cwd=tmp_path)
    os.close(writer)

    assert done.returncode == 1
    assert done.stderr == ("Report written to out.html\n" if "--report" in flags else "")


def test_a_full_disk_under_a_short_result_gives_one_message():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*RILLET, "--version"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"Error: [Errno 28] No space left on device\n")


def test_the_report_never_replaces_redirected_input(rain):
    with rain.open() as rows:
        arguments = [*RILLET, "evaluate", "-", "--report", rain]
        done = subprocess.run(arguments, stdin=rows, capture_output=True, text=True)

    assert done.returncode == 2
    assert "overwrite the input" in done.stderr


def test_help_loads_nothing_heavy():
    arguments = [sys.executable, "-X", "importtime", "-m", "rillet", "evaluate", "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    assert "--budget" in done.stdout
    assert "numpy" in loaded
    assert not loaded & {"matplotlib", "jinja2", "pyarrow", "clevercsv", "pandas"}
