"""Whatever happens during a save, the earlier file stays whole."""

import copy
import errno
import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from modelfiles import facts

import rillet

SAVE_ANOTHER = """
import os, resource, signal, sys, rillet
model = rillet.NaiveBayes(schema=rillet.Schema(100))
{mishap}
try:
    model.save(sys.argv[1])
except rillet.ModelFileError as error:
    print(error)
"""


def save_in_a_process(path, mishap):
    arguments = [sys.executable, "-B", "-c", SAVE_ANOTHER.format(mishap=mishap), path]
    return subprocess.run(arguments, capture_output=True, text=True)


def names_beside(path):
    return sorted(each.name for each in path.parent.iterdir())


def test_a_kill_leaves_the_old_file_and_does_not_hinder_the_next_save(model, path):
    before = path.read_bytes()
    killed = save_in_a_process(path, "os.fsync = lambda _: signal.raise_signal(signal.SIGKILL)")
    assert (killed.returncode, path.read_bytes()) == (-signal.SIGKILL, before)
    assert len(list(path.parent.glob(".rillet-*.tmp"))) == 1
    rillet.NaiveBayes().save(path)
    assert rillet.load(path).name == "naive-bayes"


def test_running_out_of_room_leaves_the_old_file_and_no_litter(model, path):
    before = path.read_bytes()
    failed = save_in_a_process(path, "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))")
    assert failed.stdout.startswith(f"{path}: it cannot be written (File too large).")
    assert (path.read_bytes(), names_beside(path)) == (before, [path.name])


@pytest.mark.parametrize(
    ("mishap", "raised"),
    [
        (OSError(errno.ENOSPC, "Full"), rillet.ModelFileError),
        (KeyboardInterrupt, KeyboardInterrupt),
    ],
)
def test_a_failure_before_the_rename_leaves_the_old_file(model, path, monkeypatch, mishap, raised):
    def fail(descriptor):
        raise mishap

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        rillet.NaiveBayes().save(path)
    assert (facts(rillet.load(path)), names_beside(path)) == (facts(model), [path.name])


def test_writers_in_one_folder_do_not_mix_their_files(tmp_path):
    def save_and_load(seed):
        rillet.NaiveBayes(seed=seed).save(tmp_path / str(seed))
        rillet.NaiveBayes(seed=seed).save(tmp_path / "shared")
        return rillet.load(tmp_path / str(seed)).seed, rillet.load(tmp_path / "shared").name

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(save_and_load, range(60))) == [(i, "naive-bayes") for i in range(60)]
    assert len(names_beside(tmp_path / "shared")) == 61


def test_permissions_are_the_old_files_or_the_usual_ones(model, path):
    (usual := path.with_name("usual")).touch()
    assert path.stat().st_mode == usual.stat().st_mode
    path.chmod(0o604)
    model.save(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o604


def test_a_link_is_followed_and_kept(model, path):
    (link := path.with_name("latest")).symlink_to(path.name)
    (dangling := path.with_name("next")).symlink_to("new")
    for each in (link, dangling):
        rillet.NaiveBayes().save(each)
        assert each.is_symlink()
    assert rillet.load(path).name == rillet.load(path.with_name("new")).name == "naive-bayes"


def test_only_a_regular_file_is_replaced(model, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    for name, cause in [("pipe", "pipe"), (".", "folder"), ("a/b", "No such"), ("loop", "links")]:
        with pytest.raises(rillet.ModelFileError, match=cause):
            model.save(tmp_path / name)
    assert names_beside(tmp_path / "pipe") == ["loop", "model.rillet", "pipe"]
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("name", ["newdir/", "newdir/.", "model.rillet/"])
def test_the_name_of_a_folder_is_refused(model, path, name):
    with pytest.raises(rillet.ModelFileError, match="names a folder"):
        model.save(f"{path.parent}/{name}")
    assert names_beside(path) == [path.name]


@pytest.mark.parametrize("count", [np.int64(5), np.uint64(2**64 - 1)])
def test_rows_read_may_be_any_integer(model, path, count):
    model.rows_read = count
    model.save(path)
    assert rillet.load(path).rows_read == int(count)


def test_equal_models_give_equal_files(model, path):
    rillet.load(path).save(again := path.with_name("x" * 255))
    assert again.read_bytes() == path.read_bytes()


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("user_data", v) for v in ([], {1: 2}, {"a": {1}}, {"a": float("nan")}, nested(33))),
        ("user_data", {"a": "b" * 65_536}),
        *(("rows_read", value) for value in (-1, 1.5, 2**64)),
    ],
)
def test_notes_that_would_not_come_back_are_refused(model, path, name, value):
    before = path.read_bytes()
    setattr(model, name, value)
    with pytest.raises(rillet.ModelFileError, match=name):
        model.save(path)
    assert path.read_bytes() == before


def test_a_copy_has_its_own_user_data_and_keeps_a_subclass():
    class Tagged(rillet.NaiveBayes):
        pass

    model = Tagged()
    model.tag, model.user_data["site"] = "mine", ["north"]
    shallow, deep = copy.copy(model), copy.deepcopy(model)
    shallow.user_data["more"] = 1
    shallow.user_data["site"].append("east")
    deep.user_data["site"].append("south")
    assert (type(deep), deep.tag, model.user_data) == (Tagged, "mine", {"site": ["north"]})
