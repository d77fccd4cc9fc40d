"""A device's flash outlives its firmware: updates, rollbacks, and the way back to a model file."""

import copy
import shutil
from pathlib import Path

import numpy as np
import pytest
from exported import build, contents, pump, run

import rillet
from rillet import Braid, HoeffdingTree, NaiveBayes, RilletWarning, Schema, export, load

PROGRAM = Path(__file__).with_name("firmware.c").read_text()
RELEASED = Path(__file__).parents[1] / "release" / "0.1.0"
OK, OTHER_FEATURES, NO_CHECKPOINT, OTHER_MODEL = 0, -8, -10, -13
CLOSED = Schema({"heat": "numeric", "valve": ["open", "shut"]}, classes=["ok", "hot"])

FIELD = [(heat, heat % 2, int(heat > 30)) for heat in range(0, 100, 3)]
COLD = [(-40 - i, 2, 2) for i in range(20)]


class Device:
    def __init__(self, folder):
        self.folder, self.flash, self.programs = folder, folder / "flash.bin", {}
        self.flash.write_bytes(b"\xff" * 32768)

    def export(self, version, model, **options):
        export(model, self.folder / version, **options)
        self.programs[version] = build(self.folder / version, PROGRAM)
        return self.folder / version

    def boot(self, version, rows=()):
        """The load's status, and the image at the end."""
        printed = run(self.programs[version], stdin=np.float64(rows).tobytes(), cwd=self.folder)
        status, _, image = printed.partition(b"\n")
        return int(status), image


@pytest.fixture
def device(tmp_path):
    return Device(tmp_path)


def taught(model, rows):
    model = copy.deepcopy(model)
    for heat, valve, label in rows:
        row = {"heat": heat, "valve": ["open", "shut", "ajar"][valve]}
        model.learn_one(row, ["ok", "hot", "cold"][label])
    return model


def extended(model, **names):
    model = copy.deepcopy(model)
    model.extend(**(names or {"classes": ["cold"], "categories": {"valve": ["ajar"]}}))
    return model


def test_a_retrained_model_starts_afresh_and_a_rollback_finds_its_own(device):
    first, retrained = pump(), taught(pump(), FIELD[:5])
    v1, v2 = device.export("v1", first), device.export("v2", retrained)
    in_the_field = taught(first, FIELD).state_bytes()
    assert device.boot("v1", FIELD) == (NO_CHECKPOINT, in_the_field)
    assert device.boot("v2") == (OTHER_MODEL, retrained.state_bytes())
    with pytest.warns(RilletWarning, match="started from another model"):
        assert load(device.flash, like=v2).state_bytes() == in_the_field

    device.boot("v2", FIELD[:1])
    assert device.boot("v1") == (OK, in_the_field)
    assert load(device.flash, like=v2).rows_learned == 206
    for like in (v1, first):
        with pytest.warns(RilletWarning, match="an earlier is used"):
            assert load(device.flash, like=like).state_bytes() == in_the_field


@pytest.mark.parametrize("model", [pump(), NaiveBayes(budget=2048, schema=CLOSED)])
def test_the_same_model_exported_again_keeps_its_checkpoint(model, device):
    v1 = device.export("v1", model, budget=1900)
    _, image = device.boot("v1", FIELD)
    model.save(device.folder / "saved")
    device.export("larger", device.folder / "saved", budget=4096)
    device.export("from_the_copy", v1 / "exported.rillet")
    assert device.boot("larger") == device.boot("from_the_copy") == (OK, image)


@pytest.mark.parametrize("learner", [Braid, HoeffdingTree])
@pytest.mark.parametrize("schema", [CLOSED, None], ids=["closed", "open"])
def test_an_export_that_continues_another_keeps_what_was_learned(learner, schema, device):
    first = taught(learner(budget=4096, schema=schema), FIELD[:20])
    v1 = device.export("v1", first)
    device.boot("v1", FIELD)
    second = taught(extended(first), COLD[:1])
    device.export("unrelated", second)
    assert device.boot("unrelated")[0] == OTHER_FEATURES

    v2 = device.export("v2", second, continues=v1, budget=6000)
    expected = taught(first, FIELD)
    expected.set_budget(6000)
    expected = extended(expected)
    assert device.boot("v2") == (OK, expected.state_bytes())
    assert load(device.flash, like=v2).state_bytes() == expected.state_bytes()

    # A device may skip an update.
    device.export("v3", taught(second, FIELD), continues=v2, budget=6000)
    expected = taught(expected, COLD)
    assert device.boot("v3", COLD) == device.boot("v3") == (OK, expected.state_bytes())
    back = load(device.flash, like=device.folder / "v3")
    rows = [{"heat": -50, "valve": "ajar"}, {"heat": 10}, {"heat": 90}]
    assert list(back.predict_many(rows)) == ["cold", "ok", "hot"]


def test_a_class_that_the_device_met_is_not_taken_for_an_appended_one(device):
    v1 = device.export("v1", pump())
    device.boot("v1", COLD)
    v2 = device.export("v2", extended(pump(), classes=["wet"]), continues=v1)
    assert device.boot("v2")[0] == OTHER_FEATURES
    with pytest.raises(rillet.ModelFileError, match="class of its own"):
        load(device.flash, like=v2)

    with pytest.warns(RilletWarning, match="no name"):
        back = load(device.flash, like=v1)
    device.export("v3", extended(back, classes=["wet"]), continues=v1)
    assert device.boot("v3") == (OK, extended(back, classes=["wet"]).state_bytes())


def test_a_checkpoint_of_the_first_release_is_loaded_only_by_an_export_that_continues_it(device):
    exported, dump = RELEASED / "device" / "exported.rillet", RELEASED / "device" / "flash.bin"
    slots = dump.read_bytes()
    half = len(slots) // 2
    device.flash.write_bytes(slots[:half].ljust(16384) + slots[half:].ljust(16384))
    device.export("v1", exported)
    assert device.boot("v1")[0] == OTHER_MODEL
    device.export("v2", exported, continues=exported)
    assert device.boot("v2") == (OK, load(dump, like=exported).state_bytes())

    (device.folder / "in_place").mkdir()
    shutil.copy(exported, device.folder / "in_place")
    device.export("in_place", exported, force=True)
    assert device.boot("in_place") == device.boot("v2")


def swapped():
    return taught(NaiveBayes(budget=2048), [(90, 0, 1), (10, 1, 0)])


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (swapped, "class 0 was 'ok', and is now 'hot'"),
        (lambda: taught(NaiveBayes(), [(1, 1, 0), (1, 0, 1)]), "'valve': category 0 was 'open'"),
        (
            lambda: taught(NaiveBayes(), [(1, 0, 0), (1, 1, 0)]),
            "class 1 was 'hot', and is now missing",
        ),
        (
            lambda: NaiveBayes(schema=Schema(["heat", "valve"])),
            "'valve' was nominal, and is now numeric",
        ),
        (lambda: NaiveBayes(schema=Schema(["heat", "valve", "flow"])), "had 2 values"),
        (lambda: NaiveBayes(schema=Schema(["heat", "flow"])), "feature 1 was 'valve'"),
        (lambda: pump(HoeffdingTree), "learner was naive-bayes"),
        (lambda: taught(NaiveBayes(on_full="freeze"), FIELD), "on_full was 'adapt'"),
        (lambda: pump(budget=1500), "--budget of at least 2048"),
    ],
)
def test_an_export_that_could_not_continue_is_refused(model, said, tmp_path):
    export(pump(), tmp_path)
    before = contents(tmp_path)
    with pytest.raises(rillet.OptionError, match=said):
        export(model(), tmp_path, continues=tmp_path)
    assert contents(tmp_path) == before


def test_firmware_cannot_continue_an_older_layout(tmp_path):
    small = shutil.copy(RELEASED / "braids" / "small.rillet", tmp_path / "exported.rillet")
    with pytest.raises(rillet.OptionError, match="rillet import"):
        export(small, tmp_path / "out", continues=small)


def test_an_export_over_an_older_layout_is_not_told_to_continue_it(rillet):
    Path("old").mkdir()
    shutil.copy(RELEASED / "braids" / "small.rillet", "old/exported.rillet")
    pump().save("new.rillet")
    done = rillet("export", "new.rillet", "--out", "old", "--force")
    assert (done.status, "without --continues" in " ".join(done.err.split())) == (0, True)


def test_the_commands_say_when_devices_would_start_again(rillet, tmp_path):
    pump().save("v1.rillet")
    shutil.copy("v1.rillet", "v2.rillet")
    assert rillet("extend", "v2.rillet", "--class", "cold").status == 0

    def warns(*arguments):
        done = rillet("export", *arguments, "--out", "firmware")
        assert done.status == 0
        return "start again" in done.err

    assert not warns("v1.rillet")
    assert not warns("v1.rillet", "--budget", "4KiB")
    assert warns("v1.rillet")
    assert not warns("v2.rillet", "--continues", "firmware")
    once = contents(tmp_path / "firmware")
    assert not warns("v2.rillet", "--continues", "firmware")
    assert not warns("v2.rillet")
    assert contents(tmp_path / "firmware") == once
    assert warns("v1.rillet")


def test_only_an_export_as_it_was_left_can_be_continued(rillet):
    pump().save("pump.rillet")
    rillet("export", "pump.rillet", "--out", "v1")
    Path("rows.csv").write_text("heat,valve,y\n1,open,ok\n")
    assert "copy" in rillet("extend", "v1/exported.rillet", "--class", "cold").err
    assert "copy" in rillet("learn", "rows.csv", "--model", "v1/exported.rillet").err

    shutil.copy("v1/exported.rillet", "copy.rillet")
    assert rillet("extend", "copy.rillet", "--class", "cold").status == 0
    assert (
        "class of its own"
        in rillet("export", "copy.rillet", "--out", "v2", "--continues", "v1").err
    )
    extended(pump()).save("v1/exported.rillet")
    for earlier in ("pump.rillet", "copy.rillet", "v1"):
        done = rillet("export", "copy.rillet", "--out", "v3", "--continues", earlier)
        assert done.status == 2
        assert "not an unchanged export" in done.err


def test_the_same_model_gains_a_larger_budget_if_it_continues_itself(device):
    v1 = device.export("v1", pump(Braid))
    device.boot("v1", FIELD)
    device.export("v2", pump(Braid), budget=4096, continues=v1)
    expected = taught(pump(Braid), FIELD)
    expected.set_budget(4096)
    assert device.boot("v2") == (OK, expected.state_bytes())


@pytest.mark.filterwarnings("default::rillet.RilletWarning")
def test_import_writes_a_model_file_and_replaces_nothing_else(device, rillet):
    device.export("v1", pump())
    _, image = device.boot("v1", FIELD)
    done = rillet("import", "flash.bin", "--like", "v1", "--save", "field.rillet")
    assert (done.status, load("field.rillet").state_bytes()) == (0, image)
    assert "234 rows" in done.err
    assert rillet("inspect", "flash.bin", "--like", "v1", "--json").json["rows_learned"] == 234
    for taken in ("flash.bin", "v1/exported.rillet", "v1/README.md", "field.rillet"):
        assert rillet("import", "flash.bin", "--like", "v1", "--save", taken).status == 2

    Path("arena.bin").write_bytes(image)
    done = rillet("import", "arena.bin", "--like", "v1", "--save", "field.rillet", "--force")
    assert done.status == 0
    assert "no checksum" in done.err


def test_a_slot_lowers_the_budget_until_every_checkpoint_fits(rillet, tmp_path):
    pump(Braid, 8192).save("pump.rillet")
    assert "8,160 bytes" in rillet("export", "pump.rillet", "--out", "out", "--slot", "8KiB").err
    main = """
        #include "model.h"
        int main(void) {
            return MODEL_SLOT_BYTES != 8192 || RILLET_SLOT_BYTES(MODEL_BUDGET) != 8192;
        }
    """
    assert run(build(tmp_path / "out", main)) == b""
    assert rillet("export", "pump.rillet", "--out", "out", "--slot", "12KiB").status == 0
    assert load("out/exported.rillet").resource_usage().budget_bytes == 8192

    for slot in ("lots", "8000", "0", "64KB"):
        assert "erase sectors" in rillet("export", "pump.rillet", "--out", "o", "--slot", slot).err
    least = rillet("export", "pump.rillet", "--out", "o", "--slot", "256").err.split()[-2]
    assert rillet("export", "pump.rillet", "--out", "o", "--slot", int(least) - 256).status == 2
    assert rillet("export", "pump.rillet", "--out", "o", "--slot", least).status == 0
