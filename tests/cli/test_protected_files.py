"""No command destroys a file, and what it writes is whole and as private as before."""

import errno
import fcntl
import os
import shutil
import stat
from pathlib import Path

import pytest

import rillet as library
from rillet import ModelFileError, load
from rillet.cli import output
from rillet.files import sole_writer

RELEASED = Path(__file__).parents[1] / "release" / "0.1.0" / "models" / "feed.rillet"
EVALUATE = "evaluate rain.csv --learner ht --max-rows 50"
RECOMMEND = "recommend rain.csv --learner ht --budget 4KiB --max-rows 50"
WRITERS = [
    f"{EVALUATE} --save",
    f"{RECOMMEND} --save",
    f"{EVALUATE} --report",
    f"{RECOMMEND} --report",
    "segments rain.csv --learner ht --max-rows 50 --segment-rows 20 --report",
    "streams write sea --max-rows 50",
]


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize("command", WRITERS)
def test_only_force_replaces_a_file_of_another_kind(rillet, rain, command):
    rillet("learn", rain, "--model", "fed", "--max-rows", 9)
    for content in (b"a,y\n1,u\n", b"<!doctype html><title>Mine</title>", Path("fed").read_bytes()):
        Path("out.csv").write_bytes(content)
        done = rillet(*command.split(), "out.csv")
        assert (done.status, done.out, Path("out.csv").read_bytes()) == (2, "", content)
        assert "--force" in done.err
    assert rillet(*command.split(), "out.csv", "--force").status == 0
    assert Path("out.csv").read_bytes() != content
    assert rillet(*command.split(), "out.csv").status == 0


def test_a_model_and_a_report_do_not_replace_each_other_but_an_empty_file(rillet, rain):
    Path("m").touch()
    assert rillet(*EVALUATE.split(), "--save", "m", "--report", "r").status == 0
    assert [
        rillet(*EVALUATE.split(), *out).status for out in (("--save", "r"), ("--report", "m"))
    ] == [2, 2]


@pytest.mark.parametrize("rows", [49, 51])
def test_fewer_or_more_rows_are_other_content(rillet, rows):
    rillet("streams", "write", "sea", "d.csv.gz", "--max-rows", 50)
    assert rillet("streams", "write", "sea", "d.csv.gz", "--max-rows", rows).status == 2


def test_a_fed_model_stays_protected_through_python_and_from_release_0_1_0(rillet, rain):
    rillet(*EVALUATE.split(), "--save", "m")
    rillet("learn", rain, "--model", "m")
    load("m").save("m")
    shutil.copy(RELEASED, "old")
    assert [rillet(*EVALUATE.split(), "--save", name).status for name in ("m", "old")] == [2, 2]


def test_a_model_that_is_fed_during_an_evaluation_is_not_replaced(rillet, rain, monkeypatch):
    rillet("learn", rain, "--model", "fed")
    conclude = output.conclude
    monkeypatch.setattr(
        output, "conclude", lambda *a, **k: (shutil.copy("fed", "m"), conclude(*a, **k))
    )
    assert (rillet(*EVALUATE.split(), "--save", "m").status, load("m").rows_learned) == (2, 2000)


def test_nothing_replaces_the_file_of_a_running_learn(rillet, rain):
    library.NaiveBayes().save("m")
    with sole_writer(Path("m")):
        with pytest.raises(ModelFileError, match=r"^m is in use"):
            library.Braid().save("m")
        for flag in ("--save", "--report"):
            assert "m is in use" in rillet(*EVALUATE.split(), flag, "m", "--force").err
    assert load("m").name == "naive-bayes"
    library.Braid().save("m")


@pytest.mark.parametrize("command", WRITERS[::2])
def test_a_full_disk_leaves_the_earlier_file_whole(rillet, rain, monkeypatch, command):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    rillet(*command.split(), "out")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(os, "fsync", fail)
    assert "No space left" in rillet(*command.split(), "out", "--seed", 2).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_save_keeps_the_owner_group_and_mode(tmp_path):
    library.Braid().save(path := tmp_path / "m")
    owners = (1234, 2345) if os.geteuid() == 0 else (os.geteuid(), max(os.getgroups()))
    os.chown(path, *owners)
    path.chmod(0o640)
    library.Braid().save(path)
    assert (path.stat().st_uid, path.stat().st_gid, mode(path)) == (*owners, 0o640)


@pytest.mark.parametrize("exported_before", [False, True])
def test_an_export_of_a_private_model_is_private(rillet, rain, exported_before):
    rillet(*EVALUATE.split(), "--save", "m")
    if exported_before:
        rillet("export", "m", "--out", "out")
    Path("m").chmod(0o600)
    rillet("export", "m", "--out", "out")
    assert {mode(f"out/{name}") for name in ("exported.rillet", "src/model_image.c")} == {0o600}


def test_force_replaces_an_edited_file_of_an_export(rillet, rain):
    rillet(*EVALUATE.split(), "--save", "m")
    rillet("export", "m", "--out", "out")
    (header := Path("out/src/model.h")).write_text("mine")
    assert (rillet("export", "m", "--out", "out").status, header.read_text()) == (2, "mine")
    assert rillet("export", "m", "--out", "out", "--force").status == 0
    assert "model_start" in header.read_text()


def test_a_reader_that_has_the_model_open_on_windows_stops_no_learn(rillet, rain, monkeypatch):
    replace, tries = Path.replace, []

    def refuse_at_first(self, target):
        tries.append(target)
        if len(tries) % 3:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", refuse_at_first)
    assert (rillet("learn", rain, "--model", "m").status, load("m").rows_learned) == (0, 2000)


def test_a_save_empties_the_drive_s_cache_where_macos_offers_that(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: asked.append(command))
    library.Braid().save(tmp_path / "m")
    assert asked == [51, 51]
