"""Feeds behind Mosquitto, which each test starts on loopback."""

import gc
import getpass
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from exported import need, run
from feeds import answers_in, events, json_lines, write_events

from rillet import load

pytest.importorskip("paho.mqtt")
pytestmark = pytest.mark.slow

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin") or "mosquitto"
JOINED = ("--target", "y", "--id", "id", "--budget", "8KiB")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Broker:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address, self.process = f"mqtt://127.0.0.1:{self.port}/rows", None

    def start(self, *settings):
        lines = [f"user {getpass.getuser()}", "persistence true", "max_queued_messages 0"]
        lines += ["log_type all", "log_dest file broker.log", f"listener {self.port} 127.0.0.1"]
        Path("broker.conf").write_text("\n".join([*lines, *(settings or ["allow_anonymous true"])]))
        Path("broker.log").write_text("")
        self.process = subprocess.Popen([MOSQUITTO, "-c", "broker.conf"])
        wait_for(lambda: self.has_logged(" running"))

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()

    def has_logged(self, text, times=1):
        return Path("broker.log").read_text().count(text) >= times

    def publish(self, lines, *options):
        where = ("-h", "127.0.0.1", "-p", str(self.port), "-t", "rows")
        run("mosquitto_pub", *where, "-q", "1", "-l", *options, stdin=lines.encode())


@pytest.fixture
def broker(tmp_path, monkeypatch):
    need(MOSQUITTO, "mosquitto_pub", "mosquitto_sub")
    monkeypatch.chdir(tmp_path)
    yield (own := Broker())
    own.stop()


@pytest.fixture
def start(broker):
    """Gives a process once it has subscribed. Its output goes on in the files out and err."""
    with ExitStack() as running:

        def started(*arguments, command="learn", address=broker.address):
            before = Path("broker.log").read_text().count("Sending SUBACK")
            files = {
                f"std{name}": running.enter_context(Path(name).open("a")) for name in ("out", "err")
            }
            line = [sys.executable, "-m", "rillet", command, address, "--model", "m"]
            process = running.enter_context(
                subprocess.Popen([*line, *map(str, arguments)], **files)
            )
            running.callback(process.kill)
            wait_for(lambda: broker.has_logged("Sending SUBACK", before + 1) or process.poll())
            return process

        yield started


def has_learned(rows):
    return Path("m").exists() and load("m").rows_learned >= rows


def stopped(process):
    process.terminate()
    return process.wait(60)


def test_kills_lose_no_row_and_learn_none_twice(broker, start, rillet):
    feed, draw = events(4000), random.Random(1)
    broker.start()
    options = (*JOINED, "--output", "jsonl", "--checkpoint-seconds", 0.05)
    process = start(*options)
    broker.publish(json_lines(feed[:1200]))
    wait_for(lambda: has_learned(550))
    kills = int(os.environ.get("RILLET_KILLS", "6"))
    for part in range(kills):
        first, last = (1200 + 6800 * each // kills for each in (part, part + 1))
        sender = threading.Thread(target=broker.publish, args=[json_lines(feed[first:last])])
        sender.start()
        time.sleep(draw.uniform(0, 0.2))
        process.kill()
        process.wait()
        sender.join()
        process = start(*options)
    wait_for(lambda: has_learned(4000))
    assert stopped(process) == 0

    rillet("learn", write_events("f.jsonl", feed), "--model", "whole", *JOINED)
    assert load("m").state_bytes() == load("whole").state_bytes()
    lines = Path("out").read_text().splitlines()
    whole = [line for line in lines if line.endswith("}")]
    assert len(lines) - len(whole) <= kills  # Each may cut one write short.
    assert {each["id"] for each in answers_in("\n".join(whole))} == {each["id"] for each in feed}


def test_a_small_limit_in_flight_does_not_stall_it_and_a_stop_loses_nothing(broker, start):
    broker.start("allow_anonymous true", "max_inflight_messages 5")
    rows = [{"a": n % 10, "y": n % 10 > 6} for n in range(600)]
    process = start("--target", "y", "--checkpoint-seconds", 3600)
    broker.publish(json_lines(rows[:300]))
    wait_for(lambda: Path("out").read_text().count("\n") > 300)
    assert stopped(process) == 0
    broker.publish(json_lines(rows[300:]))
    process = start()
    wait_for(lambda: Path("out").read_text().count("\n") >= 602)
    assert (stopped(process), load("m").rows_learned) == (0, 600)


def test_a_slow_feed_is_not_saved_for_each_message(broker, start):
    broker.start()
    process = start(*JOINED, "--checkpoint-seconds", 3600, "--metrics", "log")
    saves = set()
    where = ("-h", "127.0.0.1", "-p", str(broker.port), "-t", "rows", "-q", "1")
    for event in events(30):
        run("mosquitto_pub", *where, "-m", json.dumps(event))
        time.sleep(0.05)
        saves.add(Path("m").exists() and Path("m").stat().st_mtime_ns)
    wait_for(lambda: Path("out").read_text().count("\n") > 30)
    assert stopped(process) == 0
    assert len(saves) < 30
    assert Path("log").read_text().count("\n") == 2


def test_it_goes_on_after_the_broker_restarts(broker, start):
    feed = events(400)
    broker.start()
    process = start(*JOINED, "--checkpoint-seconds", 3600)
    broker.publish(json_lines(feed[:401]))
    wait_for(lambda: Path("out").read_text().count("\n") > sum("a" in each for each in feed[:401]))
    broker.stop()
    broker.start()
    broker.publish(json_lines(feed[401:]) + "not JSON\n")
    wait_for(lambda: "not a JSON object" in Path("err").read_text())
    assert (stopped(process), load("m").rows_learned) == (0, 400)
    assert Path("out").read_text().count("\n") == 401
    assert "connected again" in Path("err").read_text()


@pytest.mark.parametrize("command", ["learn", "predict"])
def test_answers_go_to_a_topic(broker, start, rillet, command):
    rillet("learn", write_events("f.jsonl", events(200)), "--model", "m", *JOINED)
    broker.start()
    where = ("-h", "127.0.0.1", "-p", str(broker.port), "-t", "answers", "-C", "2", "-W", "60")
    with subprocess.Popen(["mosquitto_sub", *where], stdout=subprocess.PIPE, text=True) as reader:
        wait_for(lambda: broker.has_logged("Sending SUBACK"))
        start("--id", "id", "--publish", "answers", command=command)
        rows = [{"id": "x", "a": 0.1, "b": 0.5}, {"id": "z", "a": 0.9, "b": 0.5}]
        broker.publish(json_lines([rows[0], {"id": "x", "y": "ok"}, rows[1]]))
        answers = answers_in(reader.stdout.read())
    assert answers == [{"id": "x", "prediction": "ok"}, {"id": "z", "prediction": "fault"}]
    assert Path("out").read_text() == ""


def test_a_password_comes_from_the_environment_and_is_never_shown(
    broker, start, rillet, monkeypatch
):
    run("mosquitto_passwd", "-b", "-c", "users", "meter", "right-secret")
    broker.start("password_file users")
    monkeypatch.setenv("RILLET_MQTT_USERNAME", "meter")
    monkeypatch.setenv("RILLET_MQTT_PASSWORD", "wrong-secret")
    inline = broker.address.replace("//", "//meter:right-secret@")
    for address in (broker.address, inline):
        done = rillet("learn", address, "--model", "m", *JOINED)
        assert (done.status, "secret" in done.out + done.err) == (2, False)
        assert "RILLET_MQTT_PASSWORD" in done.err

    monkeypatch.setenv("RILLET_MQTT_PASSWORD", "right-secret")
    process = start(*JOINED, "--metrics", "log", "--checkpoint-seconds", 0.1)
    broker.publish(json_lines(events(20)), "-u", "meter", "-P", "right-secret")
    wait_for(lambda: has_learned(20))
    assert stopped(process) == 0
    assert not any(b"secret" in Path(name).read_bytes() for name in ("m", "out", "err", "log"))


# The library leaves the socket of a refused handshake to the collector.
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_tls_checks_the_issuer_and_the_host(broker, start, rillet, monkeypatch):
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "key")
    name = ("-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost")
    run("openssl", "req", "-x509", *key, *name, "-out", "certificate")
    broker.start("allow_anonymous true", "certfile certificate", "keyfile key")
    address = f"mqtts://localhost:{broker.port}/rows"
    assert "RILLET_MQTT_CA_FILE" in rillet("learn", address, "--model", "m", *JOINED).err
    monkeypatch.setenv("RILLET_MQTT_CA_FILE", "certificate")
    done = rillet("learn", address.replace("localhost", "127.0.0.1"), "--model", "m", *JOINED)
    assert (done.status, "mismatch" in done.err) == (2, True)
    gc.collect()

    start(*JOINED, "--checkpoint-seconds", 0.1, address=address)
    broker.publish(json_lines(events(20)), "--cafile", "certificate", "--insecure")
    wait_for(lambda: has_learned(20))
    assert load("m").rows_learned == 20


@pytest.mark.parametrize(
    ("address", "options", "cause"),
    [
        ("mqtt://127.0.0.1:{}/rows", [], "cannot connect"),
        ("mqtt://127.0.0.1:{}", [], "mqtt://HOST[:PORT]/TOPIC"),
        ("mqtt://127.0.0.1:{}/rows/#", ["--publish", "rows/answers"], "come back as a row"),
    ],
)
def test_a_bad_address_is_refused(broker, rillet, address, options, cause):
    done = rillet("learn", address.format(broker.port), "--model", "m", *JOINED, *options)
    assert (done.status, Path("m").exists()) == (2, False)
    assert cause in done.err
