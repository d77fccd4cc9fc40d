import re

import numpy as np
from evaluation.toys import Frequencies, Numbered, Scripted

from rillet import evaluate
from rillet.evaluation.result import Comparison
from rillet.limits import MAX_CLASSES
from rillet.report.page import render_page
from rillet.report.terminal import print_comparison

TRUTH = [0] * 16 + [1] * 4
PREDICTIONS = [-1] + [0] * 13 + [1] * 5 + [0]


def compared(truth, predictions):
    result = evaluate(Scripted(predictions), Numbered(truth))
    return Comparison(True, result.stream, (result,))


def table(page, name):
    body = re.search(f'<table class="{name}">.*?</table>', page, re.DOTALL)[0]
    return [re.findall(r"<t[hd]\b[^>]*>(.*?)</t", row) for row in body.split("<tr>")[1:]]


def test_the_page_has_each_class_and_the_matrix():
    page = render_page(compared(TRUTH, PREDICTIONS))

    assert table(page, "per-class")[1:] == [
        ["0", "16", "92.86%", "81.25%", "0.867"],
        ["1", "4", "60.00%", "75.00%", "0.667"],
    ]
    assert [row[1:] for row in table(page, "confusion")] == [
        ["0", "1", "(none)"],
        ["13", "2", "1"],
        ["1", "3", "0"],
    ]
    assert "Macro F1 is 0.767. With 1 as the positive class" in page
    assert "binning may have moved it" in page


def test_the_most_classes_make_small_tables_that_count_every_row():
    truth = np.r_[np.arange(MAX_CLASSES), np.arange(100) % 5]
    page = render_page(compared(truth, truth // 2))
    classes, matrix = table(page, "per-class")[1:], table(page, "confusion")[1:]

    def total(cells):
        return sum(int(cell.replace(",", "")) for cell in cells)

    assert (len(classes), len(matrix), len(matrix[0])) == (21, 13, 14)
    assert total(row[1] for row in classes) == len(truth)
    assert total(cell for row in matrix for cell in row[1:]) == len(truth)


def test_the_terminal_shows_a_class_only_if_it_is_rare(capsys):
    print_comparison(compared(TRUTH, PREDICTIONS))
    title, _, _, row = capsys.readouterr().out.split("\n\n")[2].splitlines()
    print_comparison(compared([0, 0, 1], [0, 0, 1]))

    assert "The rarest class is 1, with 4 rows (20.00%)" in title
    assert row.split()[2:5] == ["60.00%", "75.00%", "0.767"]
    assert "rarest" not in capsys.readouterr().out


def test_long_labels_that_differ_at_the_end_are_told_apart():
    labels = ["bearing_fault_outer_race_depth_007", "bearing_fault_outer_race_depth_014"]
    result = evaluate(Frequencies(), [({"x": 0.0}, label) for label in labels])
    page = render_page(Comparison(True, result.stream, (result,)))

    for name in ("per-class", "confusion"):
        shown = [row[0] for row in table(page, name)[1:]]
        assert shown == ["bearing_faul...ce_depth_007", "bearing_faul...ce_depth_014"]


def test_a_matrix_lists_its_classes_by_name_however_common_they_are():
    truth = [10] * 5 + [2] * 3 + [7] * 9
    counts = [
        row[1:4] for row in table(render_page(compared(truth, [*truth[:-1], 2])), "confusion")
    ]

    assert counts[-4:] == [["2", "7", "10"], ["3", "0", "0"], ["1", "8", "0"], ["0", "0", "5"]]
