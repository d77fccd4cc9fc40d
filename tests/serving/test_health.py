"""What a model's file says of how it has done."""

import math
import random
from collections import Counter
from pathlib import Path

import pytest
from feeds import HEADER, answers_in, readings, table, write

LEARN = ("learn", "f.csv", "--model", "m", "--budget", "8KiB")


def flipped(lines):
    return [each.replace("ok", "?").replace("fault", "ok").replace("?", "fault") for each in lines]


def test_the_score_and_baseline_are_those_of_the_printed_answers(rillet):
    lines = readings(3000)
    lines[10], lines[20] = ",0.5,ok", "1,2,3,4,5"
    write("f.csv", HEADER, *lines)
    done = rillet(*LEARN)
    truths = [line.split(",")[-1] for line in lines[-1000:]]
    answers = [each["prediction"] for each in table(done.out)[-1000:]]
    health = rillet("inspect", "m", "--json").json["health"]
    assert health["score"] == pytest.approx(sum(map(str.__eq__, truths, answers)) / 1000)
    assert health["baseline"] == pytest.approx(max(Counter(truths).values()) / 1000)
    assert (health["skipped_rows"], health["rows_with_missing_values"]) == (1, 1)
    assert [each["end"] for each in health["history"]] == [1000, 2000, 3000]
    assert f"accuracy {health['score']:.2%}" in done.err
    assert f"accuracy {health['score']:.2%}" in rillet("inspect", "m").out


def test_a_regressor_is_held_against_the_mean(rillet):
    draw = random.Random(1)
    rows = [(x := draw.random(), 5 * x + draw.gauss(0, 0.1)) for _ in range(2000)]
    write("f.csv", "x,y", *(f"{x},{y}" for x, y in rows))
    answers = [
        float(each["prediction"])
        for each in table(rillet(*LEARN, "--task", "regression").out)[1000:]
    ]
    truths = [y for _, y in rows[1000:]]
    health = rillet("inspect", "m", "--json").json["health"]
    assert health["score"] == pytest.approx(math.dist(answers, truths) / 1000**0.5, rel=1e-4)
    mean = [sum(truths) / 1000] * 1000
    assert health["baseline"] == pytest.approx(math.dist(mean, truths) / 1000**0.5)


@pytest.mark.parametrize("seed", range(3))
def test_a_change_raises_an_alarm_and_a_steady_feed_none(rillet, seed):
    draw = random.Random(seed)
    lines = [flipped([each])[0] if draw.random() < 0.1 else each for each in readings(24_000, seed)]
    write("f.csv", HEADER, *lines[:20_000], *flipped(lines[20_000:]))
    rillet(*LEARN)
    history = rillet("inspect", "m", "--json").json["health"]["history"]
    assert [each["end"] for each in history if each["drift_alarms"]] == [21_000]


def test_the_history_is_bounded_and_loses_no_count(rillet):
    sizes = []
    for count in (60_000, 200_000):
        write("f.csv", HEADER, *readings(count))
        rillet(*LEARN, "--learner", "naive-bayes")
        sizes.append(Path("m").stat().st_size)
    history = rillet("inspect", "m", "--json").json["health"]["history"]
    assert (len(history), sum(each["answered"] for each in history)) == (48, 200_000)
    assert history[-1]["rows"] == 1000
    assert sizes[1] < sizes[0] + 2000


def test_metrics_gain_a_line_at_each_checkpoint_and_spare_other_files(rillet):
    write("f.csv", HEADER, *readings(1000))
    rillet(*LEARN, "--metrics", "log", "--checkpoint-every", 400)
    write("f.csv", HEADER, *readings(1100))
    rillet(*LEARN, "--metrics", "log")
    lines = answers_in(Path("log").read_text())
    assert [each["rows_learned"] for each in lines][-4:] == [400, 800, 1000, 1100]
    assert lines[-1]["score"] > lines[-1]["baseline"]

    for name in ("f.csv", "m"):
        before = Path(name).read_bytes()
        assert rillet(*LEARN, "--metrics", name).status == 2
        assert Path(name).read_bytes() == before


def test_the_report_has_a_chart_and_keeps_names_as_text(rillet):
    write("f.csv", "<script>a</script>,b,y", *readings(2500))
    rillet(*LEARN)
    assert rillet("inspect", "m", "--report", "m.html").status == 0
    page = Path("m.html").read_text()
    assert "<svg" in page
    assert "&lt;script&gt;a" in page
    assert "<script>a" not in page
