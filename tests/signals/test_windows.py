"""--window on a file or a pipe of samples."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import labelled_lines, lines_of, signal

from rillet import FrontEnd, RilletWarning, StreamError, load, open_stream
from rillet.recommendation.stretches import turns_of
from rillet.serving import checkpoints
from rillet.streams.stream import reader_of

LINES = labelled_lines()
WINDOW = "--window", 64, "--hop", 24
# Of the 720 samples in five runs.
WINDOWS, LABELLED = 28, 18


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.csv").write_text("".join(LINES))
    return tmp_path / "a.csv"


@pytest.fixture
def whole(rillet, file):
    """The answers and the bytes of one run over the file."""
    done = rillet("learn", file, "--model", "whole", *WINDOW)
    return done.out.splitlines()[1:], load("whole").state_bytes()


@pytest.mark.filterwarnings("ignore::rillet.RilletWarning")
@given(
    st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.integers(0, 2), st.integers(1, 60))),
    st.integers(1, 16),
)
def test_a_window_lies_in_one_recording_and_has_one_label(runs, hop):
    rows = [(label, take) for label, take, count in [("a", 9, 16), *runs] for _ in range(count)]
    frame = pd.DataFrame(rows, columns=["y", "take"]).assign(x=np.sin(np.arange(len(rows)) * 2.0))
    expected = []
    for _, part in frame.groupby((frame["take"].diff() != 0).cumsum()):
        for start, row in zip(
            range(0, len(part), hop), FrontEnd(["x"], 16, hop).transform(part), strict=False
        ):
            labels = part.y[start : start + 16]
            if labels.notna().all() and labels.nunique() == 1:
                expected.append((row.tolist(), labels.iloc[0]))

    for source in (frame, iter(frame.to_dict("records"))):
        stream = open_stream(source, target="y", recording="take", window=16, hop=hop)
        assert [(list(x.values()), y) for x, y in stream] == expected


def test_every_window_is_answered_and_only_the_pure_ones_are_learned(rillet, file, whole):
    assert len(whole[0]) == WINDOWS
    assert load("whole").rows_learned == LABELLED
    scored = rillet("evaluate", file, *WINDOW, "--json", "--save", "scored").json
    assert (scored["runs"][0]["rows"], scored["stream"]["unlabelled_rows"]) == (LABELLED, 10)
    assert load("scored").state_bytes() == whole[1]
    assert len(rillet("predict", file, "--model", "whole").out.splitlines()) == 1 + WINDOWS
    assert rillet("evaluate", file, *WINDOW, "--max-rows", 5, "--json").json["stream"]["rows"] == 5


@pytest.mark.parametrize("cut", [100, 333, 360])
def test_a_file_that_has_grown_goes_on_in_mid_window(rillet, file, whole, cut):
    answers = []
    for lines in (LINES[: cut + 1], LINES, LINES):
        file.write_text("".join(lines))
        answers += rillet("learn", file, "--model", "m", *WINDOW).out.splitlines()[1:]
    assert (answers, load("m").state_bytes()) == whole


def test_a_run_that_was_stopped_goes_on(rillet, file, whole):
    first = rillet("learn", file, "--model", "m", *WINDOW, "--max-rows", 7).out.splitlines()[1:]
    assert len(first) == 7
    rest = rillet("learn", file, "--model", "m").out.splitlines()[1:]
    assert (first + rest, load("m").state_bytes()) == whole


@pytest.mark.parametrize("stop", [(), ("--max-rows", 6)])
def test_a_pipe_goes_on_from_rows_read_and_answers_at_once(piped, whole, stop):
    first, printed = piped(LINES[:301], "--model", "m", *WINDOW, *stop)
    assert printed[1 + 64 + 24] == 1 + 2
    rest, _ = piped([LINES[0], "".join(LINES[1 + load("m").rows_read :])], "--model", "m")
    answers = first.out.splitlines()[1:] + rest.out.splitlines()[1:]
    assert (answers, load("m").state_bytes()) == whole


def test_a_checkpoint_in_the_middle_of_a_read_has_its_own_samples(piped, whole, monkeypatch):
    saved, save = [], checkpoints.save_model

    def note(model, path, **how):
        signature = save(model, path, **how)
        saved.append(path.read_bytes())
        return signature

    monkeypatch.setattr(checkpoints, "save_model", note)
    piped(["".join(LINES)], "--model", "m", *WINDOW, "--checkpoint-every", 5)
    assert len(saved) == 1 + 720 // (5 * 24)
    Path("early").write_bytes(saved[2])
    piped([LINES[0], "".join(LINES[1 + load("early").rows_read :])], "--model", "early")
    assert load("early").state_bytes() == whole[1]


def test_a_few_bad_samples_are_not_most_of_the_rows(rillet, file):
    file.write_text("".join("1,2\n" if n % 20 == 19 else line for n, line in enumerate(LINES)))
    done = rillet("learn", file, "--model", "m", "--window", 64)
    assert done.status == 0
    assert "skipped 36" in done.err


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("time", lambda n: f"{n / 50:.2f}"),
        ("Timestamp (ms)", lambda n: str(1_700_000_000_000 + n * 20 + n * n % 7)),
        ("t", lambda n: str(n // 3)),
        ("when", lambda n: f"2026-03-01T10:{n // 60:02}:{n % 60:02}"),
        ("clock", lambda n: f"10:{n // 60:02}:{n % 60:02}:000"),
        ("ts", lambda n: str(1_700_000_000 + n // 500)),
        ("t_s", lambda n: "0.1"),
        ("t", lambda n: f"00:{n / 50:06.3f}"),
        ("timestamp", lambda n: str(n // 8 * 160 + n * n % 23)),
        ("time", lambda n: str(720 - n)),
        ("comment", lambda n: "ok"),
    ],
)
def test_time_and_text_are_no_channels(file, tmp_path, name, spell):
    cells = [name, *map(spell, range(720))]
    lines = (f"{cell},{line}" for cell, line in zip(cells, LINES, strict=True))
    (tmp_path / "b.csv").write_text("".join(lines))
    stream = open_stream(tmp_path / "b.csv", window=64)
    assert f"ignored: {name}" in stream.describe()
    assert list(stream) == list(open_stream(file, window=64))


def test_channels_that_only_sound_like_time_stay():
    n = np.arange(400)
    columns = {"rise_time": n % 7, "T": 21 + n // 150 % 2, "hits": n % 50 == 0}
    columns |= {"OutCurrent": 0 * n, "centimeters": 0 * n, "angle": n * 3.5 % 360, "I": n / 9}
    stream = open_stream(pd.DataFrame(columns).assign(y="a"), window=16)
    assert stream.schema.front_end.channels == tuple(columns)


def test_a_slow_start_in_a_pipe_is_no_time_and_a_time_alone_is_no_signal():
    rows = ({"slow": np.sin(n / 40), "fast": n % 3, "y": "a"} for n in range(99))
    assert open_stream(rows, target="y", window=16).schema.front_end.channels == ("slow", "fast")
    with pytest.raises(StreamError, match="needs a numeric column beside"):
        open_stream(pd.DataFrame({"time": range(99), "y": "a"}), window=16)


def test_a_column_that_may_be_a_time_or_an_id_is_told_of():
    frame = pd.DataFrame({"tiempo": np.arange(900) % 300 * 10, "ax": signal("wave", 900)[:, 0]})
    with pytest.warns(RilletWarning, match="tiempo rises steadily"):
        assert open_stream(frame.assign(y="a"), window=16).schema.front_end.channels == ("ax",)
    people = open_stream(frame.assign(who=frame.index // 300, y="a"), window=16, ignore="tiempo")
    with pytest.warns(RilletWarning, match="the channel who hardly ever changes"):
        assert len(list(people)) == 111


def test_segments_do_not_score_overlap(rillet, tmp_path):
    noise = np.random.default_rng(0).normal(size=12_000)
    pd.DataFrame({"x": noise, "y": np.arange(12_000) // 3000 % 2}).to_csv("n.csv", index=False)
    options = "--window", 128, "--hop", 4, "--learner", "braid", "--json"
    [run] = rillet("segments", "n.csv", *options).json["runs"]
    assert run["mean_balanced_accuracy"] < 0.8


@pytest.mark.parametrize("command", ["evaluate", "segments"])
def test_a_learner_from_elsewhere_pays_for_the_front_end(rillet, file, command):
    pytest.importorskip("river")
    options = "--learner", "river:naive_bayes.GaussianNB", "--budget", 512
    needed = open_stream(file, window=64).schema.front_end.nbytes
    assert f"the front end takes {needed}" in rillet(command, file, *WINDOW, *options).err


def test_only_whole_counts_are_kept_compactly():
    def is_compact(values):
        return open_stream((values, ["a"] * 200), window=64).schema.front_end.compact

    counts = signal("wave", 200)
    assert [is_compact(each) for each in (counts, counts + 40_000)] == [True, True]
    assert not any(is_compact(each) for each in (counts / 3, counts * 1000, counts * 0))


def test_a_later_file_may_lack_a_channel_or_reorder_them(rillet, file, whole):
    frame = pd.read_csv(file)
    frame[["az", "ax", "ay"]].assign(time=range(720)).to_csv("b.csv", index=False)
    frame.drop(columns="ay").to_csv("c.csv", index=False)
    frame.assign(ay=None).to_csv("d.csv", index=False)
    a, b, c, d = (rillet("predict", f"{n}.csv", "--model", "whole", "--proba") for n in "abcd")
    assert a.out == b.out != c.out == d.out
    assert "no column for ay" in c.err


def test_a_window_has_its_last_sample_s_kept_columns(rillet, file, whole):
    pd.read_csv(file).assign(id=range(720)).to_csv("b.csv", index=False)
    answers = rillet("predict", "b.csv", "--model", "whole", "--keep", "id").out.splitlines()
    assert [int(line.split(",")[0]) for line in answers[1:]] == list(range(63, 720, 24))


def test_held_out_windows_share_no_sample_with_learned_ones(rillet, file):
    [rows] = reader_of(open_stream(file, window=32, hop=2)).batches()
    for learned, held in turns_of(rows, thorough=True, drifts=False, window=32):
        ends = np.asarray(rows.positions)
        assert abs(ends[learned][:, None] - ends[held]).min() == 32

    values = signal("wave", 500)
    lines = [line for n in range(10) for line in lines_of(values[50 * n :][:50], f"p{n}", "a")]
    file.write_text("ax,ay,az,person,y\n" + "".join(lines))
    [run] = rillet("evaluate", file, "--window", 32, "--holdout-by", "person", "--json").json[
        "runs"
    ]
    assert (run["rows"], run["test"]["rows"]) == (8 * 2, 2 * 2)


def test_samples_that_give_no_window_are_told_of(file):
    with pytest.raises(StreamError, match=r"longest run .* is 210 samples\. Give --window 128"):
        list(open_stream(file, window=256))
    file.write_text("".join(labelled_lines([("rest", 100), ("wave", 20), ("shake", 100)])))
    with pytest.warns(RilletWarning, match="no window has only the label wave"):
        assert {y for _, y in open_stream(file, window=32)} == {"rest", "shake"}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["evaluate", "--window", 100], "such as 64 or 128"),
        (["evaluate", "--window", "auto"], "Only rillet recommend"),
        (["evaluate", "--hop", 8], "Give --window too"),
        (["evaluate", "--window", 16, "--recording", "take"], "which --recording names"),
        (["evaluate", "--window", 4096, "--budget", "8KiB"], "for the front end"),
        (["predict", "--model", "whole", "--window", 32], "has a window of 64"),
        (["learn", "--model", "whole", "--hop", 32], "has a hop of 24"),
    ],
)
def test_a_wrong_option_is_named(rillet, file, whole, arguments, said):
    done = rillet(arguments[0], file, *arguments[1:])
    assert done.status == 2
    assert said in done.err
