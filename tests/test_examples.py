import re
import runpy
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


@pytest.fixture
def printed_by(capsys):
    def run(name):
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return [line.split(": ") for line in capsys.readouterr().out.splitlines()]

    return run


def numbers(text):
    return [float(each) for each in re.findall(r"[0-9.]+", text)]


def test_the_river_pipeline_learns_a_category_that_comes_late(printed_by):
    pytest.importorskip("river")
    lines = dict(printed_by("river_pipeline.py"))
    assert float(lines["accuracy"]) > 0.9
    assert int(lines["peak bytes"]) <= 32 * 1024
    assert (lines["18 km by van"], lines["18 km by drone"]) == ("late", "on time")


def test_only_the_learner_that_forgets_keeps_its_budget(printed_by):
    lines = dict(printed_by("own_learner.py"))
    assert lines["Nearest"].endswith("compliant False")
    assert lines["NearestRecent"].endswith("compliant True")
    accuracy, peak = numbers(lines["NearestRecent"])
    assert accuracy > numbers(lines["Nearest"])[0] + 0.2
    assert peak <= 16 * 1024


def test_a_model_follows_its_budget_down_and_up(printed_by):
    large, small, refused, regrown = (numbers(text) for _, text in printed_by("changing_budget.py"))
    assert small[1] <= 4096 < large[1] <= 256 * 1024
    assert 200 < refused[0] <= 4096
    assert 4096 < regrown[1] <= 256 * 1024
    assert regrown[0] > small[0] > 0.5


def test_the_sensor_feed_learns_each_labelled_reading_once(printed_by):
    lines = dict(printed_by("sensor_feed.py"))
    assert numbers(lines["SIGTERM"]) == [0, 1234, 1234]
    assert numbers(lines["kill -9"]) == [1234, 2345, 2000]
    assert numbers(lines["end of input"]) == [2000, 3000, 3000]
    assert (lines["learned"], lines["hot and busy"]) == ("2700", "fault")
