"""``rillet learn`` as a service. Give one of: speed, endless, kills."""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
import pyarrow.csv
from common import print_table

import rillet

RILLET = [sys.executable, "-m", "rillet"]
ENDLESS_ROWS = 50_000_000
SPEED_ROWS = 2_000_000
KILLS = 20

_BLOCK_ROWS = 100_000


def written(folder: Path, rows: int) -> Path:
    path = folder / "rows.csv"
    command = [*RILLET, "streams", "write", "agr-abrupt", path, "--max-rows", str(rows)]
    subprocess.run(command, check=True, capture_output=True)
    return path


def speed(folder: Path) -> None:
    csv, jsonl, model = written(folder, SPEED_ROWS), folder / "rows.jsonl", folder / "m"
    table = pyarrow.csv.read_csv(csv)
    table.to_pandas().to_json(jsonl, orient="records", lines=True)
    learn = f"--model {model} --target {table.column_names[-1]}"
    ways = {
        "`evaluate --jobs 1` on the file": f"{{}} evaluate {csv} --jobs 1",
        "`learn` on the file": f"{{}} learn {csv} {learn}",
        "`learn -` from a pipe": f"cat {csv} | {{}} learn - {learn}",
        "The same with `--proba`": f"cat {csv} | {{}} learn - {learn} --proba",
        "`learn -` on JSON Lines": f"cat {jsonl} | {{}} learn - {learn}",
    }

    def rate(way: str, learner: str) -> float:
        model.unlink(missing_ok=True)
        began = time.perf_counter()
        command = f"{way.format(' '.join(RILLET))} --learner {learner} >/dev/null 2>&1"
        subprocess.run(command, shell=True, check=True)
        return SPEED_ROWS / (time.perf_counter() - began)

    rows = [
        [
            title,
            *(
                f"{round(max(rate(way, each) for _ in range(2)), -3):,.0f}"
                for each in ("ht", "braid")
            ),
        ]
        for title, way in ways.items()
    ]
    print_table(["Rows a second", "`ht`", "`braid`"], rows)
    print(f"One row at a time: {round_trip(csv, folder / 'slow') * 1e3:.2f} ms, the median")


def round_trip(csv: Path, model: Path) -> float:
    command, pipe = [*RILLET, "learn", "-", "--model", model], subprocess.PIPE
    taken = []
    with csv.open("rb") as lines, subprocess.Popen(command, 0, stdin=pipe, stdout=pipe) as process:
        process.stdin.write(next(lines) + next(lines))
        process.stdout.readline(), process.stdout.readline()
        for _ in range(2_000):
            began = time.perf_counter()
            process.stdin.write(next(lines))
            process.stdout.readline()
            taken.append(time.perf_counter() - began)
    return statistics.median(taken)


def blocks() -> Iterator[bytes]:
    """Rows whose rule turns round every million, each with an ID that no other has."""
    draw = np.random.default_rng(1)
    for start in range(0, ENDLESS_ROWS, _BLOCK_ROWS):
        a, b = draw.integers(1000, size=(2, _BLOCK_ROWS))
        labels = (a + b > 1000) ^ (start // 1_000_000 % 2 == 1)
        rows = enumerate(zip(a.tolist(), b.tolist(), labels.tolist(), strict=True), start)
        yield "".join(f"id{n},{p},{q},{label}\n" for n, (p, q, label) in rows).encode()


def endless(folder: Path) -> None:
    """The IDs are not passed through but left as a feature, which is the harder case."""
    model, rows, began = folder / "m", [], time.perf_counter()
    command = [*RILLET, "learn", "-", "--model", model]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(b"id,a,b,label\n")
        for count, block in enumerate(blocks(), 1):
            process.stdin.write(block)
            if (sent := count * _BLOCK_ROWS) in (1_000_000, 10_000_000, 25_000_000, ENDLESS_ROWS):
                resident = psutil.Process(process.pid).memory_info().rss / 2**20
                seconds = time.perf_counter() - began
                rows.append(
                    [f"{sent:,}", f"{resident:.1f}", f"{model.stat().st_size:,}", f"{seconds:.0f}"]
                )
    assert rillet.load(model).rows_learned == ENDLESS_ROWS
    print_table(["Rows", "Resident MiB", "Model file, bytes", "Seconds"], rows)


def kills(folder: Path) -> None:
    command = [
        *RILLET,
        "learn",
        written(folder, 1_500_000),
        "--checkpoint-every",
        "1000",
        "--model",
    ]
    whole, model, draw = folder / "whole", folder / "m", random.Random(1)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run([*command, whole], check=True, **quiet)
    saved = [0]
    for _ in range(KILLS):
        with subprocess.Popen([*command, model], **quiet) as process:
            while not model.exists() or rillet.load(model).rows_read == saved[-1]:
                time.sleep(0.005)
            time.sleep(draw.random() / 4)
            process.kill()
        saved.append(rillet.load(model).rows_read)
    subprocess.run([*command, model], check=True, **quiet)
    print(f"The model loaded after each of {KILLS} kills, at rows {saved[1:]}.")
    print(f"Its file equals the uninterrupted one: {model.read_bytes() == whole.read_bytes()}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"speed": speed, "endless": endless, "kills": kills}[sys.argv[1]](Path(scratch))
