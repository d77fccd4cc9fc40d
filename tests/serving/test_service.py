"""``rillet learn`` as a process: slow feeds, signals and kills."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from rillet import load

pytestmark = pytest.mark.usefixtures("ctrl_c_is_heard")


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as running:

        def started(*arguments, command="learn"):
            process = subprocess.Popen(
                [sys.executable, "-m", "rillet", command, *map(str, arguments), "--model", "m"],
                **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
                text=True,
                bufsize=1,
            )
            running.enter_context(suppress(BrokenPipeError))
            running.enter_context(process)
            running.callback(process.kill)
            return process

        yield started


def answer(process, lines):
    process.stdin.write(lines + "\n")
    return process.stdout.readline().strip()


def serving(start, *options):
    """A process that has answered three rows, and waits for more."""
    process = start("-", *options)
    assert answer(process, "a,y\n1,u") == "prediction"
    assert process.stdout.readline() == '""\n'
    assert [answer(process, "1,u"), answer(process, "1,")] == ["u", "u"]
    return process


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_a_signal_saves_every_answered_row(start, number, status):
    process = serving(start)
    process.send_signal(number)
    assert process.wait() == status
    assert (load("m").rows_read, load("m").rows_learned) == (3, 2)
    assert "Traceback" not in process.stderr.read()


def test_a_quiet_feed_is_saved_on_time_and_has_one_writer(start, rillet, rain):
    process = serving(start, "--checkpoint-seconds", 0.2)
    wait_until(lambda: load("m").rows_read == 3)
    for command in (("learn", "-", "--model", "m"), ("evaluate", rain, "--save", "m")):
        done = rillet(*command)
        assert (done.status, "m is in use" in done.err) == (2, True)
    process.kill()
    process.wait()
    assert rillet("learn", rain, "--model", "m").status == 2  # Its columns, not a stale lock.
    Path("d").write_text("a,y\n1,u\n")
    assert rillet("learn", "d", "--model", "m").status == 0


def test_a_garbled_line_does_not_stall_a_live_feed(start):
    process = serving(start)
    assert answer(process, '1,"u\n1,u') == "u"
    assert answer(process, '1,"two\nlines"') == "u"
    assert answer(process, "warm,u\n\n1,u") == "u"
    errors = process.communicate()[1]
    assert (process.returncode, load("m").classes) == (0, ["u", "two\nlines"])
    assert "line 5: a quote opens" in errors
    assert "line 9, column 'a'" in errors


def test_a_json_feed_may_start_in_mid_line_and_without_a_label(start):
    process = start("-", "--target", "y", "--output", "jsonl")
    assert answer(process, '3, "y": 1}\n{"a": 1}') == '{"prediction":null}'
    answer(process, '{"y": 7, "a": 2}')
    assert answer(process, '{"a": 2}') == '{"prediction":7}'


def test_closing_standard_error_stops_nothing(start):
    process = serving(start)
    process.stderr.close()
    assert answer(process, "warm,u\n1,u") == "u"
    process.stdin.close()
    assert (process.wait(), load("m").rows_read) == (0, 5)


def test_closing_the_output_saves_the_model(start):
    process = start("sea")
    assert [process.stdout.readline() for _ in range(500)][-1].strip()
    process.stdout.close()
    assert process.wait() == 0
    assert load("m").rows_read >= 499
    assert "Error" not in process.stderr.read()


@pytest.mark.slow
def test_a_stop_does_not_wait_for_ever_on_a_reader_that_takes_nothing(start):
    process = start("sea", "--learner", "ht", "--proba")
    wait_until(Path("m").exists)
    time.sleep(0.5)
    process.terminate()
    assert process.wait(timeout=30) == 0
    assert load("m").rows_read >= process.stdout.read().count("\n") - 1 > 0


@pytest.mark.slow
def test_resuming_after_kills_gives_the_file_of_an_uninterrupted_run(start, rillet):
    rillet("streams", "write", "agr-abrupt", "d.csv", "--max-rows", 60_000)
    options = "d.csv", "--learner", "arf", "--budget", "32KiB", "--checkpoint-every", 700
    options += "--output", "jsonl"  # Long answers fill the pipe, so no run gets far ahead.
    whole = rillet("learn", *options, "--model", "whole").out.splitlines()
    draw, saved = random.Random(1), 0
    for _ in range(4):
        process = start(*options)
        printed = [process.stdout.readline() for _ in range(draw.randrange(800, 4000))]
        time.sleep(draw.random() / 100)
        process.kill()
        printed = ("".join(printed) + process.stdout.read()).splitlines()
        process.wait()
        before, saved = saved, load("m").rows_read
        assert printed[: saved - before] == whole[before:saved]
    assert 0 < saved < 60_000
    rillet("learn", *options, "--model", "m")
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    assert not [name for name in os.listdir() if name.endswith(".tmp")]  # noqa: PTH208


def test_a_full_disk_under_the_output_keeps_the_model_behind_its_answers(tmp_path, rain):
    command = [sys.executable, "-m", "rillet", "learn", rain, "--model", tmp_path / "m"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*command, "--output", "jsonl"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, (tmp_path / "m").exists()) == (1, False)
    assert b"No space left" in done.stderr
