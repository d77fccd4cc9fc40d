"""What export accepts, and what it does to the folder."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from exported import contents, pump

import rillet
from rillet.cli import main
from rillet.deploy.devices import footprints
from rillet.learners.registry import NATIVE_LEARNERS

MANIFEST = ".rillet-export.json"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run the export command beside some models, and give its status and message."""
    monkeypatch.chdir(tmp_path)
    pump().save("pump.rillet")
    pump(budget=None).save("unbounded.rillet")
    rillet.HoeffdingTree().save("blank.rillet")
    rillet.Schema(["a", "b"], spare_features=2).save("schema.json")

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["export", *arguments])
        return stopped.value.code, capsys.readouterr().err

    return run


def assert_refused(tmp_path, out, naming):
    before = contents(tmp_path)
    with pytest.raises(rillet.OptionError, match="another folder") as refusal:
        rillet.export(pump(), out)
    assert str(naming) in str(refusal.value)
    assert contents(tmp_path) == before


def test_the_command_writes_what_python_does_in_any_process(command, tmp_path):
    options = ["--name", "pump", "--layout", "arduino", "--budget", "3KiB"]
    subprocess.run(
        [sys.executable, "-m", "rillet", "export", "pump.rillet", "--out", "a/b", *options],
        check=True,
        capture_output=True,
    )
    rillet.export(pump(), "c", name="pump", layout="arduino", budget=3072)
    assert contents(tmp_path / "a" / "b") == contents(tmp_path / "c")
    assert "#define PUMP_BUDGET 3072ul" in Path("c/src/pump.h").read_text()


def test_a_blank_model_takes_a_schema(command):
    assert command("blank.rillet", "--out", "out", "--schema", "schema.json")[0] == 0
    header = Path("out/src/model.h").read_text()
    assert "#define MODEL_FEATURES 4\n" in header
    assert "#define MODEL_FIRST_SPARE 2\n" in header
    assert "No class is named yet" in header
    assert "No class is named yet" in Path("out/README.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.rillet"], "absent.rillet"),
        (["schema.json"], "schema.json"),
        (["blank.rillet"], "--schema"),
        (["blank.rillet", "--schema", "absent.json"], "absent.json"),
        (["pump.rillet", "--schema", "schema.json"], "another schema"),
        (["unbounded.rillet"], "--budget"),
        (["pump.rillet", "--budget", "none"], "no budget"),
        (["pump.rillet", "--budget", "100"], "minimum"),
        (["pump.rillet", "--budget", "lots"], "not a size"),
        (["pump.rillet", "--layout", "make"], "platformio"),
        (["pump.rillet", "--out", ""], "cannot name a folder"),
        (["pump.rillet", "--out", "pump.rillet/out"], "is not a folder"),
        (["pump.rillet", "--out", "new/" + "x" * 300], "could not be written"),
        *[
            (["pump.rillet", "--name", name], "cannot start a name")
            for name in ["", "2a", "a-b", "../a", "é", "_a", "a__b", "a_", "a\n", "a" * 33]
        ],
        *[
            (["pump.rillet", "--name", name], "clash")
            for name in ["rillet", "Rillet_a", "rl", "stdint", "features", "Arduino", "va"]
        ],
    ],
)
def test_bad_input_gives_one_message(command, tmp_path, arguments, message):
    before = contents(tmp_path)
    status, printed = command("--out", "out", *arguments)
    assert (status, printed.count("\n")) == (2, 1)
    assert message in printed
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "arguments", [{"model": object()}, {"out": None}, {"name": 3}, {"schema": ["a"]}]
)
def test_wrong_types_are_refused(tmp_path, arguments):
    with pytest.raises(rillet.OptionError):
        rillet.export(**{"model": pump(), "out": tmp_path} | arguments)


def test_the_model_is_not_changed(tmp_path):
    trained, blank = pump(rillet.AdaptiveRandomForest, "64KiB"), rillet.HoeffdingTree()
    before = trained.state_bytes()
    rillet.export(trained, tmp_path / "a", budget="4KiB")
    rillet.export(blank, tmp_path / "b", schema=rillet.Schema(2))
    assert (trained.state_bytes(), blank.schema) == (before, None)


def test_every_learner_has_been_measured_on_the_boards():
    assert footprints().keys() == {*NATIVE_LEARNERS, "front-end"}, "run python -m benchmarks boards"


def test_the_readme_gives_the_sizes(tmp_path):
    model = pump()
    rillet.export(model, tmp_path)
    readme = (tmp_path / "README.md").read_text()
    table = json.loads(
        Path(rillet.__file__).with_name("deploy").joinpath("footprints.json").read_text()
    )
    assert "| RAM | 2,048 |" in readme
    assert f"| Flash | {len(model.state_bytes()):,} |" in readme
    for board, sizes in table[model.name].items():
        figures = [f"{sizes[f'{part}_bytes']:,}" for part in ("flash", "full_flash", "stack")]
        assert f"| `{board}` | {' | '.join(figures)} |" in readme


def test_exporting_again_leaves_no_stale_files_and_keeps_the_user_s(tmp_path):
    again, fresh = tmp_path / "again", tmp_path / "fresh"
    rillet.export(pump(rillet.ShrubEnsemble, 8192), again, name="old", layout="arduino")
    (again / "src" / "notes.txt").write_text("mine")
    (again / "README.md").unlink()
    os.utime(again / "src" / "rillet.h", (1, 1))
    rillet.export(pump(), again)
    rillet.export(pump(), fresh)
    assert contents(again) == contents(fresh) | {"src/notes.txt": b"mine"}
    assert (again / "src" / "rillet.h").stat().st_mtime == 1


@pytest.mark.parametrize("name", ["README.md", "src/rillet.h", "src/old.c", MANIFEST])
def test_an_edited_file_is_kept(tmp_path, name):
    rillet.export(pump(), tmp_path, name="old")
    with (tmp_path / name).open("a") as file:
        file.write("mine")
    assert_refused(tmp_path, tmp_path, tmp_path / name)


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("kind", ["file", "folder", "link", "broken link"])
def test_a_foreign_file_is_kept(tmp_path, kind, earlier):
    out = tmp_path / "out"
    if earlier:
        rillet.export(pump(), out, name="old")
    path = out / "src" / "model.c"
    path.parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / "link").write_text("mine")
    if kind == "file":
        path.write_text("mine")
    elif kind == "folder":
        path.mkdir()
    else:
        path.symlink_to(tmp_path / kind)
    assert_refused(tmp_path, out, path)


def test_nothing_is_written_through_a_linked_folder(tmp_path):
    rillet.export(pump(), tmp_path / "out", name="old")
    (tmp_path / "out" / "src").rename(tmp_path / "elsewhere")
    (tmp_path / "out" / "src").symlink_to(tmp_path / "elsewhere")
    assert_refused(tmp_path, tmp_path / "out", tmp_path / "out" / "src")


def test_a_manifest_cannot_own_a_file_outside(tmp_path):
    rillet.export(pump(), tmp_path / "out")
    manifest = tmp_path / "out" / MANIFEST
    (tmp_path / "out" / "LICENSE").rename(tmp_path / "LICENSE")
    manifest.write_text(manifest.read_text().replace('"LICENSE"', '"../LICENSE"'))
    assert_refused(tmp_path, tmp_path / "out", manifest)


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "Disk full"), KeyboardInterrupt()])
@pytest.mark.parametrize(("step", "nth"), [("fsync", 3), ("replace", 2), ("replace", 12)])
def test_a_failure_midway_changes_nothing(tmp_path, monkeypatch, step, nth, failure, earlier):
    out = tmp_path / "a" / "out"
    if earlier:
        rillet.export(pump(), out, name="old")
    owner = os if step == "fsync" else Path
    before, calls, working = contents(tmp_path), [], getattr(owner, step)

    def fail_once(*arguments):
        calls.append(arguments)
        if len(calls) == nth:
            raise failure
        return working(*arguments)

    monkeypatch.setattr(owner, step, fail_once)
    with pytest.raises(rillet.OptionError if isinstance(failure, OSError) else KeyboardInterrupt):
        rillet.export(pump(), out)
    assert contents(tmp_path) == before
