"""Labels, columns and files whose names mean something to HTML, Rich, TeX or a spreadsheet."""

import csv
import json
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

NAMES = ["<script>", "=1+1", "$x$", "[bold]"]
FILE = "=1+1 <script> $x$ [bold].csv"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def write_stream(target, labels=NAMES):
    """The last label is rare, and the last column is the target."""
    random = np.random.default_rng(1)
    shares = np.array([*[10] * (len(labels) - 1), 1])
    with Path(FILE).open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow([*(name for name in NAMES if name != target), target])
        for code in random.choice(len(labels), 600, p=shares / shares.sum()):
            rows.writerow([code + random.random(), random.choice(NAMES), 0, labels[code]])


def assert_all_text(done, *expected):
    page = Page("r.html")
    assert done.status == 0
    assert "script" not in page.tags
    for words in (FILE, *expected):
        assert words in done.out
        assert words in page.text


@pytest.mark.parametrize("name", NAMES)
def test_evaluate(rillet, name):
    write_stream(name, ["\x1b[2J", name])
    done = rillet("evaluate", FILE, "--learner", "ht", "--report", "r.html")

    assert_all_text(done, f"label: {name}")
    assert f"The rarest class is {name}," in done.out
    assert f"With {name} as the positive class" in Page("r.html").text
    assert "\x1b" not in done.out + Page("r.html").text


@pytest.mark.parametrize("name", ["<script>", "[bold]"])
def test_recommend(rillet, name):
    write_stream(name, ["$x$", name])
    options = "--budget", "2K", "--learner", "naive-bayes", "--metric", "pr_auc"
    done = rillet("recommend", FILE, *options, "--report", "r.html")

    assert_all_text(done, f"label: {name}", f"The positive class is {name}.")


def test_segments(rillet):
    write_stream("<script>")
    assert_all_text(
        rillet("segments", FILE, "--learner", "ht", "--report", "r.html"), "label: <script>"
    )


def test_inspect(rillet):
    write_stream("=1+1")
    rillet("evaluate", FILE, "--learner", "ht", "--set", "grace_period=20", "--save", "[bold].m")
    shown = rillet("inspect", "[bold].m").out
    features, classes, rules = shown.split("\n\n")[-3:]

    assert all(name in features and name in classes for name in NAMES)
    assert all(name in rules for name in NAMES[:3])


def test_an_error(rillet):
    write_stream("=1+1")
    refused = rillet("evaluate", FILE, "--target", "[/bold]").err

    assert all(name in refused for name in ("[/bold]", *NAMES))


@pytest.mark.slow
def test_a_study(rillet):
    pytest.importorskip("distributed")
    write_stream("=1+1")
    Path("[bold].toml").write_text(
        f'streams = [{json.dumps(FILE)}]\nlearners = ["ht"]\nbudgets = ["none"]\n'
    )
    ran = rillet("study", "run", "[bold].toml", "--out", "[bold]", "--jobs", 1)
    assert (ran.status, rillet("study", "report", "[bold]").status) == (0, 0)
    name, folder = FILE.removesuffix(".csv"), Path("[bold]")
    page, plot = Page(folder / "report.html"), folder / "figures/appendix-sizes.svg"
    tables = [path.read_text("utf-8").splitlines() for path in folder.glob("tables/*.csv")]
    cells = [cell for table in tables for row in csv.reader(table) for cell in row]

    assert "rillet study report '[bold]'" in ran.out
    assert "script" not in page.tags
    assert name in page.text
    assert name in "".join(ElementTree.parse(plot).getroot().itertext())
    assert {cell[:5] for cell in cells if name in cell} == {"'=1+1"}
