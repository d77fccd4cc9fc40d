"""The held-out figure of `recommend`, beside its saved model on further rows. Needs pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import percent, print_table
from tables import activities, command, shared

import rillet

BUDGET, ROWS = "32KiB", 30_000
NEW_PEOPLE = (2, 4, 9, 10, 12, 13, 18, 20, 24)

# A title, the rows to learn, the further rows, and more options.
Case = tuple[str, pd.DataFrame, pd.DataFrame, list[str]]


def generated(name: str, rows: int) -> pd.DataFrame:
    return pd.DataFrame([x | {"label": y} for x, y in rillet.open_stream(name, max_rows=rows)])


def machines(count: int, rows: int, seed: int) -> pd.DataFrame:
    """Four states, which each machine shows in its own way and one after the other."""
    centres, random = np.random.default_rng(0).normal(0, 1.3, (4, 6)), np.random.default_rng(seed)
    machine, state = np.divmod(np.arange(count * 4).repeat(rows // 4), 4)
    values = random.normal(centres, 1, (count, 4, 6))[machine, state]
    return pd.DataFrame(random.normal(values, 0.4)).add_prefix("x").assign(state=state)


def by_class(title: str, rows: pd.DataFrame) -> Case:
    further = rows.sample(frac=0.2, random_state=1)
    return title, rows.drop(further.index).sort_values(rows.columns[-1], kind="stable"), further, []


def in_time(title: str, rows: pd.DataFrame) -> Case:
    return title, rows[: len(rows) * 4 // 5], rows[len(rows) * 4 // 5 :], []


def cases() -> dict[str, list[Case]]:
    people = activities()
    known, new = (people[people.subject.isin(NEW_PEOPLE) == is_new] for is_new in (False, True))
    unnamed, further = ["--ignore", "subject"], machines(200, 20, seed=1)
    cover = shared("covertype").sample(ROWS, random_state=1)
    return {
        "Sorted by class": [
            by_class("HIGGS", shared("higgs_first7000")),
            by_class("Weather, shuffled", shared("weather").sample(frac=1, random_state=1)),
            by_class("Covertype, shuffled", cover),
            by_class("Gas Sensor", shared("gas_sensor_first5933")),
            ("Activities", known.sort_values("label", kind="stable"), new, unnamed),
        ],
        "Grouped": [
            ("Activities of 21 people", known, new, unnamed),
            ("The same, `--holdout-by subject`", known, new, ["--holdout-by", "subject"]),
            *((f"{n} machines", machines(n, 200, seed=n), further, []) for n in (8, 20, 60)),
        ],
        "Drifting": [
            in_time("Weather", shared("weather")),
            in_time("Electricity", shared("electricity", ROWS)),
            in_time("INSECTS", shared("insects_gradual_balanced")),
            in_time("Gas Sensor", shared("gas_sensor_first5933")),
            in_time("Covertype", shared("covertype", ROWS)),
            in_time("`rbf-moderate`", generated("rbf-moderate", ROWS)),
            in_time("`hyperplane`", generated("hyperplane", ROWS)),
            in_time("`agr-abrupt`", generated("agr-abrupt", 500_000)),
        ],
    }


def figures(case: Case, folder: Path) -> list[str]:
    title, learned, further, options = case
    first, second, model = folder / "learned.csv", folder / "further.csv", folder / "model.rillet"
    learned.to_csv(first, index=False)
    further.to_csv(second, index=False)
    found = command("recommend", first, "--budget", BUDGET, "--save", model, *options)
    later = command("evaluate", second, "--model", model)["runs"][0]["accuracy"]
    winner = found["winner"]
    held_out, stretches = winner["test"]["accuracy"], winner["stretch_accuracies"]
    spread = f"{min(stretches) * 100:.0f} to {max(stretches) * 100:.0f}" if stretches else ""
    scores = percent(winner["accuracy"]), percent(held_out) + "†" * found["drifts"], spread
    error = f"{(held_out - later) * 100:+.1f}"
    return [title, f"`{winner['learner']}`", *scores, percent(later), error]


def main() -> None:
    header = ["Winner", "Learning", "Held out", "Its stretches", "Further rows", "Error"]
    with tempfile.TemporaryDirectory() as folder:
        for kind, listed in cases().items():
            print_table([kind, *header], (figures(case, Path(folder)) for case in listed))


if __name__ == "__main__":
    main()
