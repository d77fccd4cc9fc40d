import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rillet import OptionError, StreamError, open_stream

pytestmark = pytest.mark.usefixtures("rillet")

TARGETS = [1234.5, -0.25, 1e9 + 0.25, 7.0]
ARFF = "@relation r\n@attribute a numeric\n@attribute y numeric\n@data\n"


def targets(source, **options):
    return [y for _, y in open_stream(source, task="regression", **options)]


def written(content):
    Path("rows.txt").write_text(content)
    return "rows.txt"


@pytest.mark.parametrize(
    "content",
    [
        "a,y\n1,1234.5\n2,-.25\n3,1000000000.25\n4,7\n",
        "a;y\n1;1.234,5\n2;-0,25\n3;1.000.000.000,25\n4;7\n",
        'a,y\n1,"1,234.5"\n2,-0.25\n3,"1,000,000,000.25"\n4,7\n',
        ARFF + "1,1234.5\n2,-0.25\n9,?\n3,1000000000.25\n4,7\n",
        "".join(json.dumps({"a": 1, "y": y}) + "\n" for y in [*TARGETS, None]),
    ],
)
def test_a_target_is_read_in_any_notation(content):
    assert targets(written(content)) == TARGETS


def test_tables_and_iterables_give_the_same_targets():
    frame = pd.DataFrame({"a": range(5), "y": [None, *TARGETS]})
    frame.to_parquet("rows.parquet")
    frame.to_excel("rows.xlsx", index=False)
    pairs = [({"a": 1}, y) for y in ["NA", np.inf, *TARGETS, 5]]
    assert targets(frame) == targets("rows.parquet") == targets("rows.xlsx") == TARGETS
    assert targets(iter(pairs), max_rows=4) == TARGETS


def test_the_notation_of_a_target_that_starts_late_is_settled_by_its_values():
    assert targets(written("a|y\n" + "1|\n" * 1500 + "1|1,500\n1|2,25\n")) == [1.5, 2.25]


def test_missing_and_absurd_targets_leave_rows_unlabelled_and_counts_stay_numbers():
    cells = ["3", "", "NA", "?", "null", "inf", "-1.3e33", "1.2e33", "0"]
    stream = open_stream(written("a,y\n" + "".join(f"1,{c}\n" for c in cells)), task="regression")
    assert [repr(y) for _, y in stream] == ["3.0", "1.2e+33", "0.0"]
    assert stream.unlabelled_rows == 6


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["1", "2", "12 kg"], {}, r"line 4, column 'y': the target '12 kg' is not a number"),
        (["cat", "dog", "cat"], {}, r"holds text \(cat, dog\).*--task classification"),
        (["yes", "no", "no"], {}, "--task classification"),
        (['"1,234"', '"5,678"'], {}, "line 2.*could have thousands separators or decimal commas"),
        (["1e40", "inf"], {}, r"no label in 2 rows.*2\*\*110"),
        (["1", "2"], {"nominal": ["y"]}, "--nominal says that column 'y' holds classes"),
    ],
)
def test_what_is_no_number_is_refused(cells, options, message):
    with pytest.raises(StreamError, match=message):
        targets(written("a,y\n" + "".join(f"1,{cell}\n" for cell in cells)), **options)


def test_a_stream_of_classes_is_read_again_if_it_can_be():
    pairs = [({"a": 1}, 2), ({"a": 1}, 3)]
    assert targets(open_stream(pairs)) == [2.0, 3.0]
    with pytest.raises(OptionError, match="task='regression'"):
        targets(open_stream(iter(pairs)))


@pytest.mark.parametrize("hop", [1, 5, 16])
def test_a_window_has_the_latest_target_among_its_samples(hop):
    random = np.random.default_rng(0)
    y = np.where(random.random(2500) < 0.06, random.normal(size=2500), np.nan)
    # An iterable comes in several batches.
    samples = [({"a": a}, each) for a, each in zip(random.normal(size=2500), y, strict=True)]
    windows = [y[start : start + 16] for start in range(0, 2500 - 15, hop)]
    expected = [known[-1] for each in windows if len(known := each[~np.isnan(each)])]
    assert len(expected) < len(windows)
    assert targets(samples, window=16, hop=hop) == expected


def test_names_of_files_and_folders_may_be_the_targets():
    signal = "a;b\n" + "".join(f"{n % 3},5;{n % 5}\n" for n in range(16))
    for name in ("1.500/-10.csv", "2.25/-5.csv", "3/7.5.csv"):
        (path := Path("takes", name)).parent.mkdir(parents=True)
        path.write_text(signal)
    assert targets("takes", window=16, label_from="folder") == [1.5, 2.25, 3]
    for name in ("4.125.02.csv", "5e-1kg.csv"):
        Path("takes/3", name).write_text(signal)
    assert targets("takes", window=16, label_from="file") == [-10, -5, 4.125, 0.5, 7.5]
    Path("takes/3/12.5-1.csv").write_text(signal)
    with pytest.raises(StreamError, match=r"'12\.5-1' is not a number"):
        targets("takes", window=16, label_from="file")
