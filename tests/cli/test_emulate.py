"""``rillet emulate``, and a model's way from board to board."""

import shutil

import pytest
from exported import need
from feeds import write

from rillet import AdaptiveRandomForest, HoeffdingTree, load
from rillet.deploy.boards import BOARDS
from rillet.deploy.emulation import Emulation

pytestmark = pytest.mark.slow


@pytest.fixture
def boards():
    need(*(tool for board in BOARDS.values() for tool in board.missing_tools()))


@pytest.mark.parametrize(("learner", "runs_full"), [("braid", False), ("arf", True)])
def test_a_model_moved_over_two_boards_equals_the_uninterrupted_one(
    rillet, boards, rain, tmp_path, learner, runs_full
):
    header, *lines = rain.read_text().splitlines(keepends=True)
    lines[700:1900:50] = [line.replace("south", "east") for line in lines[700:1900:50]]
    lines[1200:2000:9] = [line.replace("rain", "snow") for line in lines[1200:2000:9]]
    rain.write_text(header + "".join(lines))
    for part in range(4):
        (tmp_path / f"{part}.csv").write_text(header + "".join(lines[500 * part :][:500]))
    rillet("evaluate", rain, "--learner", learner, "--budget", "4KiB", "--save", "whole")

    rillet("evaluate", "0.csv", "--learner", learner, "--budget", "4KiB", "--save", "moved")
    for part, board in (("1.csv", "cortex-m4f"), ("2.csv", "RV32IMC")):
        done = rillet("emulate", "moved", part, "--board", board, "--doubles", "--save", "moved")
        assert done.status == 0
        assert "Identical     yes" in done.out
    moved, whole = load("moved"), load("whole")
    for line in lines[1500:]:
        *values, label = line.strip().split(",")
        moved.learn_one(values, label)

    assert moved.state_bytes() == whole.state_bytes()
    assert moved.classes == whole.classes
    assert bool(whole.exhausted_at_row) == runs_full


def test_columns_keep_the_roles_that_they_had_in_training(rillet, boards, rain, tmp_path):
    rows = [line.split(",") for line in rain.read_text().splitlines()[1:]]
    lines = [f"{sky},{i},{wet},{i % 3},{i % 4}\n" for i, (wet, _, _, sky) in enumerate(rows)]
    (tmp_path / "whole.csv").write_text("sky,id,humidity,w,site\n" + "".join(lines))
    (tmp_path / "later.csv").write_text("SKY,ID,Humidity,W,Site\n" + "".join(lines[900:]))
    flags = [
        "whole.csv",
        "--learner",
        "ht",
        "--target",
        "sky",
        "--ignore",
        "id",
        "--weight",
        "w",
        "--nominal",
        "site",
    ]
    rillet("evaluate", *flags, "--save", "whole")
    rillet("evaluate", *flags, "--save", "m", "--max-rows", 900)

    done = rillet("emulate", "m", "later.csv", "--board", "cortex-m4f", "--doubles", "--save", "m")
    assert (done.status, "Warning" in done.err) == (0, False)
    assert load("m").state_bytes() == load("whole").state_bytes()
    assert load("m").rows_read == 1100


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("humidity,wind,site\n1,2,north\n", (), "no column is left for the label"),
        ("humidity,site,sky\n1,north,dry\n", ("--target", "site"), "the model's features"),
        ("a,b,sky\n1,2,dry\n", (), "other.csv: none of its columns"),
    ],
)
def test_a_stream_that_does_not_suit_the_model_is_refused(rillet, rain, text, options, said):
    rillet("evaluate", rain, "--save", "m")
    rain.with_name("other.csv").write_text(text)
    done = rillet("emulate", "m", "other.csv", "--board", "cortex-m4f", *options)
    assert done.status == 2
    assert said in done.err


def test_json_has_the_keys_and_ctrl_c_keeps_whole_steps(rillet, boards, monkeypatch):
    take = Emulation.take

    def take_once(emulation, *step):
        if emulation.rows:
            raise KeyboardInterrupt
        take(emulation, *step)

    monkeypatch.setattr(Emulation, "take", take_once)
    HoeffdingTree(budget=None).save("m")
    done = rillet("emulate", "m", "agr-abrupt", "--board", "cortex-m4f", "--budget", "4K", "--json")

    report, instructions = done.json, done.json["instructions_per_row"]
    assert (done.status, report["complete"], report["identical"]) == (130, False, True)
    assert report["rows"] > 0
    assert report["ram_bytes"] == 4096
    assert 0 < report["stack_bytes"] < report["flash_bytes"] < report["full_flash_bytes"]
    assert 0 < instructions["mean"] < instructions["max"]


@pytest.mark.parametrize(
    ("budget", "board", "said"),
    [
        (8192, "esp32", "Use cortex-m4f, cortex-m0, rv32imc"),
        (None, "cortex-m0", "Give a budget"),
        ("5MiB", "cortex-m0", "Give a lower --budget"),
    ],
)
def test_what_cannot_run_is_refused(rillet, boards, rain, budget, board, said):
    AdaptiveRandomForest(budget=budget).save("m")
    done = rillet("emulate", "m", rain, "--board", board)
    assert (done.status, done.out) == (2, "")
    assert said in " ".join(done.err.split())


def test_a_missing_toolchain_gives_the_install_command(rillet, rain, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda tool: None)
    HoeffdingTree().save("m")
    done = rillet("emulate", "m", rain, "--board", "rv32imc")
    assert done.status == 2
    assert "apt-get install gcc-riscv64-unknown-elf qemu-system-misc" in " ".join(done.err.split())


def test_a_column_that_turned_nominal_late_is_the_same_on_a_board(rillet, boards):
    rows = [f"{n % 7},{'uvw'[n % 3] if n > 49 else ''},{n % 3 == 1}" for n in range(300)]
    for count in (50, 150):
        rillet("learn", write("d", "a,b,y", *rows[:count]), "--model", "m", "--budget", "4KiB")
    options = "--board", "cortex-m4f", "--save", "board", "--json"
    assert rillet("emulate", "m", write("e", "a,b,y", *rows[150:]), *options).json["identical"]
    assert load("board").predict_many([{"b": "u"}, {"b": "v"}]).tolist() == ["False", "True"]
