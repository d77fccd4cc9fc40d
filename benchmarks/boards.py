"""Flash, stack and instructions on the emulated boards. Rewrites the table that export quotes."""

import json
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from common import SHARED, print_table

import rillet
from rillet.deploy.boards import BOARDS
from rillet.deploy.emulation import emulate
from rillet.learners.registry import LEARNERS

FOOTPRINTS = Path(__file__).resolve().parents[1] / "src/rillet/deploy/footprints.json"

# The first has `day` as a number, and the second as a category.
NUMERIC, NOMINAL = "electricity.csv.gz", "electricity.arff.gz"


def measure(file: str, board: str, learner: str) -> dict[str, Any]:
    stream = rillet.open_stream(SHARED / "data" / file)
    report = emulate(LEARNERS[learner](budget="8KiB"), stream, board)
    assert report["identical"], report
    return report


def figures(report: dict[str, Any]) -> list[str]:
    mean, worst = (report["instructions_per_row"][key] for key in ("mean", "max"))
    sizes = [report[f"{key}_bytes"] for key in ("flash", "full_flash", "static_ram", "stack")]
    return [f"{figure:,.0f}" for figure in (*sizes, mean, worst, worst / mean)]


def main() -> None:
    cases = [(NUMERIC, "cortex-m4f"), *((NOMINAL, board) for board in BOARDS)]
    runs = [(file, board, learner) for file, board in cases for learner in LEARNERS]
    with ProcessPoolExecutor() as pool:
        reports = dict(zip(runs, pool.map(measure, *zip(*runs, strict=True)), strict=True))
    header = ["Flash", "Whole API", "Static RAM", "Stack", "Mean", "Worst row", "Worst / mean"]
    for file, board in cases:
        rows = [[f"`{name}`", *figures(reports[file, board, name])] for name in LEARNERS]
        print_table([f"{board}, {file}", *header], rows)
    kept = "flash_bytes", "full_flash_bytes", "stack_bytes"
    footprints = {
        name: {board: {key: reports[NOMINAL, board, name][key] for key in kept} for board in BOARDS}
        for name in LEARNERS
    }
    FOOTPRINTS.write_text(json.dumps(footprints, indent=2) + "\n")


if __name__ == "__main__":
    main()
