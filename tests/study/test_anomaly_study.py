"""A study of detectors."""

import csv
import json
import re

import pytest
from machines import readings, says_nothing_of_classes, written
from studies import results, run_here, write_study

from rillet import AnomalyDetector, evaluate, open_stream

STUDY = """
task = "anomaly"
streams = [{ source = "m.csv", target = "state" }, { source = "calm.csv", target = "state" }]
learners = ["anomaly-detector", { name = "river:hst", options = { n_trees = 2, height = 3 } }]
budgets = ["16KiB"]
policies = "freeze"
sweep_rows = 400
"""


@pytest.fixture
def study(tmp_path):
    frame = readings(600)
    frame.loc[:9, "state"] = None
    written(frame, tmp_path / "m.csv")
    written(readings(280), tmp_path / "calm.csv")
    return write_study(STUDY, tmp_path)


def test_it_runs_resumes_and_is_reported_by_roc_auc(rillet, study, tmp_path, monkeypatch):
    pytest.importorskip("river")
    from matplotlib.figure import Figure

    # Drawing takes seconds, and is the same for every task.
    monkeypatch.setattr("rillet.report.exports.svg_document", lambda figure: "<svg></svg>")
    monkeypatch.setattr(Figure, "savefig", lambda *arguments, **options: None)

    first, again = run_here(study, out := tmp_path / "out"), run_here(study, out)
    done = rillet("study", "report", out)

    assert (done.status, first.statuses) == (0, {"finished": first.total})
    assert [*again.origins.values()] == ["kept"] * first.total
    assert json.loads((out / "study.json").read_bytes())["format_version"] == 3
    stream = open_stream("m.csv", task="anomaly", target="state")
    alone = evaluate(AnomalyDetector(budget="16KiB"), stream)
    (run,) = results(out).query("learner == 'anomaly-detector' and rows == 600").itertuples()
    assert (run.roc_auc, run.recall, run.alarms) == (alone.roc_auc, alone.recall, alone.alarms)
    assert run.chance_pr_auc == 20 / 590
    with (out / "tables" / "rq1-roc-auc.csv").open(encoding="utf-8") as file:
        (means,) = csv.DictReader(file)
    # The stream that has no anomaly is left out.
    assert (means["Streams"], means["chance"]) == ("1", "0.5")
    assert float(means["anomaly-detector"]) == alone.roc_auc
    page = re.sub("<style.*</style>", "", (out / "report.html").read_text("utf-8"), flags=re.S)
    assert says_nothing_of_classes(" ".join([page, *results(out).columns]))
    assert "Use one of: roc_auc" in rillet("study", "report", out, "--metric", "accuracy").err

    write_study('streams = "sea"\nlearners = "ht"')
    assert "whose task is anomaly" in rillet("study", "run", study, "--out", out).err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"anomaly"', '"anomalies"', "task: "),
        ('"anomaly-detector"', '"ht"', 'cannot find anomalies. Give task = "classification"'),
        ('"m.csv", target = "state"', '"m.csv"', "streams[0]: a study ranks its learners by"),
        ("sweep_rows", "delay", "none can be late"),
    ],
)
def test_a_file_that_does_not_suit_the_task_is_refused(rillet, study, old, new, message):
    pytest.importorskip("river")
    write_study(STUDY.replace(old, new))

    done = rillet("study", "run", study, "--dry-run")

    assert done.status == 2
    assert message in done.err
