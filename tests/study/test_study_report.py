"""Reports on made-up results, whose findings are known."""

import csv
import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from studies import run_rillet

from rillet.streams import Drift

pytestmark = pytest.mark.slow

ROWS = 1000
STREAMS = [
    "<script>alert(1)</script>",
    "=1+1",
    "$x$ [bold] 50%",
    "run 0.12345 6",
    *map(str, range(6)),
]
LEARNERS = ["grows", "flat", "large"]
BUDGETS = [1024, 4096]


def unbounded(learner, stream, option, seed):
    rows = np.arange(10, ROWS + 1, 10)
    size = {"grows": 2 * rows, "flat": np.where(rows > 500, 300, 600), "large": rows * 0 + 3000}
    latency = np.where(rows > 500, 300.0, 100.0) if learner == "grows" else np.full(100, 100.0)
    used = size[learner] * option
    accuracy = {"grows": 0.8, "flat": 0.6, "large": 0.7}[learner] + option / 100 + seed / 1000
    return {
        "status": "finished",
        "compliant": True,
        "accuracy": accuracy + stream / 1000,
        "log_loss": accuracy,
        "retained_accuracy": None if learner == "large" else 1 - accuracy,
        "majority_accuracy": 0.5,
        "no_change_accuracy": stream / 10,
        "processor": "Abacus <9>",
        "initial_bytes": used[0],
        "peak_bytes": used.max(),
        "final_bytes": used[-1],
        "size_method": "reported",
        "joules": latency.mean(),
        "energy_kind": "estimated",
        "predict_ns": 40.0,
        "update_ns": latency.mean() - 40,
        "wall_seconds": 1.0,
        "trace_rows": rows,
        "trace_used_bytes": used,
        "trace_peak_bytes": used,
        "trace_latency_ns": latency,
        "trace_predict_ns": np.full(100, 40.0),
        "trace_update_ns": latency - 40,
    }


def make_study(folder, most_runs=None):
    from rillet.study.definition import Limits
    from rillet.study.plan import Configuration, PlannedLearner, PlannedStream, StudyPlan
    from rillet.study.queue import RunQueue
    from rillet.study.store import Store

    streams = [
        PlannedStream(name, str(n), None, ROWS, 3, n == 1, [Drift(500, 1)] * (n == 0))
        for n, name in enumerate(STREAMS)
    ]
    options = [Configuration(json.dumps({"scale": n}), True) for n in (1, 2)]
    learners = [
        PlannedLearner(name, "1", True, [*BUDGETS, None], ["freeze", "adapt"], options)
        for name in LEARNERS
    ]
    plan, store = StudyPlan("made <up>", streams, learners, [1, 3], 0, None), Store(folder)
    with store.held():
        store.save_plan(plan)
        queue = RunQueue(plan, store, Limits(), retry=False)
        while queue.ready and [*queue.origins.values()].count("ran") != most_runs:
            run = queue.ready.popleft()
            scale = json.loads(run.configuration.options)["scale"]
            measures = unbounded(run.learner.name, int(run.stream.data_hash), scale, run.seed)
            if run.budget:
                measures |= {"accuracy": 0.75, "compliant": run.on_full == "adapt"}
            queue.settle(run, measures)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    make_study(folder := tmp_path_factory.mktemp("reported"))
    run_rillet("study", "report", folder)
    return folder


def table(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8") as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}


def numbers(row, columns=LEARNERS):
    return [float(row[column]) for column in columns]


def test_the_tables_hold_the_known_findings(folder):
    accuracy, mean = table(folder, "rq1-accuracy"), 0.002 + 0.0045
    assert numbers(accuracy["1 KiB"]) == pytest.approx([0, 0.61 + mean, 0])
    assert numbers(accuracy["4 KiB"]) == pytest.approx([0.82 + mean, 0.62 + mean, 0.71 + mean])
    assert numbers(table(folder, "rq1-ranks")["1 KiB"]) == [2.5, 1, 2.5]
    assert table(folder, "rq1-groups")["1 KiB"]["Not told apart"] == "grows, large"
    enforced = table(folder, "enforced-accuracy")
    assert numbers(enforced["1 KiB"]) == pytest.approx([0.75, 0.61 + mean, 0])

    growth = table(folder, "rq2-growth")
    assert [float(growth[name]["Growth"]) for name in LEARNERS] == [10, 0.5, 1]
    slowdown = table(folder, "rq3-slowdown")["grows"]
    columns = ["Slowdown", "Slowdown of prediction", "Slowdown of update"]
    assert numbers(slowdown, columns) == pytest.approx([3, 1, 260 / 60])
    reached = table(folder, "rq4-exhaustion")
    assert [numbers(reached[name], ["1 KiB", "4 KiB"]) for name in LEARNERS] == [
        *([0.26, 1], [0, 1], [0, 0])
    ]
    columns = ["Size, after over before", "Latency, after over before"]
    assert numbers(table(folder, "rq5-drifts")["flat"], columns) == [0.5, 1]


def test_frozen_models_are_scored_beside_the_baselines_with_the_spread_of_the_seeds(folder):
    scored = table(folder, "rq1-scored")["1 KiB"]
    assert (float(scored["grows"]), scored["large"]) == (0.75, "")
    assert numbers(scored, ["majority", "no-change"]) == pytest.approx([0.5, 0.45])
    assert float(scored["flat (SD)"]) == pytest.approx(np.std([0.001, 0.003], ddof=1))
    assert numbers(table(folder, "rq1-compliance")["1 KiB"]) == [0, 10, 0]
    assert "Abacus <9>" in table(folder, "coverage-machines")


def test_any_stored_score_ranks_and_chooses(folder):
    from rillet.study.findings import Findings

    def ranks(score):
        standings = Findings(folder, score).standings("freeze")
        return [dict(zip(e.learners, e.ranking.mean_ranks, strict=True)) for e in standings]

    small, _, unbounded = ranks("Log loss")
    assert small == {"grows": 2.5, "flat": 1, "large": 2.5}
    assert unbounded == {"grows": 3, "flat": 1, "large": 2}
    assert ranks("retained_accuracy")[-1] == {"grows": 2, "flat": 1}
    best = Findings(folder, "log_loss").bests[None, None]["flat"]["0"]
    assert json.loads(best.options) == {"scale": 1}


@pytest.mark.parametrize(("score", "words"), [("roc_auc", "no run"), ("speed", "not a score")])
def test_a_score_that_cannot_rank_is_refused_with_those_that_can(rillet, folder, score, words):
    done = rillet("study", "report", folder, "--metric", score)
    assert (done.status, words in done.err, "retained_accuracy" in done.err) == (2, True, True)


def test_every_figure_and_table_comes_in_both_forms_and_names_stay_text(folder):
    figures = {path.stem for path in (folder / "figures").iterdir()}
    assert {name.partition("-")[0] for name in figures} == {
        *("coverage", "rq1", "rq2", "rq3", "rq4", "rq5", "enforced", "energy", "appendix")
    }
    for name in figures:
        assert (folder / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    words = "".join(ElementTree.parse(folder / "figures/appendix-sizes.svg").getroot().itertext())
    assert STREAMS[0] in words
    assert STREAMS[2] in words
    assert STREAMS[3] in words
    assert "'=1+1 (first 1,000 rows)" in table(folder, "appendix-accuracy")
    assert r"\$x\$ {[}bold] 50\%" in (folder / "tables/appendix-accuracy.tex").read_text("utf-8")


@pytest.mark.parametrize("most_runs", [0, 30])
def test_a_partial_study_is_reported_as_one(rillet, tmp_path, most_runs):
    make_study(tmp_path / "out", most_runs)
    (tmp_path / "paper").mkdir()
    (tmp_path / "out/figures").symlink_to(tmp_path / "paper")
    (stale := tmp_path / "out/figures/rq9-gone.pdf").touch()
    (tmp_path / "out/report.html").write_text('<a href="figures/rq9-gone.pdf">PDF</a>')
    (mine := tmp_path / "out/figures/energy-by-hand.pdf").write_text("mine")
    assert rillet("study", "report", "out").status == 0
    assert (mine.read_text(), stale.exists()) == ("mine", False)
    assert "The study is partial" in (tmp_path / "out/report.html").read_text("utf-8")
    if most_runs:
        assert table(tmp_path / "out", "rq1-ranks")["unbounded"]["Streams"] == "1"


def test_a_folder_without_a_study_is_refused(rillet):
    assert "holds no study" in rillet("study", "report", ".").err


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_shows_the_report_without_a_script_or_a_request(folder):
    from playwright.sync_api import sync_playwright

    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    requests, trouble = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        page = browser.new_page(viewport={"width": 1100, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        for event in ("dialog", "pageerror", "console"):
            page.on(event, lambda happening: trouble.append(happening))
        page.goto(address := (folder / "report.html").as_uri())
        assert (requests, trouble) == ([address], [])
        assert page.inner_text("h1") == "made <up>"
        assert STREAMS[0] in page.inner_text("#coverage-streams")
        boxes = [chart.bounding_box() for chart in page.locator("figure svg").all()]
        assert len(boxes) == len(list(folder.glob("figures/*.svg")))
        assert all(box["width"] > 600 and box["height"] > 80 for box in boxes)
        assert page.evaluate("document.documentElement.scrollWidth") <= 1100
        page.get_by_text("Best accuracy").click()
        assert page.is_visible("#appendix-accuracy")
        for link in page.locator("a:not([href^='#'])").all():
            assert (folder / link.get_attribute("href")).is_file()
