"""AttenMLP's mean balanced accuracy by size and strategy. Runs are kept in FOLDER."""

from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from statistics import fmean

from common import percent, print_table
from segments import SEEDS, arguments_of, kept_run

from rillet.neural.attenmlp import STRATEGIES

SIZES = [(64, window) for window in (1, 5, 15, 25)] + [(hidden, 5) for hidden in (256, 1024)]
CONTROL = "no attention"


def options_of(hidden: int, window: int, way: str) -> dict[str, object]:
    own = {"attention": False} if way == CONTROL else {"window": window, "strategy": way}
    return {"hidden": hidden} | own


def accuracy(given: Namespace, title: str, options: dict[str, object], seed: int) -> float:
    label, learner = "-".join(map(str, options.values())), ("attenmlp", options)
    run = kept_run(given.folder, title, label, learner, seed, max_rows=given.max_rows, look_back=0)
    return run["mean_balanced_accuracy"]


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("--max-hidden", type=int, default=1024)
    given = parser.parse_args()
    sizes = [size for size in SIZES if size[0] <= given.max_hidden]
    given.folder.mkdir(exist_ok=True)
    ways = (*STRATEGIES, CONTROL)
    runs, cells = {}, {}
    with ProcessPoolExecutor(given.jobs) as pool:
        for title, size, way in product(given.streams, sizes, ways):
            options = options_of(*size, way)
            key = title, *options.values()
            cells[title, size, way] = runs[key] = runs.get(key) or [
                pool.submit(accuracy, given, title, options, seed) for seed in SEEDS
            ]
    for title in given.streams:
        rows = (
            [*size, *(percent(fmean(e.result() for e in cells[title, size, w])) for w in ways)]
            for size in sizes
        )
        print_table([f"{title}: d_h", "W", *ways], rows)


if __name__ == "__main__":
    main()
