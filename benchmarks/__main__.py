"""Measure tables, keep them in benchmarks/results, and redraw the manual's figures from them."""

import argparse
import os
import subprocess
import sys
from inspect import getdoc

from benchmarks import (  # noqa: F401 (each adds its tables)
    accuracy,
    anomalies,
    boards,
    commands,
    costs,
    endurance,
    events,
    field,
    networks,
    regression,
    signals,
    speed,
)
from benchmarks.data import MissingData
from benchmarks.figures import photograph_report, redraw
from benchmarks.tables import ROOT, TABLES, Scope, keep, write
from rillet.errors import RilletError
from rillet.streams.published import FOLDER_VARIABLE


def parser() -> argparse.ArgumentParser:
    listed = (f"  {name:19}{getdoc(each).splitlines()[0]}" for name, each in TABLES.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="\n".join(["tables:", *listed]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("tables", nargs="*", metavar="TABLE", help="With none, the figures are only redrawn.")
    add("--data", metavar="FOLDER", help=f"The public streams. By default, ${FOLDER_VARIABLE}.")
    add("--learner", action="append", default=[], help="Measure only this one's rows again.")
    add("--max-rows", type=int, metavar="N", help="Try a table on N rows, and keep nothing.")
    add("--photograph", action="store_true", help="Also retake the picture of a report.")
    return parser


def commit() -> str:
    return subprocess.check_output(["git", "rev-parse", "--short=7", "@"], cwd=ROOT, text=True)[:-1]


def measure(name: str, scope: Scope) -> bool:
    """Prints the table, and tells whether it was kept too."""
    rows = list(TABLES[name](scope))
    if scope.lacking:
        print(f"{name} is not kept, since {MissingData(*sorted(scope.lacking))}", file=sys.stderr)
    if not rows:
        raise SystemExit(f"{name} has no rows for those learners and streams.")
    write(rows, sys.stdout)
    if not scope.is_trial:
        measured_at = {"commit": commit()}
        keep(name, [measured_at | row for row in rows], scope)
    return not scope.is_trial


def main() -> None:
    given = parser().parse_args()
    if unknown := [name for name in given.tables if name not in TABLES]:
        parser().error(f"there is no table {unknown[0]!r}. --help lists them.")
    if given.data:
        os.environ[FOLDER_VARIABLE] = given.data
    try:
        kept = [measure(name, Scope(given.learner, given.max_rows)) for name in given.tables]
    except (MissingData, RilletError) as error:
        raise SystemExit(f"Error: {error}") from None
    if any(kept) or not kept:
        redraw()
    if given.photograph:
        photograph_report()


if __name__ == "__main__":
    main()
