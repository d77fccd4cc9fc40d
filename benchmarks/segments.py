"""Table 1 of AttenMLP's paper, on our streams. Runs are kept in FOLDER, and are not repeated."""

import argparse
import json
from pathlib import Path
from statistics import fmean
from typing import Any

from common import STREAMS, open_reference, percent, print_table

import rillet
from rillet.evaluation.tradeoff import efficiencies, pareto_optimal

TITLES = ("INSECTS", "Electricity")
SEEDS = (1, 2, 3)
BASELINES = ("mlp", "lightgbm", "xgboost", "catboost", "realmlp", "modernnca", "tabm", "tabr")
LEARNERS: dict[str, tuple[str, dict[str, Any]]] = {
    "attenmlp": ("attenmlp", {}),
    "headline": ("attenmlp", {"hidden": 1024, "window": 1, "strategy": "merge"}),
    "prototypes": ("attenmlp", {"memory": "prototypes"}),
    **{name: (name, {}) for name in ("mlp-warm", *BASELINES, "braid", "arf", "ht")},
}
# On a CPU these two would take hours.
ON_DEVICE = ("tabm", "tabr")
SCORES = ("mean_balanced_accuracy", "final_balanced_accuracy", "mean_before_balanced_accuracy")


def kept(folder: Path, title: str, label: str, seed: int) -> Path:
    return folder / f"{STREAMS[title][0]}-{label}-{seed}.json"


def run_missing(folder: Path, labels: list[str], device: str) -> None:
    for seed in SEEDS:
        for title in TITLES:
            missing = [each for each in labels if not kept(folder, title, each, seed).exists()]
            if not missing:
                continue
            entrants = [
                (name, options | {"device": device} if name in ON_DEVICE else options)
                for name, options in map(LEARNERS.get, missing)
            ]
            found = rillet.evaluate_segments(entrants, open_reference(title), seed=seed)
            for label, run in zip(missing, found.to_dict()["runs"], strict=True):
                assert not run["error"], run["error"]
                kept(folder, title, label, seed).write_text(json.dumps(run))


def ranks(points: dict[str, tuple[float, float]]) -> dict[str, str]:
    rivals = list(points.values())
    found = zip(points, efficiencies(rivals), pareto_optimal(rivals), strict=True)
    return {label: f"{efficiency:.3f}{' ✓' * optimal}" for label, efficiency, optimal in found}


def print_stream(folder: Path, title: str, labels: list[str]) -> None:
    cells, points = {}, {}
    for label in labels:
        runs = [json.loads(kept(folder, title, label, seed).read_text()) for seed in SEEDS]
        means = [run[SCORES[0]] for run in runs]
        points[label] = fmean(means), fmean(run["energy"]["joules"] for run in runs)
        cells[label] = [
            f"{percent(fmean(means))} ± {percent((max(means) - min(means)) / 2)}",
            *(percent(fmean(run[key] for run in runs)) for key in (*SCORES[1:], "mean_forgetting")),
            f"{fmean(run['mean_log_loss'] for run in runs):.2f}",
            f"{fmean(run['energy']['cpu_seconds'] for run in runs):,.1f}",
            f"{points[label][1]:,.0f}",
        ]
    kind = runs[0]["energy"]["kind"]
    among_all = ranks(points)
    without = ranks({label: point for label, point in points.items() if label != "lightgbm"})
    header = [title, "Mean", "Final", "Before", "Forgetting", "Log loss", "CPU s"]
    header += [f"Joules, {kind}", "Efficiency", "Without LightGBM"]
    rows = ([f"`{e}`", *cells[e], among_all[e], without.get(e, "")] for e in labels)
    print_table(header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("learners", nargs="*", default=list(LEARNERS))
    parser.add_argument("--device", default="cpu", help="for TabM and TabR")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    run_missing(arguments.folder, arguments.learners, arguments.device)
    for title in TITLES:
        print_stream(arguments.folder, title, arguments.learners)


if __name__ == "__main__":
    main()
