"""What evaluate and inspect show of a detector."""

import re
from pathlib import Path

import numpy as np
import pytest
from machines import normal_running, readings, says_nothing_of_classes, written

from rillet import AnomalyDetector, evaluate, open_stream
from rillet.evaluation.prequential import Evaluation
from rillet.report.timelines import timeline_figure
from rillet.running.stopping import Stopped

SCORED = ("--task", "anomaly", "--target", "state")


def words_of(page):
    return re.sub(r"<style.*?</style>|<[^>]*>", " ", Path(page).read_text("utf-8"), flags=re.S)


def test_the_table_counts_anomalies_and_says_how_labels_were_read(rillet):
    frame = readings()
    frame.loc[:6, "state"] = None
    budgets = ("--budget", "4KiB", "--budget", "100")

    done = rillet("evaluate", written(frame, "m.csv"), *SCORED, *budgets, "--seed", 1, "--seed", 2)

    assert (done.status, done.err) == (0, "")
    assert "1,500 rows, 2 features, 50 anomalies" in done.out
    assert "Rows with the label ok are taken as normal, and the 50 with another" in done.out
    assert "lack of a label: 7 rows" in done.out
    assert re.search(r"chance +0\.500", done.out)
    assert "no fit" in done.out
    assert says_nothing_of_classes(done.out)


def test_rows_without_a_label_are_normal_where_only_faults_have_one(rillet):
    done = rillet("evaluate", written(readings(normal=""), "m.csv"), *SCORED)

    assert "Rows without a label are taken as normal, and the 50 with one" in done.out
    assert done.err == ""


def test_without_a_target_only_the_alarms_are_shown(rillet):
    done = rillet("evaluate", normal_running("n.csv"), "--task", "anomaly", "--save", "m.rillet")

    assert re.search(r"Budget +Alarms +Peak size", done.out)
    assert "with --target" in done.out
    assert not re.search("AUC|Recall|chance", done.out)
    assert says_nothing_of_classes(done.out + done.err)

    test = written(readings(), "m.csv")
    scored = rillet("evaluate", test, "--model", "m.rillet", "--target", "state")

    assert "50 anomalies, only predicted" in scored.out
    assert "ROC AUC" in scored.out


def test_a_test_that_spells_its_labels_otherwise_is_warned_of(rillet):
    test = written(readings(normal="fine"), "t.csv")

    done = rillet("evaluate", written(readings(), "m.csv"), *SCORED, "--test", test)

    assert "No row of t.csv has the label that is normal in m.csv" in done.err
    assert "No held-out row is normal" in done.out


def test_the_report_and_the_export_plot_the_held_out_rows_too(rillet):
    test = written(readings(normal="<script>$x$"), "=t.csv")
    files = ("--report", "r.html", "--export", "out")

    done = rillet("evaluate", normal_running("n.csv"), *SCORED, "--test", test, *files)

    assert done.status == 0
    words = words_of("r.html")
    assert "on the held-out rows" in words
    assert words.count("True anomalies") == 2  # For two screens, and only the test has any.
    assert "&lt;script&gt;$x$ are taken as normal" in words
    assert Path("out/figures/evaluate-score-1-held-out.pdf").is_file()
    assert "chance,,0.5," in Path("out/tables/evaluate-held-out.csv").read_text("utf-8")
    tables = [path.name + path.read_text("utf-8") for path in Path("out/tables").iterdir()]
    assert says_nothing_of_classes(" ".join([done.out, words, *tables]))


def test_the_plot_has_alarms_above_the_threshold_and_faults_where_they_were():
    stream = open_stream(readings(900), task="anomaly", target="state")
    run = evaluate(AnomalyDetector(budget="4KiB"), stream)

    score, alarms, faults = timeline_figure(run, run, "blue", 7).axes

    def marked(axes, above):
        corners = axes.collections[-1].get_paths()[0].vertices
        return set(corners[corners[:, 1] > above, 0])

    threshold = score.lines[-1].get_ydata()[0]
    ticks = {each.get_text(): each.get_position()[1] for each in score.get_yticklabels()}
    assert threshold == pytest.approx(ticks["0.99"]) == 2 * ticks["0.9"]
    assert marked(alarms, 0) == marked(score, threshold) != set()
    assert marked(faults, 0) == {row for end in (300, 600, 900) for row in range(end - 10, end + 1)}


def test_an_interrupted_run_shows_what_it_has(rillet, monkeypatch):
    take = Evaluation.take

    def take_then_stop(self, step, outcomes):
        take(self, step, outcomes)
        raise Stopped

    monkeypatch.setattr(Evaluation, "take", take_then_stop)

    done = rillet("evaluate", written(readings(), "m.csv"), *SCORED, "--report", "r.html")

    assert done.status == 130
    assert "1 row, 2 features, 0 anomalies (interrupted)" in done.out
    assert says_nothing_of_classes(done.out + done.err + words_of("r.html"))


@pytest.mark.parametrize(("rows", "warming_up"), [(63, True), (64, False)])
def test_inspect_gives_the_threshold_and_the_warm_up(rillet, rows, warming_up):
    model = AnomalyDetector(budget="4KiB", false_alarm_rate=0.002)
    model.learn_many(np.random.default_rng(1).normal(size=(rows, 2)))
    model.save("m.rillet")

    facts, shown = rillet("inspect", "m.rillet", "--json").json, rillet("inspect", "m.rillet").out

    assert (facts["task"], facts["false_alarm_rate"]) == ("anomaly", pytest.approx(0.002))
    assert facts["threshold"] == model.threshold
    assert facts["warming_up"] is warming_up is (model.score_one([9, -9]) == 0)
    assert "above 0.998, for a false-alarm rate of 0.2%" in shown
    assert ("until it has learned 1 more row" in shown) is warming_up
    assert says_nothing_of_classes(shown)
