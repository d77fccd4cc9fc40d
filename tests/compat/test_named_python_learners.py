import sys

import pytest

from rillet.catalogue import learner_spec

MINE = """
from {package}.rule import THRESHOLD

class Humid:
    def __init__(self, shift=0.0, seed=None):
        self.limit, self.seen = THRESHOLD + shift, []
        print("This must not spoil the JSON.")

    def predict_one(self, x):
        return "rain" if x["humidity"] > self.limit else "dry"

    def learn_one(self, x, y):
        self.seen.append(x["wind"])
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A researcher's package in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (folder := tmp_path / "lab").mkdir()
    files = {"__init__": "", "mine": MINE.format(package="lab"), "rule": "THRESHOLD = 0.6\n"}
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    yield folder
    for name in ("lab", "lab.mine", "lab.rule"):
        sys.modules.pop(name, None)


def test_it_runs_beside_ours_with_its_options_and_is_frozen_at_its_budget(rillet, package, rain):
    name = "python:lab.mine:Humid"
    learners = ("--learner", name, "--learner", "ht", "--budget", "4KiB", "--budget", "none")
    frozen, free, *_ = rillet("evaluate", rain, *learners, "--json").json["runs"]
    assert (free["learner"], free["accuracy"], free["size_method"]) == (name, 1, "pickled")
    assert free["final_bytes"] == pytest.approx(2000 * 9, rel=0.02)
    assert not frozen["compliant"]
    assert frozen["exhausted_at_row"] == pytest.approx(4096 / 9, rel=0.05)
    (shifted,) = rillet("evaluate", rain, "--learner", name, "--set", "shift=0.2", "--json").json[
        "runs"
    ]
    assert shifted["options"] == {"shift": 0.2}
    assert shifted["accuracy"] == pytest.approx(0.8, abs=0.03)


def test_its_version_follows_the_source_that_it_imports_and_no_other(package):
    kind = learner_spec("python:lab.mine:Humid")
    before = kind.version()
    (package / "notes.py").write_text("PLAN = 1\n")
    assert kind.version() == before
    for imported in ("rule.py", "__init__.py"):
        before = kind.version()
        (package / imported).write_text("THRESHOLD = 0.7\n")
        assert kind.version() != before


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("python:lab.mine", "does not name a class"),
        ("python:lab/mine.py:Humid", "does not name a class"),
        ("python:lab.yours:Humid", "No module named 'lab.yours'"),
        ("python:lab.mine:THRESHOLD", "is not a learner"),
        ("sklearn:tree", "river:NAME"),
    ],
)
def test_a_wrong_name_is_explained(rillet, package, rain, name, words):
    done = rillet("evaluate", rain, "--learner", name)
    assert done.status == 2
    assert words in done.err


@pytest.mark.parametrize("fault", ['x["absent"]', 'open("absent")'])
def test_an_error_inside_it_shows_only_its_own_calls(rillet, package, rain, fault):
    source = MINE.format(package="lab").replace('x["wind"]', fault)
    (package / "mine.py").write_text(source)

    done = rillet("evaluate", rain, "--learner", "python:lab.mine:Humid")

    (place,) = (line for line in done.err.splitlines() if line.startswith("  File"))
    assert (done.status, done.out, fault in done.err) == (1, "", True)
    assert place.endswith('mine.py", line 13, in learn_one')
