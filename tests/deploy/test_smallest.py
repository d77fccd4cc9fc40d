"""The smallest class of device: an arena of 1 KiB, and an 8-bit processor."""

import math
import re
import subprocess
import zlib
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from awkward import Case, hasty, teach_one
from exported import core_objects, need, run

import rillet
from rillet.deploy.sources import CORE
from rillet.learners.registry import NATIVE_LEARNERS
from rillet.model.model import runner_of

pytestmark = pytest.mark.slow


def as_in_c(model, truth, guess):
    if model.task == "regression":
        return truth, np.float32(guess)
    if model.task == "anomaly":
        return 0xFFFF, np.uint16(guess)
    code = runner_of(model).state.vocabulary.encode_label(truth, [])
    return code, np.uint16(0xFFFF if guess is None else model.classes.index(guess))


def learn_on_avr(model, rows, labels, later_budget, folder):
    """Teach the rows twice, with a new budget between, to the model and to its export."""
    need("avr-gcc", "simavr")
    rillet.export(model, folder)
    vocabulary, table, predicted = runner_of(model).state.vocabulary, [], []
    if model.task == "regression":
        labels = [int(label[-1]) + i % 7 / 8 for i, label in enumerate(labels[:-1])] + [math.nan]
    for again in (False, True):
        for row, label in zip(rows, labels, strict=True):
            truth, answer = as_in_c(model, label, model.predict_one(row))
            values = np.float32([*vocabulary.encode_row(row, []), truth])
            table += [] if again else [", ".join(map(hex, values.view(np.uint32)))]
            predicted.append(answer)
            teach_one(model, row, label)
        model.set_budget(later_budget)
    (folder / "rows.h").write_text(
        f"#define LATER_BUDGET {later_budget}\n"
        f"static const uint32_t ROWS[][MODEL_FEATURES + 1] PROGMEM = {{{{{'},{'.join(table)}}}}};\n"
    )
    gcc = ["avr-gcc", "-mmcu=atmega1284p", "-Os", "-Wall", "-Wextra", "-Werror"]
    gcc += ["-ffunction-sections", "-Wl,--gc-sections"]  # As the manual advises.
    own = [Path(__file__).with_name("avr.c"), *(folder / "src").glob("*.c")]
    run(*gcc, "-I.", "-Isrc", *own, *core_objects(folder, *gcc), "-o", "avr.elf", cwd=folder)
    command = ["simavr", "-m", "atmega1284p", "-f", "16000000", folder / "avr.elf"]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=300).stderr
    host = [zlib.crc32(np.array(predicted)), zlib.crc32(model.state_bytes())]
    return [int(word, 16) for word in re.findall("[0-9a-f]{8}", printed)], host


def as_floats(row):
    with np.errstate(over="ignore"):
        return {name: float(np.float32(v)) if type(v) is float else v for name, v in row.items()}


@pytest.mark.parametrize("learner", NATIVE_LEARNERS)
def test_an_8_bit_processor_computes_the_same(learner, tmp_path):
    # The regressor's rows take far longer to simulate.
    case = Case(
        rows=50 if learner == "braid-regressor" else 400, classes=4, categories=20, junk=0.02
    )
    rows, labels, _ = case.generate()
    model = hasty(NATIVE_LEARNERS[learner], case, slack=2500)
    later_budget = model.resource_usage().budget_bytes - 1200
    device, host = learn_on_avr(model, list(map(as_floats, rows)), labels, later_budget, tmp_path)
    assert device == host
    assert model.exhausted_at_row or learner.startswith(("braid", "naive-bayes", "anomaly"))


def test_a_date_s_hour_and_weekday_are_right_where_a_double_is_a_float(tmp_path):
    need("avr-gcc", "simavr")
    # A float holds these exactly, and none is within its rounding of a full hour.
    seconds = [
        (start + 3600 * hour + 1800) // 128 * 128
        for start in (-720_000_000, 1_800_000_000)
        for hour in range(0, 170, 5)
    ]
    moments = (datetime.fromtimestamp(each, UTC) for each in seconds)
    checks = (
        f"rillet_date_parts({each}.0, &hour, &day); "
        f"right += hour == {moment.hour} && day == {moment.weekday()};"
        for each, moment in zip(seconds, moments, strict=True)
    )
    (tmp_path / "main.c").write_text(f"""
        #include <avr/interrupt.h>
        #include <avr/sleep.h>
        #include "rillet.h"
        int main(void) {{
            double hour, day;
            int right = 0;
            {" ".join(checks)}
            UCSR0B = _BV(TXEN0);
            for (const char *c = right == {len(seconds)} ? "right\\n" : "wrong\\n"; *c; c++) {{
                loop_until_bit_is_set(UCSR0A, UDRE0);
                UDR0 = *c;
            }}
            cli();
            sleep_mode();
        }}
    """)
    sources = "main.c", CORE / "src" / "device" / "dates.c"
    run("avr-gcc", "-mmcu=atmega1284p", "-Os", "-I", CORE / "include", *sources, cwd=tmp_path)
    command = ["simavr", "-m", "atmega1284p", "-f", "16000000", tmp_path / "a.out"]
    assert "right" in subprocess.run(command, capture_output=True, text=True, timeout=60).stderr


def test_one_kibibyte_beats_the_majority_on_electricity(data):
    result = rillet.evaluate(rillet.HoeffdingTree(budget=1024), data("electricity.csv.gz"))
    assert result.compliant
    assert result.peak_bytes <= 1024
    assert result.accuracy > result.stream.majority_accuracy + 0.1


def test_that_model_runs_on_the_8_bit_processor(data, tmp_path):
    stream = rillet.open_stream(data("electricity.csv.gz"), max_rows=880)
    rows, labels = zip(*((as_floats(row), label) for row, label in stream), strict=True)
    model = rillet.HoeffdingTree(budget=1024, schema=stream.schema)
    device, host = learn_on_avr(model, rows, labels, 1024, tmp_path)
    assert device == host
