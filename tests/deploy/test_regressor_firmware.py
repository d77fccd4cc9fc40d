"""An exported regressor gives the host's values and intervals, by the code of its own README."""

import re
from pathlib import Path

import numpy as np
import pytest
from exported import ARDUINO_STUB, build, flash_in_a_file, need, pump, readme_code, run

from rillet import (
    Braid,
    BraidRegressor,
    FrontEnd,
    RilletWarning,
    Schema,
    evaluate,
    export,
    load,
    open_stream,
)
from rillet.deploy import boards

SCHEMA = Schema({'heat "*/': "numeric", "flow": "numeric", "valve": ["open", "shut"]})

# After the README's code and the flash of firmware.c: one boot. Each STEP is given a line of
# standard input, which ends with the target, and its estimate is written.
BOOT = """
int main(void)
{
    FILE *file = fopen("flash.bin", "r+b");
    rillet_storage flash = {read_flash, write_flash, NULL, file, SLOT_BYTES};
    struct { VALUE values[WIDTH]; TARGET target; } line;
    estimate found;
    if (!start()) return 2;
    rillet_load_checkpoint(&model, &model_config, &flash);
    while (fread(line.values, sizeof line.values, 1, stdin) &&
           fread(&line.target, sizeof line.target, 1, stdin)) {
        if (STEP(line.values, line.target, &found)) fwrite(&found, sizeof found, 1, stdout);
    }
    return rillet_save_checkpoint(&model, &model_config, &flash) || fclose(file);
}
"""

FROM_FLASH = """
#include <stdio.h>

_Alignas(4) static uint8_t scratch[MODEL_SCRATCH_BYTES];

int main(void)
{
    float row[MODEL_FEATURES];
    rillet_prediction found = {0};
    while (fread(row, sizeof row, 1, stdin)) {
        if (rillet_predict_image(model_config.learner, model_image, row, MODEL_FEATURES, &found,
                                 scratch, sizeof scratch))
            return 2;
        fwrite((float[]){found.value, found.low, found.high, MODEL_COVERAGE}, 4, 4, stdout);
    }
    return 0;
}
"""


def readings(count, offset=0.0, seed=0):
    """Rows as firmware has them, and targets of which some are missing."""
    random = np.random.default_rng(seed)
    rows = np.float32(np.c_[random.normal([50, 3], [9, 1], (count, 2)), np.arange(count) % 2])
    targets = np.float32(rows @ [0.1, 1, 2] + random.normal(0, 0.1, count)) + np.float64(offset)
    targets[5::17] = np.nan
    return rows, targets


def named(rows):
    return [[*row[:2], ["open", "shut"][int(row[2])]] for row in rows.tolist()]


def taught(model, rows, targets):
    """The value and interval from before each row, once there are any."""
    found = []
    for x, y in zip(rows, targets, strict=True):
        if model.rows_learned:
            found.append([model.predict_one(x), *model.predict_interval_one(x)])
        model.learn_one(x, y)
    return np.array(found)


def booted(folder, rows, targets, step="on_row"):
    """The estimates of the README's code, which must take the arrays' own types."""
    types = [{4: "float", 8: "double"}[each.itemsize] for each in (rows, targets)]
    names = {"VALUE": types[0], "TARGET": types[1], "WIDTH": rows.shape[1], "STEP": step}
    defined = "".join(f"#define {name} {text}\n" for name, text in names.items())
    program = build(folder, readme_code(folder) + flash_in_a_file() + defined + BOOT)
    if not (flash := folder.with_name("flash.bin")).exists():
        flash.write_bytes(b"\xff" * 32768)
    lines = b"".join(x.tobytes() + y.tobytes() for x, y in zip(rows, targets, strict=True))
    return np.frombuffer(run(program, stdin=lines, cwd=folder.parent), targets.dtype).reshape(-1, 3)


def test_the_readme_s_code_outlives_a_restart_and_an_update(tmp_path, rillet):
    host, (rows, targets) = BraidRegressor(budget=4096, schema=SCHEMA), readings(600)
    host.save("pump.rillet")
    assert rillet("export", "pump.rillet", "--out", "v1").status == 0
    found = booted(tmp_path / "v1", rows[:300], np.float32(targets[:300]))
    assert np.array_equal(found, np.float32(taught(host, named(rows[:300]), targets[:300])))
    assert rillet("import", "flash.bin", "--like", "v1", "--save", "field.rillet").status == 0
    assert load("field.rillet").state_bytes() == host.state_bytes()

    assert rillet("extend", "pump.rillet", "--category", "valve=ajar").status == 0
    options = "--out", "v2", "--continues", "v1", "--budget", "6000"
    assert rillet("export", "pump.rillet", *options).status == 0
    host.set_budget(6000)
    host.extend(categories={"valve": ["ajar"]})
    found = booted(tmp_path / "v2", rows[300:], np.float32(targets[300:]))
    assert np.array_equal(found, np.float32(taught(host, named(rows[300:]), targets[300:])))
    assert load("flash.bin", like="v2").state_bytes() == host.state_bytes()


def test_a_target_with_a_large_offset_keeps_its_digits(tmp_path):
    host, (rows, targets) = BraidRegressor(budget=4096, schema=SCHEMA), readings(400, 1.7e9)
    taught(host, named(rows[:200]), targets[:200])
    export(host, folder := tmp_path / "out")

    found = booted(folder, np.float64(rows[200:]), targets[200:])

    assert np.array_equal(found, taught(host, named(rows[200:]), targets[200:]))
    assert np.nanmean(abs(found[:, 0] - targets[200:])) < 1
    printed = run(build(folder, (folder / "examples" / "example.c").read_text()))
    assert re.search(rb"predicted 1(7000000|6999999)\d\d\.\d\d", printed)


@pytest.mark.parametrize(("offset", "kind"), [(0, np.float32), (1e9, np.float64)])
def test_a_window_learns_its_latest_target(offset, kind, tmp_path):
    host = BraidRegressor(budget=8192, schema=Schema(FrontEnd(3, 16, 4)))
    samples, targets = readings(1600, offset)
    targets[np.arange(1600) % 41 > 2] = np.nan

    def learned(first):
        ends = range(15, 800)
        windows = [host.push(sample) for sample in samples[first : first + 800]][15:]
        latest = [targets[first + end - 15 : first + end + 1] for end in ends]
        latest = [np.append(np.nan, each[~np.isnan(each)])[-1] for each in latest]
        host.new_recording()
        return taught(host, [window.x for window in windows[::4]], latest[::4])

    learned(0)
    export(host, tmp_path / "out")
    found = booted(tmp_path / "out", samples[800:], kind(targets[800:]), "on_sample")
    assert np.array_equal(found, kind(learned(800)))


def test_it_predicts_from_flash(tmp_path):
    host = BraidRegressor(budget=4096, coverage=0.75, schema=SCHEMA)
    rows, targets = readings(300)
    taught(host, named(rows), targets)
    export(host, tmp_path / "out")
    printed = run(build(tmp_path / "out", FROM_FLASH), stdin=rows.tobytes())
    expected = np.c_[host.predict_many(named(rows)), host.predict_interval_many(named(rows))]
    assert printed == np.float32(np.c_[expected, np.full(300, 0.75)]).tobytes()


@pytest.mark.parametrize("schema", [SCHEMA, Schema(FrontEnd(2, 32))], ids=["rows", "signal"])
def test_the_examples_build_and_speak_of_no_classes(schema, tmp_path):
    folder = tmp_path / "out"
    for layout in ("cmake", "platformio"):
        export(BraidRegressor(budget=8192), folder, schema=schema, layout=layout)
        assert "class" not in (folder / "README.md").read_text().lower()
    printed = run(build(folder, (folder / "examples" / "example.c").read_text()))
    assert printed.startswith(b"self-test passed\nno prediction yet\npredicted 1, from ")

    export(BraidRegressor(budget=8192), folder, schema=schema, layout="arduino")
    sketch = (folder / "examples" / "KeepLearning" / "KeepLearning.ino").read_text()
    check = "-fsyntax-only", "-Wall", "-Werror", "-I", folder / "src", "-x", "c++", "-"
    run("g++", *check, stdin=(ARDUINO_STUB + sketch).encode())


def test_a_classifier_s_export_has_no_code_for_regression(tmp_path):
    export(pump(Braid, 8192), tmp_path, layout="micropython")
    assert not list(tmp_path.glob("src/**/*regress*"))


def test_a_board_with_junk_and_missing_targets_is_identical(rillet):
    need(*boards.BOARDS["rv32imc"].missing_tools())
    rows, targets = readings(400, 1.7e9)
    rows[7::31, 0], targets[50] = np.nan, 1e30
    lines = (",".join(map(str, [*x, y])) + "\n" for x, y in zip(named(rows), targets, strict=True))
    Path("rows.csv").write_text("heat,flow,valve,level\n" + "".join(lines).replace("nan", ""))
    schema = Schema({"heat": "numeric", "flow": "numeric", "valve": "nominal"}, target="level")
    (host := BraidRegressor(budget=4096, schema=schema)).save("new.rillet")

    options = "--board", "rv32imc", "--doubles", "--save", "board.rillet", "--json"
    assert rillet("emulate", "new.rillet", "rows.csv", *options).json["identical"]

    with pytest.warns(RilletWarning, match="Row 51 of"):
        evaluate(host, open_stream("rows.csv", task="regression", schema=schema))
    assert load("board.rillet").state_bytes() == host.state_bytes()
