"""Check an installed rillet as a user would meet it: ``python tests/install/smoke.py``.

Run it with the Python of an environment that has rillet and no extras. It needs CMake and a C
compiler, and works in a temporary folder. `make test-install` and cibuildwheel run it.
"""

import csv
import hashlib
import io
import json
import random
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import wave
from contextlib import chdir
from importlib import metadata
from pathlib import Path

import rillet
from rillet.learners.registry import NATIVE_LEARNERS

CHECKOUT = Path(__file__).resolve().parents[2]
PACKAGE = Path(rillet.__file__).resolve().parent
IMAGES = Path(__file__).with_name("images.json")
COLUMNS = ["heat", "flow", "noise", "site", "state"]
STATES = ["idle", "busy", "défaut"]


def drifting_rows(count):
    """Of all generators, only `random.random` promises the same numbers on every Python."""
    draw = random.Random(1).random
    for row in range(count):
        heat, flow, noise = (int(draw() * 4000) / 4 for _ in range(3))
        site = ["Zürich", "Oslo", "Lima"][int(draw() * 3)]
        cause = heat if row < count // 2 else flow
        state = STATES[(cause > 500) + (cause > 800) if draw() > 0.05 else 0]
        yield [heat, flow, None if noise < 50 else noise, site, state]


def image_checksums():
    rows = list(drifting_rows(6000))
    checksums = {}
    for name, learner in NATIVE_LEARNERS.items():
        model = learner(budget="6KiB", seed=1)
        for *values, state in rows:
            labels = {"classification": [state], "regression": [len(str(state))]}.get(
                model.task, []
            )
            model.learn_one(dict(zip(COLUMNS, values, strict=False)), *labels)
        checksums[name] = hashlib.sha256(model.state_bytes()).hexdigest()[:16]
    return checksums


def check_images():
    """Every platform, compiler and Python must learn the same bytes."""
    found, pinned = image_checksums(), json.loads(IMAGES.read_bytes())
    assert found == pinned, (
        f"{[name for name in found if found[name] != pinned.get(name)]} learned other bytes. "
        f"If they were changed on purpose, run: python {__file__} --pin"
    )


def check_files():
    assert not PACKAGE.is_relative_to(CHECKOUT / "src"), "This is the checkout, not an install."
    assert metadata.version("rillet") == rillet.__version__
    wanted = {
        **_files_under(CHECKOUT / "src/rillet", PACKAGE),
        **_files_under(CHECKOUT / "core/src", PACKAGE / "_native/sources/src"),
    }
    data = [path for path in wanted if path.suffix != ".pyc" and path.parent.name != "_native"]
    assert len(data) > 100
    assert not (missing := [wanted[path] for path in data if not path.exists()]), missing


def check_evaluate():
    import openpyxl
    import pyarrow.csv
    import pyarrow.parquet

    rows = [COLUMNS, *drifting_rows(2000)]
    _write_csv("pump.csv", rows, "utf-8", ",")
    _write_csv("excel.csv", rows, "cp1252", ";")
    pyarrow.parquet.write_table(pyarrow.csv.read_csv("pump.csv"), "pump.parquet")
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("pump.xlsx")

    said = _rillet("evaluate pump.csv --budget 8KiB --report out.html --save pump.rillet --json")

    (run,) = json.loads(said.stdout)["runs"]
    assert run["accuracy"] > 0.8, run
    page = Path("out.html").read_text(encoding="utf-8")
    assert "<svg" in page
    assert STATES[2] in page
    for name in ("excel.csv", "pump.parquet", "pump.xlsx"):
        model = rillet.Braid(budget="8KiB")
        assert rillet.evaluate(model, rillet.open_stream(name)).accuracy == run["accuracy"], name


def check_learn():
    said = _rillet("learn - --model pump.rillet", stdin=Path("pump.csv").read_bytes())

    answers = [row["prediction"] for row in csv.DictReader(io.StringIO(said.stdout.decode()))]
    assert (len(answers), set(answers)) == (2000, set(STATES)), set(answers)
    assert rillet.load("pump.rillet").rows_learned == 4000


def check_other_tasks():
    draw = random.Random(2).random
    causes = [(draw(), draw()) for _ in range(2000)]
    _write_csv("rig.csv", [["a", "b", "sum"], *([a, b, a + b] for a, b in causes)], "utf-8", ",")
    _write_csv("odd.csv", [["a", "b", "sum"], [0.5, 0.5, 1], [0.5, 0.5, 9]], "utf-8", ",")

    _rillet("evaluate rig.csv --task regression --report sum.html --save sum.rillet")
    _rillet("learn rig.csv --task anomaly --model watch.rillet")

    assert abs(rillet.load("sum.rillet").predict_one({"a": 0.25, "b": 0.5}) - 0.75) < 0.02
    said = _rillet("predict odd.csv --model watch.rillet --output jsonl").stdout
    assert [json.loads(line)["prediction"] for line in said.splitlines()] == [False, True], said


def check_recordings():
    Path("sounds").mkdir()
    for name, period in {"low": 40, "high": 5}.items():
        with wave.open(f"sounds/{name}.1.wav", "wb") as file:
            file.setparams((1, 1, 8000, 0, "NONE", ""))
            file.writeframes(bytes(n % period * 200 // period for n in range(2000)))

    _rillet("learn sounds --model sounds.rillet --label-from file --window 128")

    assert _rillet("predict sounds/low.1.wav --model sounds.rillet").stdout.count(b"low") == 30


def check_export():
    _rillet("export pump.rillet --out firmware --name pump")

    _run("cmake", "-S", "firmware", "-B", "built", "-DCMAKE_BUILD_TYPE=Debug")
    _run("cmake", "--build", "built", "--config", "Debug")
    _run("ctest", "--no-tests=error", "--output-on-failure", "-C", "Debug", cwd="built")


def check_messages():
    assert b"--budget" in _rillet("evaluate --help").stdout
    assert b"--bugdet" in _rillet("evaluate pump.csv --bugdet 1", status=2).stderr
    said = _rillet("evaluate pump.csv --learner attenmlp", status=2).stderr
    assert b'-m pip install "rillet[neural]"' in said, said
    said = _rillet("study run smoke --out study", status=2).stderr
    assert b'-m pip install "rillet[study]"' in said, said


def _files_under(source, installed):
    return {
        installed / path.relative_to(source): str(path)
        for path in source.rglob("*")
        if path.is_file()
    }


def _write_csv(name, rows, encoding, delimiter):
    with Path(name).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def _rillet(arguments, **options):
    program = shutil.which("rillet", path=sysconfig.get_path("scripts"))
    assert program, "The rillet command was not installed."
    return _run(program, *arguments.split(), **options)


def _run(*command, stdin=b"", status=0, cwd=None):
    done = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, timeout=600)
    said = (done.stdout[-2000:] + done.stderr[-4000:]).decode(errors="replace")
    assert done.returncode == status, f"{command} ended with status {done.returncode}:\n{said}"
    return done


def main():
    checks = [check_files, check_images, check_evaluate, check_learn, check_other_tasks]
    checks += [check_recordings, check_messages, check_export]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for check in checks:
            check()
            print(f"{check.__name__} passed", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["--pin"]:
        IMAGES.write_text(json.dumps(image_checksums(), indent=2) + "\n", encoding="utf-8")
    else:
        main()
