"""``rillet learn`` as a process: slow feeds, signals and kills."""

import gzip
import json
import os
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from feeds import HEADER, readings, text, write

from rillet import NaiveBayes, Schema, load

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
            # An answer that never comes must fail the test, not hang it.
            (watchdog := threading.Timer(90, process.kill)).start()
            running.callback(watchdog.cancel)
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
    assert process.wait(timeout=60) == 1
    assert load("m").rows_read >= process.stdout.read().count("\n") - 1 > 0
    assert "the last answers were lost" in process.stderr.read()


@pytest.fixture(params=["", "1"], ids=["buffered", "unbuffered"])
def any_buffering(request, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", request.param)


@pytest.mark.usefixtures("any_buffering")
def test_a_slow_reader_gets_every_answer_whole_through_any_signals(start):
    process = start("sea", "--learner", "ht", "--proba", "--output", "jsonl")
    answers = ""
    for number in (signal.SIGSTOP, signal.SIGCONT) * 3 + (signal.SIGTERM,) * 2:
        if number != signal.SIGCONT:
            answers += process.stdout.read(5000 if answers else 500_000)
        time.sleep(0.05)
        process.send_signal(number)
    answers += process.stdout.read()
    assert process.wait() == 0
    assert len([*map(json.loads, answers.splitlines())]) == load("m").rows_learned


@pytest.mark.parametrize("command", ["learn", "predict"])
@pytest.mark.parametrize("last", ["", "1,"])
def test_a_stop_takes_the_rows_that_are_in_the_pipe(start, rillet, command, last):
    rillet("learn", write("d", "a,y", "1,u"), "--model", "m")
    process = start("-", command=command)
    assert answer(process, "a,y\n1,u") == "prediction"
    process.send_signal(signal.SIGSTOP)
    process.stdin.write("2,u\n" * 10_000 + last)
    process.stdin.flush()
    process.terminate()
    process.send_signal(signal.SIGCONT)
    assert process.stdout.read().split() == ["u"] * 10_001
    assert process.wait() == (0 if command == "learn" else 130)
    assert load("m").rows_learned == (10_002 if command == "learn" else 1)
    assert ("'1,' is not read" in process.stderr.read()) == bool(last)


@pytest.mark.usefixtures("any_buffering")
def test_a_disk_that_fills_in_the_last_write_is_a_failure(tmp_path, rain):
    command = [sys.executable, "-m", "rillet", "streams", "write", "sea", "-", "--max-rows", "99"]
    with (tmp_path / "out").open("w") as out:
        done = subprocess.run(
            command,
            stdout=out,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert (done.returncode, b"too large" in done.stderr) == (1, True)


def test_a_followed_file_may_be_cut_rotated_and_emptied(start):
    rows, log = [f"r{n},{row}" for n, row in enumerate(readings(400))], Path("log")
    header, answered = f"id,{HEADER}", []

    def append(more, until, name="log"):
        with Path(name).open("a") as file:
            file.write(more)
        while len(answered) < until:
            answered.append(process.stdout.readline().partition(",")[0])

    log.touch()
    process = start("log", "--follow", "--keep", "id")
    append(text(header, *(f"{row}\n" for row in rows[:100])) + rows[100][:-1], 101)
    process.terminate()
    assert (process.wait(), load("m").rows_learned) == (0, 100)

    process = start("log", "--follow", "--keep", "id")
    assert process.stdout.readline() == "id,prediction\n"
    append(text(rows[100][-1], *rows[101:150]), 151)
    log.rename("log.1")
    append(text(*rows[150:200]), 0, "log.1")
    append(text(header, *rows[200:250]), 251)
    log.write_text(text(*rows[250:]))
    append("", 401)
    process.terminate()
    assert (process.wait(), process.stdout.read()) == (0, "")
    assert answered[1:] == [f"r{n}" for n in range(400)]
    assert (load("m").rows_learned, sorted(load("m").classes)) == (400, ["fault", "ok"])


def test_a_file_that_was_learned_without_its_last_line_end_can_be_followed(start, rillet):
    Path("log").write_text("\n".join([HEADER, *readings(300)]))
    rillet("learn", "log", "--model", "m")
    process = start("log", "--follow", "--max-rows", 302)
    assert process.stdout.readline() == "prediction\n"
    with Path("log").open("a") as file:
        file.write(text("", "1,1,fault"))
    process.stdout.readline()
    write("log", HEADER, *readings(9, seed=1))
    assert (process.wait(), load("m").rows_learned) == (0, 302)


@pytest.mark.slow
def test_a_stop_at_any_moment_ends_a_busy_pipe_cleanly(start, rillet):
    rillet("streams", "write", "sea", "d.csv", "--max-rows", 200_000)
    sender = "cat d.csv; while tail -n +2 d.csv; do :; done"
    draw = random.Random(1)
    for _ in range(6):
        with (
            subprocess.Popen(sender, shell=True, stdout=subprocess.PIPE) as rows,
            Path("out").open("w") as out,
        ):
            command = [
                sys.executable,
                "-m",
                "rillet",
                "learn",
                "-",
                "--model",
                "m",
                "--learner",
                "ht",
            ]
            process = subprocess.Popen(command, stdin=rows.stdout, stdout=out)
            wait_until(Path("m").exists)
            time.sleep(draw.random() / 5)
            process.terminate()
            assert process.wait() == 0
        assert Path("out").read_text().count("\n") - 1 == load("m").rows_learned
        Path("m").unlink()


def test_only_plain_text_can_be_followed(rillet, rain):
    Path("d").write_bytes(gzip.compress(rain.read_bytes()))
    done = rillet("learn", "d", "--model", "m", "--follow")
    assert (done.status, "only on an uncompressed text file" in done.err) == (2, True)


def test_evaluate_looks_ahead_in_a_pipe_for_a_column_s_kind():
    rows = [
        "ERR,,",
        *(f"{n % 9},{'' if n < 1200 else 'uv'[n % 2]},{'uv'[n % 2]}" for n in range(2000)),
    ]
    command = [sys.executable, "-m", "rillet", "evaluate", "-", "--json"]
    done = subprocess.run(command, input=text(HEADER, *rows), capture_output=True, text=True)
    assert "1 numeric, 1 nominal (b)" in json.loads(done.stdout)["stream"]["description"]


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


@pytest.mark.parametrize("earlier", ["", '{"whole":1}\n', '{"whole":1}\n{"cut'])
def test_a_line_that_a_kill_cut_short_spoils_no_later_one(tmp_path, rain, earlier):
    out, log = tmp_path / "out", tmp_path / "log"
    out.write_text(earlier)
    log.write_text(earlier)
    command = [sys.executable, "-m", "rillet", "learn", rain, "--model", tmp_path / "m"]
    with out.open("a") as file:
        subprocess.run([*command, "--output", "jsonl", "--metrics", log], stdout=file, check=True)

    kept = earlier.splitlines()
    answers, statuses = (path.read_text().splitlines() for path in (out, log))
    assert answers[: len(kept)] == statuses[: len(kept)] == kept
    assert [[*json.loads(line)] for line in answers[len(kept) :]] == [["prediction"]] * 2000
    assert json.loads(statuses[len(kept)])


def test_a_full_disk_under_the_output_keeps_the_model_behind_its_answers(tmp_path, rain):
    command = [sys.executable, "-m", "rillet", "learn", rain, "--model", tmp_path / "m"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*command, "--output", "jsonl"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, (tmp_path / "m").exists()) == (1, False)
    assert b"No space left" in done.stderr


def test_evaluate_takes_a_key_that_a_pipe_s_first_rows_lack():
    command = [sys.executable, "-m", "rillet", "evaluate", "-", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        rows = ['{"a": 1, "y": "u"}' + " " * 2000] * 600 + ['{"b": "v", "y": "v"}'] * 50
        found = json.loads(run.communicate(text(*rows))[0])["stream"]
    assert (found["rows"], found["description"]) == (
        650,
        "2 features: 1 numeric, 1 nominal (b); label: y",
    )


def saying(label):
    model = NaiveBayes(schema=Schema({"a": "numeric"}, target="y"))
    model.learn_one({"a": 1}, label)
    return model


def test_a_backup_that_is_copied_over_a_running_model_stops_it_and_both_are_kept(start):
    process = serving(start)
    saying("restored").save("backup")
    Path("m").write_bytes(backup := Path("backup").read_bytes())
    assert process.wait() == 2
    assert "m.replaced" in process.stderr.read()
    assert (Path("m").read_bytes(), load("m.replaced").rows_learned) == (backup, 2)


def test_a_running_predict_takes_up_each_checkpoint_but_no_damaged_file(start):
    saying("first").save("m")
    process = start("-", command="predict")
    assert (answer(process, "a\n1"), process.stdout.readline()) == ("prediction", "first\n")
    saying("second").save("m")
    assert answer(process, "1") == "second"
    Path("m").write_bytes(b"half a copy")
    assert answer(process, "1") == "second"
    saying("third").save("m")
    assert answer(process, "1") == "third"
    assert "earlier model" in process.communicate()[1]
