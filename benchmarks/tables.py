"""A benchmark is a function that yields the rows of one table, which is kept as a CSV file."""

import csv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks" / "results"

Row = dict[str, Any]


@dataclass
class Scope:
    """How much of a table to measure."""

    only: Sequence[str] = ()
    max_rows: int | None = None
    lacking: set[str] = field(default_factory=set)

    def learners(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not self.only or name in self.only]

    def rows(self, usual: int) -> int:
        return min(usual, self.max_rows or usual)

    @property
    def is_trial(self) -> bool:
        return bool(self.max_rows or self.lacking)


Benchmark = Callable[[Scope], Iterable[Row]]
TABLES: dict[str, Benchmark] = {}


def table(benchmark: Benchmark) -> Benchmark:
    TABLES[benchmark.__name__.replace("_", "-")] = benchmark
    return benchmark


def percent(share: float) -> str:
    return f"{100 * share:.2f}"


def read(name: str, **wanted: object) -> list[dict[str, str]]:
    """A kept table's rows that have the wanted values."""
    with (RESULTS / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row for row in rows if all(row[key] == str(value) for key, value in wanted.items())]


def write(rows: Sequence[Row], file: TextIO) -> None:
    columns = sorted(dict.fromkeys(key for row in rows for key in row), key="commit".__eq__)
    writer = csv.DictWriter(file, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)


def keep(name: str, rows: list[Row], scope: Scope) -> None:
    """A run of some learners replaces their rows alone."""
    path = RESULTS / f"{name}.csv"
    if scope.only and "learner" in rows[0] and path.exists():
        earlier, measured = read(name), {row["learner"] for row in rows}
        order = list(dict.fromkeys(row["learner"] for row in [*earlier, *rows]))
        rows = [*rows, *(row for row in earlier if row["learner"] not in measured)]
        rows.sort(key=lambda row: order.index(row["learner"]))
    with path.open("w", encoding="utf-8", newline="") as file:
        write(rows, file)
