"""An exported folder goes on exactly as the Python model does, or says that it would not."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from awkward import Case, hasty
from exported import WARNINGS, build, pump, run

import rillet
from rillet.learners.registry import LEARNERS
from rillet.model.model import runner_of

# Reads rows of doubles that end in their label. Writes the embedded image, each prediction
# from the buffer, and the final image.
LEARN = """
#include <stdio.h>
#include <string.h>
#include "model.h"

_Alignas(4) static uint8_t buffer[MODEL_BUDGET];

int main(void)
{
    rillet_model model;
    if (model_self_test(buffer, sizeof buffer) != RILLET_OK) return 2;
    memset(buffer, 0xA5, sizeof buffer);
    if (model_start(&model, buffer, sizeof buffer) != RILLET_OK) return 3;
    fwrite(model_image, 1, sizeof model_image, stdout);
    double values[MODEL_FEATURES + 1];
    while (fread(values, sizeof values, 1, stdin)) {
        rillet_prediction prediction = {0};
        uint16_t label = (uint16_t)values[MODEL_FEATURES];
        if (rillet_learn_doubles(&model, values, MODEL_FEATURES, label, 1, &prediction) < 0)
            return 4;
        fwrite(&prediction.label, 2, 1, stdout);
    }
    fwrite(buffer, 1, rillet_used_bytes(&model), stdout);
    return 0;
}
"""

GUARDS = r"""
#include <stdio.h>
#include <string.h>
#include "model.h"

#define CHECK(condition) if (!(condition)) return printf("line %d\n", __LINE__), 1

_Alignas(4) static uint8_t buffer[MODEL_BUDGET + 4], before[sizeof buffer];
_Alignas(4) static uint8_t scratch[MODEL_SCRATCH_BYTES], slots[2][MODEL_SLOT_BYTES];

static bool read_slot(void *unused, unsigned slot, uint32_t at, void *to, uint32_t bytes)
{
    return !unused && memcpy(to, &slots[slot][at], bytes);
}

static bool write_slot(void *unused, unsigned slot, uint32_t at, const void *from, uint32_t bytes)
{
    return !unused && memcpy(&slots[slot][at], from, bytes);
}

int main(void)
{
    rillet_model model = {NULL, NULL, 0, NULL};
    CHECK(model_start(NULL, buffer, MODEL_BUDGET) == RILLET_BAD_ARGUMENT);
    CHECK(model_start(&model, NULL, MODEL_BUDGET) == RILLET_BAD_ARGUMENT);
    CHECK(model_start(&model, buffer + 2, MODEL_BUDGET) == RILLET_BAD_ARGUMENT);
    CHECK(model_start(&model, buffer, MODEL_BUDGET - 1) == RILLET_NO_MEMORY);
    CHECK(model_self_test(NULL, MODEL_BUDGET) == RILLET_BAD_ARGUMENT);
    CHECK(model_self_test(buffer + 1, MODEL_BUDGET) == RILLET_BAD_ARGUMENT);
    CHECK(model_self_test(buffer, MODEL_BUDGET - 1) == RILLET_NO_MEMORY);
    CHECK(!model.buffer && !memcmp(buffer, before, sizeof buffer));

    float values[MODEL_FEATURES];
    values[MODEL_FEATURE_HEAT] = 90;
    values[MODEL_FEATURE_VALVE] = MODEL_CATEGORY_VALVE_SHUT;
    rillet_prediction prediction = {0};
    CHECK(rillet_predict_image(model_config.learner, model_image, values, MODEL_FEATURES,
                               &prediction, scratch, sizeof scratch) == RILLET_OK);
    CHECK(prediction.label == MODEL_CLASS_HOT);

    CHECK(model_start(&model, buffer, MODEL_BUDGET) == RILLET_OK);
    CHECK(rillet_learn(&model, values, MODEL_FEATURES, MODEL_CLASSES + 1, 1, NULL) ==
          RILLET_BAD_LABEL);
    CHECK(rillet_learn(&model, values, MODEL_FEATURES, MODEL_CLASSES, 1, NULL) == RILLET_OK);
    CHECK(!model_class_name(MODEL_CLASSES)->length && !*model_class_name(RILLET_NO_LABEL)->utf8);

    rillet_storage storage = {read_slot, write_slot, NULL, NULL, MODEL_SLOT_BYTES};
    uint32_t used = rillet_used_bytes(&model);
    memcpy(before, buffer, used);
    CHECK(rillet_save_checkpoint(&model, &model_config, &storage) == RILLET_OK);
    CHECK(model_start(&model, buffer, MODEL_BUDGET) == RILLET_OK && memcmp(buffer, before, used));
    CHECK(rillet_load_checkpoint(&model, &model_config, &storage) == RILLET_OK);
    CHECK(!memcmp(buffer, before, used));
    return 0;
}
"""

# The least optimisation at which GCC fuses.
CAN_FUSE = ("-O1", "-fexpensive-optimizations", "-mfma")
FUSED = ("-std=c11", "-ffp-contract=fast", *CAN_FUSE)
WITHOUT_FLAGS = ("-std=gnu11", *CAN_FUSE, *WARNINGS)
UNSAFE = ("-std=c11", "-funsafe-math-optimizations")
# Without the macro, the core cannot refuse to compile.
FINITE = ("-std=c11", "-ffinite-math-only", "-U__FINITE_MATH_ONLY__")


def self_test(folder, flags):
    cpu = Path("/proc/cpuinfo")
    if "-mfma" in flags and not (cpu.exists() and " fma " in cpu.read_text()):
        pytest.skip("this is not an x86 processor with FMA")
    program = build(folder, (folder / "examples" / "self_test.c").read_text(), flags)
    return subprocess.run([program], capture_output=True, text=True, timeout=60).stdout.strip()


@pytest.mark.parametrize("warm_rows", [0, 400], ids=["untrained", "trained"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_the_export_goes_on_as_python_does(learner, warm_rows, tmp_path):
    case = Case(rows=1200, classes=5, junk=0.02)
    rows, labels, _ = case.generate()
    model = hasty(LEARNERS[learner], case, slack=2501)
    for row, label in zip(rows[:warm_rows], labels, strict=False):
        model.learn_one(row, label)
    rillet.export(model, tmp_path / "out")

    expected, encoded, vocabulary = model.state_bytes(), [], runner_of(model).state.vocabulary
    for row, label in zip(rows[warm_rows:], labels[warm_rows:], strict=True):
        encoded.append([*vocabulary.encode_row(row, []), vocabulary.encode_label(label, [])])
        predicted = model.predict_one(row)
        code = 0xFFFF if predicted is None else model.classes.index(predicted)
        expected += code.to_bytes(2, "little")
        model.learn_one(row, label)

    program = build(tmp_path / "out", LEARN)
    assert run(program, stdin=np.array(encoded).tobytes()) == expected + model.state_bytes()


def test_firmware_is_guarded_and_can_call_the_core(tmp_path):
    rillet.export(pump(), tmp_path / "out")
    assert run(build(tmp_path / "out", GUARDS)) == b""


def test_a_corrupt_image_is_not_started(tmp_path):
    rillet.export(pump(), tmp_path / "out")
    image = tmp_path / "out" / "src" / "model_image.c"
    flipped = re.sub(r"(\d+),\n};", lambda last: f"{int(last[1]) ^ 1}}};", image.read_text())
    image.write_text(flipped)
    main = """
        #include "model.h"
        _Alignas(4) static uint8_t buffer[MODEL_BUDGET];
        int main(void) {
            rillet_model model;
            return model_self_test(buffer, sizeof buffer) != RILLET_CORRUPT_IMAGE ||
                   model_start(&model, buffer, sizeof buffer) != RILLET_CORRUPT_IMAGE || buffer[0];
        }
    """
    assert run(build(tmp_path / "out", main)) == b""


@pytest.mark.slow
@pytest.mark.parametrize("flags", [FUSED, UNSAFE, FINITE], ids=["fused", "unsafe", "finite"])
class TestTheSelfTestCatchesOtherArithmetic:
    @pytest.mark.parametrize("learner", LEARNERS)
    def test_for_every_learner(self, learner, flags, tmp_path):
        rillet.export(pump(LEARNERS[learner], 8192), tmp_path / "out")
        assert self_test(tmp_path / "out", flags) == "self-test failed: rillet_status -12"

    def test_for_a_model_that_hardly_rounds(self, flags, tmp_path):
        schema = rillet.Schema({"valve": ["open"]}, classes=["ok"])
        rillet.export(rillet.NaiveBayes(budget=1024, schema=schema), tmp_path / "out")
        assert self_test(tmp_path / "out", flags) == "self-test failed: rillet_status -12"


@pytest.mark.slow
@pytest.mark.parametrize("learner", LEARNERS)
def test_gcc_does_not_fuse_when_it_is_given_no_flags(learner, tmp_path):
    rillet.export(pump(LEARNERS[learner], 8192), tmp_path / "out")
    assert self_test(tmp_path / "out", WITHOUT_FLAGS) == "self-test passed"
