import gc
import io
import json
import os
import shutil
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from feeds import Trickle
from hypothesis import settings

from rillet.cli import main
from rillet.deploy.firmware import Firmware

# Read before the tests hide it from rillet.
DATA = os.environ.get("RILLET_DATA") and Path(os.environ["RILLET_DATA"]).expanduser().resolve()

# With every library loaded, the usual pace of collection takes a twentieth of the time.
gc.set_threshold(10_000)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """Finds a file of public data, which is not part of the repository."""

    def find(name):
        if not (DATA and (DATA / name).is_file()):
            pytest.skip(f"RILLET_DATA names no folder that has {name}")
        return DATA / name

    return find


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def rillet(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Finished(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def piped(rillet, monkeypatch):
    """Run `learn` on a pipe of these pieces. Also gives the lines printed before each read."""

    def learn(pieces, *options):
        trickle = Trickle(pieces)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(trickle)))
        return rillet("learn", "-", *options), trickle.lines_printed

    return learn


@pytest.fixture
def rain(tmp_path):
    """A file of 2,000 rows in which it rains when the humidity is high."""
    random = np.random.default_rng(1)
    lines = ["humidity,wind,site,sky"]
    for humidity, wind, site in random.random((2000, 3)):
        sky = "rain" if humidity > 0.6 else "dry"
        lines.append(f"{humidity:.4f},{wind:.4f},{'north' if site < 0.5 else 'south'},{sky}")
    path = tmp_path / "rain.csv"
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture(autouse=True, scope="session")
def _no_real_counters_or_downloads(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RILLET_POWERCAP", os.devnull)
        patch.setenv("RILLET_DATA", str(tmp_path_factory.mktemp("no-streams")))
        yield


@pytest.fixture(autouse=True, scope="session")
def _each_build_is_sized_once():
    """That takes two of an emulation's three links, and depends only on what is linked."""
    sizes_of, known = Firmware._sizes, {}

    def sizes(firmware, program, calls):
        tools = (
            shutil.which(firmware._board.tool("gcc")),
            shutil.which(firmware._board.tool("size")),
        )
        key = *tools, *firmware._flags, *firmware._core, *calls
        if key not in known:
            known[key] = sizes_of(firmware, program, calls)
        return known[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Firmware, "_sizes", sizes)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture
def ctrl_c_is_heard():
    # A shell starts background jobs, this test run perhaps among them, with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
