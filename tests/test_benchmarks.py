"""The command that measures the manual's figures, and the tables that it keeps."""

import csv
import io
import shutil
import sys

import pytest

import rillet
from benchmarks import __main__ as command
from benchmarks import figures, tables


@pytest.fixture
def measure(tmp_path, monkeypatch, capsys):
    """Runs the command on a copy of the kept tables, with only a made-up Weather to read."""
    monkeypatch.setattr(tables, "RESULTS", shutil.copytree(tables.RESULTS, tmp_path / "results"))
    monkeypatch.setattr(command, "redraw", lambda: None)
    monkeypatch.setattr(command, "commit", lambda: "abcdef0")
    monkeypatch.setenv("RILLET_DATA", str(tmp_path))
    rows = (f"{f'{n % 7},{n % 5},' * 4}{int(n % 7 > 3)}\n" for n in range(600))
    (tmp_path / "weather.csv").write_text("a,b,c,d,e,f,g,h,rain\n" + "".join(rows))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["benchmarks", *arguments])
        command.main()
        printed = capsys.readouterr()
        return list(csv.DictReader(io.StringIO(printed.out))), printed.err

    return run


def test_the_page_shows_the_kept_tables():
    page = figures.PAGE.read_text("utf-8")
    assert figures.with_tables(page) == page, "run python -m benchmarks"
    assert page.count("<!-- table:") == len(figures.SUMMARIES)


def test_each_kept_table_has_a_benchmark_and_a_method():
    notes = (tables.RESULTS.parent / "README.md").read_text("utf-8")
    assert {path.stem for path in tables.RESULTS.iterdir()} <= set(tables.TABLES)
    assert [name for name in tables.TABLES if f"`{name}`" not in notes] == []


def test_a_table_that_lacks_streams_is_printed_and_not_kept(measure):
    kept = tables.read("parity")

    [row], told = measure("parity", "--learner", "ht")

    result = rillet.evaluate(rillet.HoeffdingTree(budget=None), "weather")
    assert (row["stream"], row["accuracy"]) == ("Weather", f"{100 * result.accuracy:.2f}")
    assert "not kept" in told
    assert "covertype" in told
    assert tables.read("parity") == kept


def test_one_learner_s_rows_are_replaced_and_the_others_stay(measure):
    before = tables.read("tenfold")

    measure("tenfold", "--learner", "ht", "--max-rows", "100")
    assert tables.read("tenfold") == before

    [row], _ = measure("tenfold", "--learner", "ht")
    expected = [row | {"commit": "abcdef0"} if old["learner"] == "ht" else old for old in before]
    assert tables.read("tenfold") == expected


def test_a_table_without_its_data_says_where_to_get_it(measure):
    with pytest.raises(SystemExit, match=r"lacks .*electricity.*benchmarks/README\.md"):
        measure("max-work")
