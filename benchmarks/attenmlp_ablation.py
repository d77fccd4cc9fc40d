"""AttenMLP's mean balanced accuracy by size and strategy. Runs are kept in FOLDER."""

from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from statistics import fmean

from common import percent, print_table
from segments import SEEDS, TITLES, arguments_of, kept_run

from rillet.neural.attenmlp import STRATEGIES

SIZES = [(64, window) for window in (1, 5, 15, 25)] + [(hidden, 5) for hidden in (256, 1024)]
CONTROL = "no attention"


def options_of(hidden: int, window: int, way: str) -> dict[str, object]:
    own = {"attention": False} if way == CONTROL else {"window": window, "strategy": way}
    return {"hidden": hidden} | own


def accuracy(folder: Path, device: str, title: str, options: dict[str, object], seed: int) -> float:
    label, learner = (
        "-".join(map(str, options.values())),
        ("attenmlp", options | {"device": device}),
    )
    return kept_run(folder, title, label, learner, seed=seed, look_back=0)["mean_balanced_accuracy"]


def main() -> None:
    given = arguments_of(__doc__).parse_args()
    given.folder.mkdir(exist_ok=True)
    columns = list(product(TITLES, (*STRATEGIES, CONTROL)))
    runs, cells = {}, {}
    with ProcessPoolExecutor(given.jobs) as pool:
        for size, (title, way) in product(reversed(SIZES), columns):
            options = options_of(*size, way)
            key = title, *options.values()
            cells[size, title, way] = runs[key] = runs.get(key) or [
                pool.submit(accuracy, given.folder, given.device, title, options, seed)
                for seed in SEEDS
            ]
    rows = (
        [*size, *(percent(fmean(e.result() for e in cells[size, *each])) for each in columns)]
        for size in SIZES
    )
    titled = [f"{title}: {way}" if way == STRATEGIES[0] else way for title, way in columns]
    print_table(["d_h", "W", *titled], rows)


if __name__ == "__main__":
    main()
