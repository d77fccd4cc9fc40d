"""AttenMLP's mean balanced accuracy by size and strategy. Runs are kept in FOLDER."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from statistics import fmean

from common import open_reference, percent, print_table
from segments import SEEDS, TITLES, kept

import rillet
from rillet.neural.attenmlp import STRATEGIES

SIZES = [(64, window) for window in (1, 5, 10, 15, 20, 25)]
SIZES += [(hidden, 5) for hidden in (128, 256, 512, 1024)]
CONTROL = "no attention"


def accuracy(folder: Path, device: str, title: str, size: tuple[int, int], way: str, seed: int):
    hidden, window = size
    options = {"attention": False} if way == CONTROL else {"window": window, "strategy": way}
    path = kept(folder, title, "-".join(map(str, [hidden, *options.values()])), seed)
    if not path.exists():
        learner = "attenmlp", options | {"hidden": hidden, "device": device}
        (run,) = rillet.evaluate_segments(
            learner, open_reference(title), seed=seed, look_back=0
        ).runs
        assert not run.error, run.error
        path.write_text(str(run.mean_balanced_accuracy))
    return float(path.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    columns = list(product(TITLES, (*STRATEGIES, CONTROL)))
    with ProcessPoolExecutor(arguments.jobs) as pool:
        runs = {
            (size, title, way): [
                pool.submit(accuracy, arguments.folder, arguments.device, title, size, way, seed)
                for seed in SEEDS
            ]
            for size in reversed(SIZES)
            for title, way in columns
        }
        rows = (
            [*size, *(percent(fmean(e.result() for e in runs[size, *each])) for each in columns)]
            for size in SIZES
        )
        titled = [f"{title}: {way}" if way == STRATEGIES[0] else way for title, way in columns]
        print_table(["d_h", "W", *titled], rows)


if __name__ == "__main__":
    main()
