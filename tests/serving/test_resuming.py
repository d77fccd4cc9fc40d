"""Each row of a file is learned once, or `learn` says that it cannot tell."""

import gzip
import random
import re
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from feeds import HEADER, readings, table, text, write
from hypothesis import given, settings
from hypothesis import strategies as st

from rillet import load
from rillet.model.model import runner_of
from rillet.recommendation.stages import Recommender
from rillet.rows.bookmarks import Bookmark, History
from rillet.running.loop import RowCount
from rillet.serving.place import Place

ROWS, OTHERS = readings(5000), readings(2000, seed=1)


@pytest.fixture
def learn(rillet):
    """Gives the number of rows that the run learned."""

    def run(name, rows, *options, status=0):
        if rows is not None:
            write(name, HEADER, *rows)
        before = Path("m").exists() and Path("m").read_bytes()
        learned = load("m").rows_learned if before else 0
        run.done = rillet("learn", name, "--model", "m", "--learner", "naive-bayes", *options)
        assert run.done.status == status, run.done.err
        if status:
            assert (run.done.out, Path("m").read_bytes()) == ("", before)
        return load("m").rows_learned - learned

    return run


def test_a_model_knows_its_earlier_files(learn):
    assert (learn("a", ROWS[:300]), learn("b", OTHERS[:200]), learn("a", None)) == (300, 200, 0)
    assert load("m").rows_read == 300
    assert learn("b", OTHERS[:250]) == 50
    assert learn("joined", ROWS[400:410] + OTHERS[:250] + ROWS[500:505] + ROWS[:300]) == 15
    assert learn("joined", None) == 0


def test_a_file_is_known_however_it_is_saved_again(learn):
    learn("a", ROWS[:3000])
    frame = pd.read_csv(write("grown", HEADER, *ROWS))
    frame[:3100].to_csv("semicolons", sep=";", decimal=",")
    frame[:3200].to_parquet("parquet")
    frame[:3300].assign(note="new").iloc[:, ::-1].to_json("json", orient="records", lines=True)
    Path("zipped").write_bytes(gzip.compress(text(HEADER, "", *ROWS[:3400]).encode()))
    assert [learn(name, None) for name in ("semicolons", "parquet", "json", "zipped")] == [100] * 4


@pytest.mark.parametrize("deleted", [1, 100, 1500, 2960, 2990, 2999])
def test_old_rows_may_be_deleted(learn, deleted):
    learn("log", ROWS[:3000])
    assert learn("log", ROWS[deleted:3200]) == 200
    assert load("m").rows_read == 3200 - deleted


def relabelled(row):
    return re.sub("[a-z]+$", lambda label: "ok" if label[0] == "fault" else "fault", row)


EDITS = {
    "row 4": lambda rows: [*rows[:3], relabelled(rows[3]), *rows[4:]],
    "the last row": lambda rows: [*rows[:-1], relabelled(rows[-1])],
    "many rows": lambda rows: [row if n % 9 else relabelled(row) for n, row in enumerate(rows)],
    "a row put in": lambda rows: [*rows[:20], OTHERS[0], *rows[20:]],
    "a row taken out": lambda rows: rows[: len(rows) // 2] + rows[len(rows) // 2 + 1 :],
    "sorted": sorted,
    "newest first": lambda rows: rows[::-1],
    "shrunk": lambda rows: rows[: max(len(rows) // 10, 33)],
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("rows", [50, 3000])
@pytest.mark.parametrize("name", ["log", "copy"])
def test_a_file_whose_passed_rows_have_changed_is_refused(learn, edit, rows, name):
    learn("log", ROWS[:rows])
    assert learn(name, edited := EDITS[edit](ROWS[:rows]), status=2) == 0
    assert all(way in learn.done.err for way in ("--from-start", "--from-row"))
    assert learn(name, None, "--from-start", "--max-rows", 10) == 10
    assert learn(name, None) == len(edited) - 10


@pytest.mark.parametrize("edit", ["row 4", "a row put in", "a row taken out"])
def test_the_refusal_names_the_row_to_go_on_from(learn, edit):
    learn("log", ROWS[:3000])
    learn("log", EDITS[edit](ROWS[:3000]) + ROWS[3000:3200], status=2)
    assert learn("log", None, "--from-row", re.search(r"be (\d+)", learn.done.err)[1]) == 200
    assert learn("log", None) == 0


def test_labels_that_are_filled_in_later_teach_no_other_row_twice(learn):
    learn("log", [row if n % 3 else row.rstrip("faultok") for n, row in enumerate(ROWS[:900])])
    learn("log", ROWS[:900], status=2)
    assert "would be" not in learn.done.err


PERIODIC = [f"{n % 7},{n % 3},{'uv'[n % 7 > 3]}" for n in range(3200)]
_draw = random.Random(1)
SMALL = [f"{_draw.randrange(4)},{_draw.randrange(4)},ok" for _ in range(3000)]


@pytest.mark.parametrize(
    ("rows", "changed"),
    [
        (PERIODIC[:3000], ["9,9,u", *PERIODIC[1:2000], "9,9,u", *PERIODIC[2001:3000]]),
        (PERIODIC[:3000], PERIODIC[:3] + PERIODIC[4:3100]),
        (PERIODIC[:3000], PERIODIC[100:]),
        (SMALL, sorted(SMALL)),
        (SMALL[:20], ["9,9,u", *SMALL[1:9], "9,9,u", *SMALL[10:20]]),
    ],
)
def test_a_change_to_rows_that_repeat_is_noticed(learn, rows, changed):
    learn("log", rows)
    learn("log", changed, status=2)


@pytest.mark.parametrize("seed", range(4))
def test_a_log_that_is_mostly_idle_may_lose_its_start(learn, seed):
    draw = random.Random(seed)
    rows = ["1,1,fault" if draw.random() < 0.05 else "0,0,ok" for _ in range(500)]
    learn("log", rows[:300])
    assert learn("log", rows[100:]) == 200


def test_an_idle_log_of_long_ago_swallows_no_later_one(learn):
    assert [learn("log", rows) for rows in (["0,0,ok"] * 99, ROWS[:99], ["0,0,ok"] * 99)] == [
        99
    ] * 3


def test_two_logs_may_start_and_end_with_one_row(learn):
    assert [learn("log", ["0,0,ok", *rows[:500], "0,0,ok"]) for rows in (ROWS, OTHERS)] == [502] * 2


def test_an_edit_in_a_short_or_idle_file_is_noticed(learn):
    for rows in (ROWS[:6], ["0,0,ok"] * 3000):
        learn("log", rows)
        learn("log", EDITS["row 4"](rows), status=2)


@pytest.mark.parametrize(
    ("idle", "second"),
    [("0,0,ok", "other"), ("0,0,ok", "log"), ("{},0,ok", "other")],
)
def test_two_logs_may_start_alike(learn, idle, second):
    start = [idle.format(n) for n in range(1000)]
    assert learn("log", start + ROWS[:1000]) == 2000
    assert learn(second, start + OTHERS[:1000]) == 2000
    assert learn("log", start + ROWS[:1100]) == 100


def test_a_log_that_was_idle_throughout_cannot_be_told_from_another(learn):
    learn("log", ["0,0,ok"] * 500)
    assert learn("log", ["0,0,ok"] * 600) == 100
    learn("other", ["0,0,ok"] * 600 + ROWS[:100], status=2)


@pytest.mark.parametrize("values", [2, 5, 40])
def test_files_of_few_different_rows_are_told_apart(learn, values):
    draw = random.Random(values)
    for n in range(12):
        rows = [f"{draw.randrange(values)},1,{draw.choice('uv')}" for _ in range(60 * (n + 1))]
        assert learn(f"log{n % 3}", rows) == len(rows)
    assert learn("log2", rows[100:] + rows[:-31:-1]) == 30


@pytest.mark.parametrize("rows", [500, 2500])
@pytest.mark.parametrize("cut", range(1, 10))
def test_a_line_that_is_cut_short_is_learned_once_it_is_whole(learn, rows, cut):
    start, last = text(HEADER, *ROWS[:rows]), "1,1,fault"
    Path("log").write_text(start + last[:cut])
    assert learn("log", None) + learn("log", None) == rows + (cut == len(last))
    Path("log").write_text(start + text(last))
    learn("log", None)
    assert (load("m").rows_learned, sorted(load("m").classes)) == (rows + 1, ["fault", "ok"])


@pytest.mark.filterwarnings("always::rillet.RilletWarning")
def test_a_cut_number_that_was_learned_is_not_learned_again(rillet):
    start = text("y,a", *(f"{n % 2},{n}.5" for n in range(50)))
    for last in ("1,7", "1,7.25\n0,1\n"):
        Path("log").write_text(start + last)
        done = rillet("learn", "log", "--model", "m", "--target", "y")
    assert (load("m").rows_learned, "row 51 was learned before" in done.err) == (52, True)


def test_a_last_line_without_an_end_may_bring_a_class(learn):
    Path("log").write_text(text(HEADER, *ROWS[:50]) + "1,1,stopped")
    assert (learn("log", None), load("m").classes[-1]) == (51, "stopped")


@pytest.mark.parametrize("sent", [1, 500])
@pytest.mark.parametrize("names", [True, False])
def test_rows_that_came_by_a_pipe_are_known_in_the_file(learn, piped, sent, names):
    learn("log", ROWS[:3000])
    for rows in (ROWS[3000 : 3000 + sent], ROWS[3000 + sent : 3000 + 2 * sent]):
        piped([text(*[HEADER] * names, *rows)], "--model", "m", *["--no-header"] * (not names))
    assert load("m").rows_read == 3000 + 2 * sent
    learn("log", ROWS)
    assert (load("m").rows_learned, load("m").rows_read) == (5000, 5000)


def test_a_pipe_of_other_rows_costs_a_file_none_of_its_own(learn, piped):
    learn("log", ROWS[:3000])
    piped([text(HEADER, *OTHERS[:500])], "--model", "m")
    assert learn("log", ROWS) == 2000


def test_rows_that_differ_only_in_their_ids_are_new(rillet):
    for day in range(3):
        write("log", "id,a,y", *(f"d{day}-{n},0,ok" for n in range(100)))
        assert len(table(rillet("learn", "log", "--model", "m", "--keep", "id").out)) == 100


def test_a_generator_is_known_beside_files(rillet):
    def answered(stream, rows):
        return len(table(rillet("learn", stream, "--model", "m", "--max-rows", rows).out))

    rillet("streams", "write", "sea", "d.csv", "--max-rows", 99, "--stream-seed", 2)
    assert [answered("sea", 50), answered("d.csv", 99), answered("sea", 70)] == [50, 99, 20]


def test_a_program_may_move_the_place(learn):
    learn("log", ROWS[:300])
    model = load("m")
    model.rows_read = 400
    model.save("m")
    assert learn("log", ROWS[:450]) == 50


@pytest.mark.parametrize(
    ("lines", "stored", "rows"),
    [
        (["1, 2, u", "3, 4, v"], "2:f3d50458", 2),
        (["1, 2, u", "3, 4, v", "a, b, y"], "2:f3d50458", 3),
    ],
)
def test_a_file_is_known_by_the_bookmark_of_release_0_1_0(learn, lines, stored, rows):
    learn("other", ROWS[:9])
    model = load("m")
    runner_of(model).history, model.rows_read = History((Bookmark(rows, opening=stored),)), 0
    model.save("m")
    learn("other", OTHERS[:9])
    assert learn(write("d", "a, b, y", *lines, "5, 6, u"), None) == 1


@pytest.mark.usefixtures("ctrl_c_is_heard")
@pytest.mark.parametrize("command", [("evaluate",), ("recommend", "--budget", "4KiB")])
def test_a_model_saved_after_ctrl_c_has_learned_the_rows_that_waited(rillet, monkeypatch, command):
    take = RowCount.take

    def take_and_interrupt(self, step, outcomes):
        take(self, step, outcomes)
        if self._rows > 12_000 and is_training and not sent:
            sent.append(signal.raise_signal(signal.SIGINT))

    sent, is_training, train = [], ["evaluate"] * ("evaluate" in command), Recommender.train_winner
    monkeypatch.setattr(
        Recommender, "train_winner", lambda self: is_training.append(1) or train(self)
    )
    monkeypatch.setattr(RowCount, "take", take_and_interrupt)
    monkeypatch.setattr("rillet.running.loop.MOST_STEP_ROWS", 500)
    write("log", HEADER, *readings(20_000))
    options = "log", "--learner", "naive-bayes"
    assert rillet(*command, *options, "--delay", 1000, "--save", "m").status == 130
    assert 12_000 < load("m").rows_learned == load("m").rows_read < 20_000
    rillet("learn", *options, "--model", "m")
    assert load("m").rows_learned == 20_000


@settings(max_examples=60)
@given(st.lists(st.integers(1, 700), min_size=1, max_size=6), st.integers(2, 5000))
def test_a_bookmark_is_the_same_however_its_rows_come(sizes, values):
    hashes = np.random.default_rng(values).integers(values, size=(sum(sizes), 2)).astype(np.uint64)
    parts = Bookmark()
    for part in np.split(hashes, np.cumsum(sizes)[:-1]):
        parts = parts.extended(part)
    assert parts == Bookmark().extended(hashes)
    for rows, checksum in parts.checksums.items():
        terms = (
            int(row) * pow(0x9E3779B97F4A7C15, n, 2**64) for n, row in enumerate(hashes[:rows, 0])
        )
        assert rows > 70 or checksum == sum(terms) % 2**64


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_to_two_logs_each_row_is_learned_once(rillet, piped, seed):
    draw, fresh = random.Random(seed), iter(readings(20_000, seed))
    logs, taught = {"a": [], "b": []}, 0

    def more():
        rows = [next(fresh) for _ in range(draw.choice([1, 9, 40, 700]))]
        odd = [draw.choice([row.rstrip("faultok"), "1,2", ""]) for row in rows[: len(rows) // 9]]
        return len(rows), draw.sample(rows + odd, len(rows + odd))

    for step in range(14):
        log = logs[name := draw.choice("ab")]
        match draw.choice(["grow", "pipe", "lose start", "rotate"]) if step else "":
            case "pipe":
                count, rows = more()
                piped([text(HEADER, *rows)], "--model", "m")
                log += rows
                taught += count
            case "lose start" if len(log) > 200:
                del log[: draw.randrange(len(log) - 100)]
            case "rotate":
                log.clear()
        count, rows = more()
        log += rows
        taught += count
        Path(name).write_text(text(HEADER, *log))
        for limit in (["--max-rows", draw.randrange(1, len(log) + 1)], []):
            done = rillet("learn", name, "--model", "m", "--learner", "naive-bayes", *limit)
            assert done.status == 0, done.err
        assert load("m").rows_learned == taught


def test_a_file_that_is_rotated_just_after_it_was_searched_loses_no_row(learn, monkeypatch):
    learn("log", ROWS[:300])
    rows = Place.rows
    with monkeypatch.context() as patch:
        patch.setattr(Place, "rows", lambda self: write("log", HEADER, *OTHERS) and rows(self))
        learn("log", None, "--output", "jsonl", status=2)
    assert learn("log", None) == 2000
