"""Recordings as people keep them: folders of CSV and WAV files."""

import gzip
import itertools
import shutil
import struct
import wave
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from recordings import CHANNELS, CYCLES, lines_of, signal, write_folder, write_take

from rillet import Braid, FrontEnd, RilletWarning, StreamError, evaluate, load, open_stream
from rillet.rows.bookmarks import FileMark
from rillet.serving.recordings import find_files

NAMED = "--label-from", "file"


@pytest.fixture
def takes(tmp_path):
    return write_folder(tmp_path / "takes")


def windows_of(source, label_from="file", **options):
    stream = open_stream(source, window=64, label_from=label_from, **options)
    return [(list(x.values()), y) for x, y in stream]


def expected():
    front_end = FrontEnd(CHANNELS, 64, compact=True)
    rows = ((front_end.transform(signal(y, 200, take)), y) for y in CYCLES for take in range(2))
    return [(row.tolist(), y) for each, y in rows for row in each]


def write_wav(path, values, rate=8000):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((values.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes(values.astype("<i2").tobytes())


def test_each_file_is_a_recording_with_its_name_s_label(takes):
    assert windows_of(takes) == expected()
    assert windows_of(takes / "wave.01.csv") == expected()[-5:]
    rows = list(open_stream(takes, label_from="file", ignore="time"))
    assert [y for _, y in rows] == [label for label in CYCLES for _ in range(400)]
    assert list(rows[-1][0].values()) == signal("wave", 200, 1)[-1].tolist()


def test_the_label_may_be_the_folder_s_name_or_in_a_column(takes, tmp_path):
    for path in sorted(takes.iterdir()):
        label, _, rest = path.name.partition(".")
        frame = pd.read_csv(path).assign(gesture=label)
        for folder in (tmp_path / "by" / label, tmp_path / "in"):
            folder.mkdir(parents=True, exist_ok=True)
        frame.to_csv(tmp_path / "in" / path.name, index=False)
        path.rename(tmp_path / "by" / label / rest)
    assert windows_of(tmp_path / "by", "folder") == windows_of(tmp_path / "in", None) == expected()


def test_files_that_were_saved_differently_give_the_same(takes):
    frames = {path: pd.read_csv(path) for path in sorted(takes.iterdir())}
    for frame in frames.values():
        frame[CHANNELS] /= 8
    for path, frame in frames.items():
        frame.to_csv(path, index=False)
    clean = windows_of(takes)
    first, second, third, fourth, fifth, sixth = frames
    frames[first].to_csv(first, index=False, sep=";", decimal=",")
    frames[second].iloc[:, ::-1].rename(columns=str.upper).to_csv(second, index=False, sep="\t")
    third.write_text(f"Logger 2\n\n{third.read_text()}\n\n", "utf-16", newline="\r\n")
    fourth.with_suffix(".csv.gz").write_bytes(gzip.compress(fourth.read_bytes()))
    fourth.unlink()
    frames[fifth].to_json(fifth.with_suffix(".jsonl"), orient="records", lines=True)
    fifth.unlink()
    sixth.rename(sixth.with_suffix(".TXT"))
    for name in ("README.md", "info.txt", ".DS_Store", "._wave.01.csv", "plot.png"):
        (takes / name).write_text("Recorded on the wrist.\nSee the wiki.\n")
    (takes / "again").symlink_to(takes)

    assert windows_of(takes) == clean
    assert (
        "6 files but not README.md, info.txt, plot.png"
        in open_stream(takes, target="az", nominal="az").describe()
    )


def test_a_class_may_be_called_null(takes):
    (takes / "rest.00.csv").rename(takes / "null.00.csv")
    assert [y for _, y in windows_of(takes)].count("null") == 5


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "time,ax,ay\n0,1,2\n",
            r"wave\.05\.csv: its columns differ from .*rest\.00\.csv: it lacks az",
        ),
        ("time,ax,ay,az,gx\n0,1,2,3,4\n", r"wave\.05\.csv: .* also has gx"),
        ("0,7,2,3\n1,2,3,4\n", r"wave\.05\.csv: .*--no-header"),
    ],
)
def test_a_file_with_other_columns_is_refused_by_name_before_any_work(takes, text, said):
    (takes / "wave.05.csv").write_text(text)
    with pytest.raises(StreamError, match=said):
        open_stream(takes, window=64, label_from="file")


def test_a_bad_value_is_found_by_its_file_and_line(takes):
    (takes / "wave.05.csv").write_text("time,ax,ay,az\n0,1,2,3\n1,oops,2,3\n2,1,2,3\n")
    with pytest.raises(StreamError, match=r"wave\.05\.csv, line 3, column 'ax'"):
        windows_of(takes)


def test_an_empty_or_short_recording_is_told_of(takes):
    (takes / "wave.05.csv").write_text("time,ax,ay,az\n")
    write_take(takes / "wave.06.csv", signal("wave", 63))
    with pytest.warns(RilletWarning) as told:
        assert windows_of(takes) == expected()
    assert "wave.05.csv" in str(told[0].message)
    assert "1 recording is shorter than the window" in str(told[1].message)


def test_without_labels_the_option_is_named(rillet, takes, tmp_path):
    write_wav(tmp_path / "yes.01.wav", signal("wave", 99))
    for source in (takes, "yes.01.wav"):
        done = rillet("evaluate", source, "--window", 64)
        assert (done.status, "--label-from" in done.err) == (2, True)


def test_files_without_a_header_are_read_alike_later(rillet, takes):
    for path in takes.iterdir():
        path.write_text(path.read_text().partition("\n")[2])
    options = "--no-header", "--window", 64, "--holdout-by", "recording"
    assert rillet("evaluate", takes, *NAMED, *options, "--save", "m").status == 0
    assert load("m").schema.front_end.channels == ("x1", "x2", "x3")
    answers = rillet("predict", takes, "--model", "m").out.split()[1:]
    assert answers == [y for _, y in expected()]


@pytest.mark.parametrize("window", [None, 64])
def test_whole_recordings_are_held_out(tmp_path, window):
    folder = write_folder(tmp_path, takes=5)
    stream = open_stream(folder, label_from="file", window=window)
    result = evaluate(Braid(budget="16KiB"), stream, holdout_by="recording")
    held, each = result.test.stream.held_out_values, 5 if window else 200
    assert [name.partition(".")[0] for name in held] == list(CYCLES)
    assert (result.rows, result.test.rows) == (12 * each, 3 * each)


def test_answers_can_name_their_recording(rillet, takes):
    rillet("learn", takes, "--model", "m", *NAMED, "--window", 64)
    answers = rillet("predict", takes, "--model", "m", "--keep", "recording").out.splitlines()
    assert answers[:2] == ["recording,prediction", "rest.00.csv,rest"]
    assert answers[-1] == "wave.01.csv,wave"


@pytest.mark.parametrize("window", [(), ("--window", 64)])
def test_learn_takes_each_recording_once(rillet, takes, tmp_path, window):
    each = 5 if window else 200

    def learned(source, *options):
        before = load("m").rows_learned if Path("m").exists() else 0
        done = rillet("learn", source, "--model", "m", *options)
        assert done.status == 0, done.err
        return load("m").rows_learned - before

    assert learned(takes / "wave.00.csv", *NAMED, *window) == each
    assert learned(takes, "--max-rows", each + 2) == each + 2
    assert learned(takes) == 4 * each - 2
    assert learned(takes) == learned(takes / "shake.01.csv") == 0
    size = Path("m").stat().st_size
    write_take(takes / "rest.005.csv", signal("rest", 200, 7))
    write_take(takes / "shake.00.csv", np.r_[signal("shake", 200, 0), signal("shake", 64, 8)])
    (takes / "rest.01.csv").rename(takes / "rest.99.csv")
    assert learned(takes) == each + (2 if window else 64)
    assert Path("m").stat().st_size < size + 100
    assert learned(shutil.copytree(takes, tmp_path / "copy")) == 0
    (tmp_path / "other").mkdir()
    write_take(tmp_path / "other" / "wave.01.csv", signal("wave", 200, 9))
    assert learned(tmp_path / "other") == each


def test_a_line_that_was_cut_is_learned_once(rillet, takes):
    whole = (takes / "shake.00.csv").read_text()
    for text in (whole[: whole.rindex("\n", 0, 2000) - 1], whole, whole.rstrip(), whole.rstrip()):
        (takes / "shake.00.csv").write_text(text)
        assert rillet("learn", takes, "--model", "m", *NAMED).status == 0
    assert load("m").rows_learned == 1200


@pytest.mark.parametrize("kept", [np.s_[100:], np.s_[:150], np.r_[:77, 78:200]])
@pytest.mark.parametrize("is_moved", [False, True])
def test_an_edited_recording_stops_learn(rillet, takes, kept, is_moved):
    rillet("learn", takes, "--model", "m", *NAMED, "--window", 64)
    takes = takes.rename("moved") if is_moved else takes
    write_take(takes / "wave.01.csv", signal("wave", 200, 1)[kept])
    done = rillet("learn", takes, "--model", "m")
    assert (done.status, load("m").rows_learned) == (2, 30)
    assert "wave.01.csv has changed" in done.err
    assert rillet("learn", takes, "--model", "m", "--from-start").status == 0
    assert "learned 0" in rillet("learn", takes, "--model", "m").err


def test_scoring_a_model_on_its_own_folder_is_warned_of(rillet, takes):
    rillet("evaluate", takes, *NAMED, "--window", 64, "--save", "m")
    assert "too high" in rillet("evaluate", takes, "--model", "m").err


def test_wav_files_of_any_depth_are_counts_of_16_bits(tmp_path):
    depths = iter(["PCM_24", "FLOAT", "PCM_32", "DOUBLE", "PCM_16"])
    for label in CYCLES:
        for take in range(2):
            path, values = tmp_path / label / f"{take}.wav", signal(label, 200, take)
            write_wav(path, values)
            if (label, take) != ("rest", 0):
                soundfile.write(path, values / 32768, 8000, next(depths))
    assert windows_of(tmp_path, "folder") == expected()
    assert open_stream(tmp_path, label_from="folder").schema.features[0].name == "ch1"


def test_another_rate_is_refused(rillet, tmp_path):
    for name, rate in {"a/no.wav": 8000, "a/yes.wav": 8000, "yes.wav": 16000}.items():
        write_wav(tmp_path / name, signal("wave", 200)[:, :1], rate)
    assert rillet("learn", "a", "--model", "m", *NAMED, "--window", 64).status == 0
    assert "the model is for 8000" in rillet("predict", "yes.wav", "--model", "m").err
    shutil.copy("yes.wav", "a/yes.2.wav")
    assert "yes.2.wav: it has 16000 samples a second" in rillet("evaluate", "a", *NAMED).err


def test_a_damaged_wav_file_is_named(tmp_path):
    (tmp_path / "a.wav").write_bytes(b"RIFF" + struct.pack("<I", 99) + b"WAVEjunk")
    with pytest.raises(StreamError, match=r"a\.wav: the file is damaged"):
        open_stream(tmp_path, label_from="file")


def test_a_label_column_and_label_from_do_not_mix(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z,Label\n" + "".join(lines_of(signal("rest", 9), "b")))
    with pytest.raises(StreamError, match="--ignore label"):
        open_stream(tmp_path, label_from="file")
    assert {y for _, y in open_stream(tmp_path, label_from="file", ignore="label")} == {"a"}


def test_recommend_chooses_the_shortest_window_that_tells_the_classes_apart(
    rillet, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", "")  # Without a compiler, nothing is emulated.
    random, clicks = np.random.default_rng(0), np.arange(3000)
    for name, period in {"<b>slow": 120, "slower": 400}.items():
        values = np.rint(random.normal(0, 20, 3000) + 500 * (clicks % period == 0))
        write_wav(tmp_path / "takes" / f"{name}.wav", values[:, None])
    options = "--window", "auto", "--budget", "8KiB", "--learner", "braid", "--report", "r.html"

    found = rillet("recommend", "takes", *NAMED, *options, "--save", "m", "--json").json

    scores = {each["window"]: each["score"] for each in found["windows"]}
    window = found["front_end"]["window"]
    assert window == min(each for each in scores if scores[each] >= max(scores.values()) - 0.01)
    assert window == load("m").schema.front_end.window >= 128
    assert scores[window] > scores[16] + 0.2
    assert found["chain"]["ram_bytes"] == 8192 > found["chain"]["front_end_ram_bytes"] > 2 * window
    page = Path("r.html").read_text()
    assert "<figcaption>&lt;b&gt;slow</figcaption><svg" in page
    assert "Held out, after the last label" in page


def test_a_study_takes_a_folder(rillet, takes, tmp_path):
    stream = '{ source = "takes", window = 64, label_from = "file" }'
    study = f'streams = [{stream}]\nlearners = ["ht"]\nbudgets = ["8KiB"]\n'
    (tmp_path / "s.toml").write_text(study)
    runs = rillet("study", "run", "s.toml", "--dry-run", "--json").json["runs"]
    assert {run["rows"] for run in runs} == {30}


@pytest.mark.parametrize("header", ["mic\n", ""])
def test_a_recording_may_have_one_channel(tmp_path, header):
    values = signal("wave", 128)[:, :1]
    (tmp_path / "wave.txt").write_text(header + "".join(lines_of(values)))
    expected = FrontEnd(1, 64, compact=True).transform(values).tolist()
    assert windows_of(tmp_path, header=bool(header)) == [(row, "wave") for row in expected]


def test_names_that_make_odd_classes_are_told_of(rillet, takes):
    rillet("learn", takes, "--model", "m", *NAMED, "--window", 64)
    write_take(Path("session7.csv"), signal("wave", 200, 5))
    assert "gained: session7" in rillet("learn", "session7.csv", "--model", "m").err
    for path in takes.iterdir():
        path.rename(path.with_name(path.name.replace(".", "_", 1)))
    with pytest.warns(RilletWarning, match="a class of its own"):
        open_stream(takes, label_from="file")


def test_a_list_beside_recordings_in_text_files_is_named(takes):
    for path in takes.iterdir():
        path.rename(path.with_suffix(".txt"))
    (takes / "labels.csv").write_text("file,who\nwave.00.txt,a\n")
    with pytest.raises(StreamError, match=r"labels\.csv: its columns differ"):
        windows_of(takes)


def test_thousands_of_files_of_one_name_are_looked_up_and_not_searched(monkeypatch):
    files = [(f"{n}/data.csv", np.full((1, 2), 1 + n % 2, np.uint64)) for n in range(2000)]
    marks = [FileMark.of(path).extended(rows, is_cut=False) for path, rows in files]
    looks = itertools.count()
    monkeypatch.setattr(FileMark, "path", property(lambda mark: (next(looks), mark[0])[1]))
    known = find_files(marks, [("new/data.csv", np.full((1, 2), 9, np.uint64)), *files])
    assert known.passed == [(mark, range(n, n + 1)) for n, mark in enumerate(marks, 1)]
    assert known.changed == []
    assert next(looks) < 10 * len(files)
