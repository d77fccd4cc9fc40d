"""An exported anomaly detector scores as the host does, and Braid's firmware has its novelty."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from awkward import Case, hasty
from exported import ARDUINO_STUB, build, flash_in_a_file, pump, readme_code, run

from rillet import AnomalyDetector, Braid, FrontEnd, Schema, export, load
from rillet.model.model import runner_of

CASE = Case(rows=900, numeric=4, junk=0.02)

# For each row of doubles, writes as floats: the label, score and shares from the exported image,
# the leading features or else -1, and the score from learning it. Then writes the final image.
SCORE = """
#include <stdio.h>

_Alignas(4) static uint8_t buffer[MODEL_BUDGET], scratch[MODEL_SCRATCH_BYTES];

int main(void)
{
    rillet_model model;
    if (model_self_test(buffer, sizeof buffer) || model_start(&model, buffer, sizeof buffer))
        return 2;
    double values[MODEL_FEATURES];
    while (fread(values, sizeof values, 1, stdin)) {
        float out[2 + MODEL_FEATURES + MODEL_MOST_LEADING + 1], *next = out + 2 + MODEL_FEATURES;
        size_t leading[MODEL_MOST_LEADING];
        rillet_prediction kept = {.shares = out + 2, .capacity = MODEL_FEATURES}, learning = {0};
        if (rillet_predict_image_doubles(model_config.learner, model_image, values, MODEL_FEATURES,
                                         &kept, scratch, sizeof scratch) ||
            rillet_learn_doubles(&model, values, MODEL_FEATURES, RILLET_NO_LABEL, 1, &learning) ||
            (kept.score > MODEL_THRESHOLD) != (kept.label == RILLET_ALARM))
            return 3;
        out[0] = kept.label;
        out[1] = kept.score;
        for (size_t k = 0, count = model_leading_features(kept.shares, leading);
             k < MODEL_MOST_LEADING; k++)
            *next++ = k < count ? (float)leading[k] : -1;
        *next = learning.score;
        fwrite(out, sizeof out, 1, stdout);
    }
    fwrite(buffer, 1, rillet_used_bytes(&model), stdout);
    return 0;
}
"""

# After the README's code and the flash of firmware.c: one boot, which prints each row's alarm.
BOOT = """
int main(void)
{
    FILE *file = fopen("flash.bin", "r+b");
    rillet_storage flash = {read_flash, write_flash, NULL, file, SLOT_BYTES};
    float row[MODEL_FEATURES];
    if (!start(&flash)) return 2;
    while (fread(row, sizeof row, 1, stdin)) {
        const char *feature = on_row(row);
        if (is_commissioned) puts(feature ? feature : "-");
    }
    return !(is_commissioned || finish_commissioning(&flash)) || fclose(file);
}
"""

NOVELTY = """
#include <stdio.h>

_Alignas(4) static uint8_t scratch[MODEL_SCRATCH_BYTES];

int main(void)
{
    float row[MODEL_FEATURES], novelty;
    while (fread(row, sizeof row, 1, stdin)) {
        if (rillet_novelty_image(model_image, row, MODEL_FEATURES, &novelty, scratch,
                                 sizeof scratch))
            return 2;
        fwrite(&novelty, sizeof novelty, 1, stdout);
    }
    return 0;
}
"""


def test_the_export_scores_explains_and_learns_as_the_host_does(tmp_path, rillet):
    rows, *_ = CASE.generate()
    model, later = hasty(AnomalyDetector, CASE, slack=2501, false_alarm_rate=0.05), rows[300:]
    model.learn_many(rows[:300])
    model.save("model.rillet")
    export(model, tmp_path / "out")
    encoded = [runner_of(model).state.vocabulary.encode_row(row, []) for row in later]

    printed = run(build(tmp_path / "out", SCORE), stdin=np.array(encoded).tobytes())

    found = np.frombuffer(printed, np.float32, 11 * len(later)).reshape(len(later), -1)
    assert found[:, 0].tolist() == model.predict_many(later).tolist()
    assert found[:, 1].tolist() == model.score_many(later).tolist()
    assert found[:, 2:7] == pytest.approx(model.explain_many(later), abs=1e-6)
    assert found[:, 10].tolist() == model.score_then_train(later).tolist()
    assert printed[found.nbytes :] == model.state_bytes()

    usual = [i for i, row in enumerate(encoded) if np.isfinite(row).all() and found[i, 0]]
    Path("rows.jsonl").write_text("".join(json.dumps(later[i]) + "\n" for i in usual))
    answers = rillet("predict", "rows.jsonl", "--model", "model.rillet", "--output", "jsonl").out
    names = list(later[0])
    assert len(usual) > 20
    assert [list(json.loads(line)["leading_features"]) for line in answers.splitlines()] == [
        [names[int(j)] for j in found[i, 7:10] if j >= 0] for i in usual
    ]


def test_the_readme_s_commissioning_outlives_a_restart_and_an_update(tmp_path, rillet):
    schema = Schema({'heat "*/': "numeric", "flow": "numeric", "valve": ["open", "shut"]})
    host = AnomalyDetector(budget=4096, schema=schema)
    host.save("pump.rillet")
    Path("flash.bin").write_bytes(b"\xff" * 32768)

    def firmware(version, *options):
        assert rillet("export", "pump.rillet", "--out", version, *options).status == 0
        return build(tmp_path / version, readme_code(tmp_path / version) + flash_in_a_file() + BOOT)

    def boot(program, rows):
        return run(program, stdin=np.float32(rows).tobytes(), cwd=tmp_path).decode().splitlines()

    normal = np.float32(np.random.default_rng(0).normal([50, 3, 0], [2, 0.2, 0], (1000, 3)))
    normal[::2, 2] = 1
    host.learn_many(
        [[*row[:2], ["open", "shut"][int(row[2])]] for row in normal.tolist()], normal=True
    )
    first, trials = firmware("v1"), [[50, 3, 0], [90, 3, 1], [50, -9, 0]] * 1000
    alarms = ["-", 'heat "*/', "flow"] * 1000
    assert boot(first, normal) == []
    assert boot(first, trials) == alarms
    assert rillet("import", "flash.bin", "--like", "v1", "--save", "field.rillet").status == 0
    assert load("field.rillet").state_bytes() == host.state_bytes()

    refused = rillet("extend", "pump.rillet", "--class", "dry")
    assert (refused.status, "has no classes" in refused.err) == (2, True)
    assert "class" not in rillet("extend", "pump.rillet", "--category", "valve=ajar").err
    assert boot(firmware("v2", "--continues", "v1"), trials) == alarms
    host.extend(categories={"valve": ["ajar"]})
    assert load("flash.bin", like="v2").state_bytes() == host.state_bytes()


@pytest.mark.parametrize(
    "schema",
    [Schema({"a": "numeric", "b": "hashed"}, classes=["fine", "faulty"]), Schema(FrontEnd(2, 32))],
    ids=["rows", "signal"],
)
def test_the_examples_build(schema, tmp_path):
    folder = tmp_path / "out"
    export(AnomalyDetector(budget=8192), folder, schema=schema)
    example = (folder / "examples" / "example.c").read_text()
    assert re.match(rb"self-test passed\ncommissioned\nscore 0\.", run(build(folder, example)))

    check = "-fsyntax-only", "-Wall", "-Werror", "-I", folder / "src", "-x"
    run("cc", *check, "c", "-", stdin=readme_code(folder).encode())
    export(AnomalyDetector(budget=8192), folder, schema=schema, layout="arduino")
    sketch = (folder / "examples" / "Commission" / "Commission.ino").read_text()
    run("g++", *check, "c++", "-", stdin=(ARDUINO_STUB + sketch).encode())


def test_only_braid_s_firmware_that_asks_for_novelty_has_it(tmp_path):
    model, folder, rows = pump(Braid, 8192), tmp_path / "braid", [[20, 0], [900, 1]]
    export(model, folder)
    found = np.frombuffer(run(build(folder, NOVELTY), stdin=np.float32(rows).tobytes()), np.float32)
    assert found.tolist() == [model.novelty_one([20, "open"]), model.novelty_one([900, "shut"])]

    [novelty] = folder.rglob("*novelty.c")
    novelty.unlink()
    assert run(build(folder, (folder / "examples" / "example.c").read_text()))
    export(AnomalyDetector(budget=4096), tmp_path / "detector", schema=Schema(2))
    export(pump(), tmp_path / "bayes")
    assert not [*tmp_path.rglob("*novelty*"), *tmp_path.glob("bayes/src/rillet/braid")]
