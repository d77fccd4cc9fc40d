"""Writing study files and reading their results, as a user would."""

import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

RILLET = Path(sys.executable).with_name("rillet")

# What must not depend on where or when a run was made.
REPEATABLE = ["status", "compliant", "accuracy", "initial_bytes", "peak_bytes", "final_bytes"]


def write_study(text, folder="."):
    (path := Path(folder, "study.toml")).write_text(text, encoding="utf-8")
    return path


def run_rillet(*arguments, cwd=None):
    done = subprocess.run([RILLET, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_here(file, out, measure=None):
    """Without a cluster. Gives the queue, once it is empty."""
    from rillet.study import measuring
    from rillet.study.running import Study
    from rillet.study.store import Store

    with (store := Store(out)).held():
        study = Study(str(file), None, store)
        queue = study.queue(retry=False)
        while queue.ready:
            run = queue.ready.popleft()
            queue.settle(run, measure(run) if measure else measuring.measure(study._job(run)))
    return queue


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def results(folder):
    return pd.read_parquet(Path(folder, "results")).set_index("key").sort_index()


def written(folder):
    """Each result's file, as it would differ if it were written again."""
    files = Path(folder, "results").glob("[!.]*.parquet")
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in files}
