"""What Braid's mean accuracy loses without each part. Builds the core once for each."""

import json
import os
import site
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from braid_accuracy import accuracies, results
from common import STREAMS, print_table

# In the order of their bits in RL_BRAID_WITHOUT.
PARTS = (
    "Neighbours in the window",
    "Prior",
    "Additive model",
    "Store",
    "Small trees",
    "Large trees",
    "Learned distance",
    "Alarm",
    "Merging and skipping rows",
    "Gate",
    "Quantiles",
)
BITS = {part: 1 << bit for bit, part in enumerate(PARTS)}
KIBIBYTES = (2, 8, 128, 1024)


def measure() -> list[list[float]]:
    return [accuracies(results("braid", size)) for size in KIBIBYTES]


def measure_without(bits: int) -> list[list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        flags = f"cmake.define.CMAKE_C_FLAGS=-DRL_BRAID_WITHOUT={bits}"
        install = ["install", "--quiet", "--no-deps", "--target", folder, "-C", flags]
        subprocess.run(
            [sys.executable, "-m", "pip", *install, Path(__file__).parents[1]], check=True
        )
        # Without -S an editable install would be found first.
        path = {"PYTHONPATH": os.pathsep.join([folder, *site.getsitepackages()])}
        child = [sys.executable, "-S", __file__, "--measure"]
        return json.loads(subprocess.check_output(child, env=os.environ | path))


def loss(whole: list[float], without: list[float]) -> str:
    losses = {title: 100 * (a - b) for title, a, b in zip(STREAMS, whole, without, strict=True)}
    if not any(losses.values()):
        return "unused"
    worst = max(losses, key=losses.__getitem__)
    return f"{fmean(losses.values()):z.2f} ({worst} {losses[worst]:z.1f})"


def main() -> None:
    whole = measure()
    rows = ([part, *map(loss, whole, measure_without(bits))] for part, bits in BITS.items())
    print_table(["Without", *(f"{size} KiB" for size in KIBIBYTES)], rows)


if __name__ == "__main__":
    if sys.argv[1:] == ["--measure"]:
        print(json.dumps(measure()))
    else:
        main()
