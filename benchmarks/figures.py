"""The manual's tables and pictures, made from the kept tables."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean, geometric_mean, median

from benchmarks.data import STREAMS
from benchmarks.tables import ROOT, read
from rillet.budget import format_size
from rillet.learners.registry import LEARNERS

PAGE = ROOT / "docs" / "benchmarks.md"
IMAGES = ROOT / "docs" / "images"

# The first line is the header.
Lines = Iterator[Sequence[object]]
Kept = Sequence[dict[str, str]]

PEERS = {
    "capymoa:naive-bayes": ("MOA", "naive Bayes"),
    "capymoa:ht": ("MOA", "tree"),
    "capymoa:KNN": ("MOA", "neighbours"),
    "capymoa:arf": ("MOA", "forest"),
    "river:naive-bayes": ("River", "naive Bayes"),
    "river:ht": ("River", "tree"),
    "river:KNNClassifier": ("River", "neighbours"),
    "river:arf": ("River", "forest"),
}
WHEN = {
    "With a label for every row": "balanced_accuracy_learning",
    "After labels stop": "balanced_accuracy_held_out",
}


def _mean(rows: Kept, *columns: str) -> float:
    return fmean(float(row[column]) for row in rows for column in columns)


def _means(rows: Kept, columns: Iterable[str]) -> list[str]:
    return [f"{_mean(rows, column):.1f}" for column in columns]


def _size(rows: Kept) -> int:
    return round(median(int(row["final_bytes"]) for row in rows))


def _commas(row: dict[str, str], *columns: str) -> list[str]:
    return [f"{int(row[column]):,}" for column in columns]


def _braid(kib: int) -> Kept:
    return read("untuned", learner="braid", budget_bytes=kib * 1024)


def untuned() -> Lines:
    yield "Learner", "Median size", *WHEN
    contenders = [("Braid", _braid(kib)) for kib in (2, 8, 128)]
    contenders += [("'s ".join(name), read("untuned", learner=key)) for key, name in PEERS.items()]
    for name, rows in contenders:
        yield name, format_size(_size(rows)), *_means(rows, WHEN.values())


def remembering() -> Lines:
    yield "Budget", "Shuffled", "In the stream's order", "One class at a time"
    for kib in (8, 32, 128):
        orders = "shuffled", "taught_in_order", "sorted_by_class"
        yield f"{kib} KiB", *_means(read("remembering", budget_kib=kib), orders)


def budgets() -> Lines:
    yield "Learner", "8 KiB", "32 KiB", "128 KiB", "1 MiB"
    narrow = [title for title in STREAMS if title != "Gas Sensor"]
    for name in LEARNERS:
        rows = read("budgets", learner=name, n_trees="")[:4]
        yield f"`{name}`", *(f"{_mean([row], *narrow):.1f}" for row in rows)


def delays() -> Lines:
    yield "Learner", "Prompt labels", "100 rows late"
    for name, kib in [("braid", 8), ("braid", 128), ("arf", ""), ("srp", ""), ("no-change", "")]:
        rows = read("delays", learner=name, budget_kib=kib)
        yield f"`{name}`{f', {kib} KiB' if kib else ''}", *(_means([r], ["mean"])[0] for r in rows)


def speed() -> Lines:
    yield "Learner", "Rows a second", "Times MOA's", "Times River's"
    for name, how in [("braid", ""), ("arf", ""), ("ht", ""), ("ht", ", on dicts")]:
        [row] = read("speed", learner=name, library=f"rillet{how}")
        leads = (f"{float(row[key]):.2g}" for key in ("times_moa", "times_river"))
        yield f"`{name}`{how}", f"{round(int(row['mean']), -3):,}", *leads


def whole_commands() -> Lines:
    yield "Learner", "Format", "CPU seconds", "Seconds", "Memory", "Accuracy"
    for row in read("whole-commands"):
        name = "Vowpal Wabbit" if row["learner"] == "vowpalwabbit" else f"`{row['learner']}`"
        costs = *_means([row], ["cpu_seconds", "seconds"]), f"{row['resident_mib']} MiB"
        yield name, row["format"], *costs, *_means([row], ["accuracy"])


def feeds() -> Lines:
    yield "Learner", "CSV, rows a second", "JSON Lines", "One row alone"
    for row in read("feeds"):
        speeds = _commas(row, "learn_pipe", "learn_pipe_jsonl")
        yield f"`{row['learner']}`", *speeds, f"{row['lone_row_ms']} ms"


def events() -> Lines:
    yield "Work", "Braid", "River"
    ours, peers = (read("flights", learner=name) for name in ("braid", "river"))
    for title, key in (("ROC AUC", "roc_auc"), ("log loss", "log_loss")):
        yield f"Flights: {title}", *(f"{_mean(rows, key):.3f}" for rows in (ours, peers))
    *ours, peer = read("words")
    for row in ours:
        scores = (f"{float(each['roc_auc']):.3f}" for each in (row, peer))
        yield f"Text messages, {row['budget_kib']} KiB: ROC AUC", *scores
    for row in read("many-categories"):
        title = f"2,000 categories, {row['classes']} classes, {row['budget_kib']} KiB: accuracy"
        yield title, *_means([row], ["accuracy"]), ""


def boards() -> Lines:
    yield "Learner", "Flash", "Stack", "A row", "Worst row", "Predicting", "M0: a row", "Predicting"
    for name in ("braid", "arf", "ht", "naive-bayes"):
        m4, m0, _ = read("boards", learner=name, categories=True)
        costs = _commas(m4, "flash_bytes", "stack_bytes", "mean_instructions", "worst_row")
        yield (
            f"`{name}`",
            *costs,
            *_commas(m4, "predicting"),
            *_commas(m0, "mean_instructions", "predicting"),
        )


def max_work() -> Lines:
    yield "`max_work`", "Accuracy", "Instructions a row", "Worst row"
    for row in read("max-work", stream="RBF"):
        costs = _commas(row, "mean_instructions", "worst_row")
        yield row["max_work"] or "none", *_means([row], ["accuracy"]), *costs


def signals() -> Lines:
    yield "Learner", "Activities", "Bearings"
    for kib in (16, 32, 128, ""):
        scores = (_means([row], ["mean"])[0] for row in read("signals", budget_kib=kib))
        yield f"Braid, {kib} KiB" if kib else "Batch random forest, no budget", *scores


def signal_boards() -> Lines:
    yield "Board", "Flash", "Instructions a window", "With Braid: flash", "Instructions"
    for row in read("signal-boards", compact=True):
        own, chain = (
            ("flash_bytes", "mean_instructions"),
            ("chain_flash_bytes", "chain_instructions"),
        )
        yield f"`{row['board']}`", *_commas(row, *own, *chain)


def _error_ratio(rows: Kept, over: Callable[[dict[str, str]], float]) -> str:
    return f"{geometric_mean(float(row['rmse']) / over(row) for row in rows):.2f}"


def _coverages(rows: Kept) -> str:
    shares = [float(row["coverage"]) for row in rows if row["coverage"]]
    return f"{min(shares):.1f} to {max(shares):.1f}%" if shares else ""


def _best_peer(row: dict[str, str]) -> float:
    peers = read("regression", stream=row["stream"], delay=row["delay"], budget_bytes="")
    return min(float(row["last_value_rmse"]), *(float(each["rmse"]) for each in peers))


def regression() -> Lines:
    yield "Regressor", "Error", "Coverage", "Error, late", "Coverage, late", "Rows a second"
    for title, wanted in (
        ("rillet's, 8 KiB", {"budget_bytes": 8192}),
        ("rillet's, 128 KiB", {"budget_bytes": 131_072}),
        ("River's forest", {"learner": "river:ARFRegressor"}),
        ("MOA's forest", {"learner": "capymoa:AdaptiveRandomForestRegressor"}),
        ("MOA's SOKNL", {"learner": "capymoa:SOKNL"}),
    ):
        prompt, late = (read("regression", delay=delay, **wanted) for delay in (0, 100))
        speed = median(int(row["rows_per_cpu_second"]) for row in prompt)
        yield (
            title,
            *(_error_ratio(prompt, _best_peer), _coverages(prompt)),
            *(_error_ratio(late, _best_peer), _coverages(late)),
            f"{float(f'{speed:.2g}'):,.0f}",
        )


def regression_held_out() -> Lines:
    yield "Budget", "Error, shuffled", "Coverage", "Error, in order", "Coverage"
    for budget in (4096, 8192, 32_768, 131_072):
        cells = [format_size(budget)]
        for is_shuffled in (True, False):
            rows = read("regression-held-out", budget_bytes=budget, shuffled=is_shuffled)
            cells += [_error_ratio(rows, lambda row: float(row["forest_rmse"])), _coverages(rows)]
        yield cells


def anomalies() -> Lines:
    yield "Detector", "ROC AUC", "Average precision", "Most false alarms", "Rows a second"
    for title, learner, budget in (
        ("rillet's, 8 KiB", "anomaly-detector", 8192),
        ("rillet's, 128 KiB", "anomaly-detector", 131_072),
        ("River's half-space trees", "river:hst", ""),
    ):
        rows = read("anomalies", learner=learner, budget_bytes=budget)
        most = max(float(row["false_alarm_rate"]) for row in rows)
        speed = median(int(row["rows_per_cpu_second"]) for row in rows)
        yield (
            title,
            *_means(rows, ["roc_auc", "pr_auc"]),
            f"{most:.1f}%",
            f"{round(speed, -3):,.0f}",
        )


def segments() -> Lines:
    yield "Learner", "INSECTS", "CPU seconds", "Electricity", "CPU seconds"
    for name in ("attenmlp", "mlp-warm", "lightgbm", "braid"):
        rows = read("segments", learner=name)
        yield f"`{name}`", *(c for r in rows for c in (*_means([r], ["mean"]), r["cpu_seconds"]))


SUMMARIES: dict[str, Callable[[], Lines]] = {
    each.__name__: each
    for each in (
        *(untuned, remembering, budgets, delays, speed, whole_commands, feeds, events),
        *(boards, max_work, signals, signal_boards, anomalies, segments),
        *(regression, regression_held_out),
    )
}


def with_tables(page: str) -> str:
    """Each table follows a comment that names it."""

    def table(found: re.Match[str]) -> str:
        header, *rows = (f"| {' | '.join(map(str, line))} |\n" for line in SUMMARIES[found[1]]())
        rule = "|---" + "|--:" * (header.count("|") - 2) + "|\n"
        return f"<!-- table: {found[1]} -->\n\n{header}{rule}{''.join(rows)}"

    return re.sub(r"<!-- table: (\w+) -->\n(?:\n(?:\|.*\n)+)?", table, page)


def draw_accuracy_by_bytes(path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    styles = {"MOA": ("#d55e00", "s"), "River": ("#009e73", "^")}
    braids = [_braid(kib) for kib in (2, 4, 8, 32, 128)]
    figure = Figure(figsize=(6.4, 6), layout="constrained")
    panels = figure.subplots(2, sharex=True, sharey=True)
    for axes, (title, column) in zip(panels, WHEN.items(), strict=True):
        scores = [_mean(rows, column) for rows in braids]
        axes.plot([*map(_size, braids)], scores, "o-", color="#0072b2", label="rillet's Braid")
        for key, (library, name) in PEERS.items():
            rows, (colour, marker) = read("untuned", learner=key), styles[library]
            point = _size(rows), _mean(rows, column)
            axes.plot(*point, marker, color=colour, label=library if name == "tree" else None)
            # Clear of each other and of Braid's line.
            side = 0 if library == "MOA" else 1 if point[0] > 2**17 else -1
            offset, align = (7 * side, 0 if side else -11), ("center", "left", "right")[side]
            axes.annotate(
                name, point, offset, textcoords="offset points", ha=align, va="center", color=colour
            )
        axes.set_title(title, loc="left", weight="bold")
        axes.set(xscale="log", ylabel="Balanced accuracy, %")
        axes.margins(0.08, 0.15)
        axes.grid(color="0.9")
        axes.spines[["top", "right"]].set_visible(False)
    sizes = [2**power for power in (10, 13, 17, 20, 23)]
    panels[1].set_xticks(sizes, map(format_size, sizes))
    panels[1].minorticks_off()
    panels[1].set_xlabel("Size of the model")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "accuracy"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def redraw() -> None:
    PAGE.write_text(with_tables(PAGE.read_text("utf-8")), "utf-8")
    draw_accuracy_by_bytes(IMAGES / "accuracy-by-bytes.svg")


def photograph_report() -> None:
    """The report that the tutorial for researchers makes. Needs Chromium."""
    from playwright.sync_api import sync_playwright

    tutorial = (ROOT / "docs" / "tutorial-research.md").read_text("utf-8")
    learner, command, *_ = re.findall(r"^```\w+.*?\n(.*?)^```", tutorial, re.M | re.S)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        Path(folder, "nearest.py").write_text(learner)
        subprocess.run(
            [sys.executable, "-m", *command.replace("\\", "").split()], cwd=folder, check=True
        )
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1180, "height": 1080}, offline=True)
        page.goto(Path(folder, "report.html").as_uri())
        page.screenshot(path=IMAGES / "report.png")
