"""The front end on boards and in exports."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from exported import ARDUINO_STUB, STRICT, build, core_objects, need, pump, run
from recordings import CHANNELS, labelled_lines

import rillet
from rillet import AnomalyDetector, BraidRegressor, FrontEnd, Schema, evaluate, load, open_stream
from rillet.deploy import boards
from rillet.deploy.emulation import emulate

pytestmark = pytest.mark.slow

FOOTPRINTS = json.loads(Path(boards.__file__).with_name("footprints.json").read_text())


def new(front_end, budget=8003):
    return rillet.NaiveBayes(budget=budget, schema=Schema(front_end, classes=["rest", "wave"]))


@pytest.mark.parametrize(
    ("board", "compact"), [("cortex-m4f", True), ("cortex-m0", True), ("rv32imc", False)]
)
def test_a_board_makes_the_host_s_windows_from_raw_samples(board, compact, tmp_path):
    need(*boards.BOARDS[board].missing_tools())
    header, *lines = labelled_lines([("rest", 900), ("", 70), ("wave", 1500)])
    lines[300:305] = [",0.1234,1e9,rest\n"] * 5
    lines[1200:1400] = [f",{line.partition(',')[2]}" for line in lines[1200:1400]]
    (tmp_path / "1.csv").write_text("".join([header, *lines[:1700]]))
    (tmp_path / "2.csv").write_text("".join([header, *lines[1700:]]))
    model = new(FrontEnd(CHANNELS, 128, compact=compact))

    report = emulate(model, rillet.open_stream(tmp_path, schema=model.schema), board)

    assert report["identical"], report
    assert (report["rows"], report["ram_bytes"]) == (13 + 9 + 11, 8003)
    own = report["front_end"]
    assert own["instructions_per_window"]["mean"] < report["instructions_per_row"]["mean"]
    if run(boards.BOARDS[board].tool("gcc"), "-dumpversion").startswith(b"12.2"):
        quoted = FOOTPRINTS["front-end"][board]["flash_bytes"]
        assert own["flash_bytes"] == pytest.approx(quoted, rel=0.02), "measure signal-boards again"


def test_a_detector_s_board_takes_every_window_and_is_saved(rillet):
    need(*boards.BOARDS["cortex-m4f"].missing_tools())
    Path("run.csv").write_text("".join(labelled_lines([("rest", 1500), ("", 70), ("wave", 300)])))
    host = AnomalyDetector(budget=9000, schema=Schema(FrontEnd(CHANNELS, 32), target="activity"))
    host.save("new.rillet")

    options = "--target", "activity", "--board", "cortex-m4f", "--save", "board.rillet", "--json"
    report = json.loads(rillet("emulate", "new.rillet", "run.csv", *options).out)

    assert (report["identical"], report["rows"]) == (True, 115)
    evaluate(host, open_stream("run.csv", task="anomaly", target="activity", schema=host.schema))
    assert load("board.rillet").state_bytes() == host.state_bytes()


def test_a_regressor_s_board_keeps_the_digits_of_scarce_targets(rillet):
    need(*boards.BOARDS["cortex-m4f"].missing_tools())
    header, *lines = labelled_lines([("rest", 900), ("wave", 900)])
    targets = [1e9 + i / 700 if i % 50 == 0 else "" for i in range(len(lines))]
    lines = [f"{line.rpartition(',')[0]},{y}\n" for line, y in zip(lines, targets, strict=True)]
    Path("run.csv").write_text("".join([header, *lines]))
    host = BraidRegressor(budget=12000, schema=Schema(FrontEnd(CHANNELS, 32), target="activity"))
    host.save("new.rillet")

    options = "--board", "cortex-m4f", "--doubles", "--save", "board.rillet", "--json"
    report = rillet("emulate", "new.rillet", "run.csv", *options).json

    assert (report["identical"], report["rows"]) == (True, 2 * 36 - 1)
    evaluate(host, open_stream("run.csv", task="regression", schema=host.schema))
    assert load("board.rillet").state_bytes() == host.state_bytes()


@pytest.mark.parametrize("layout", ["cmake", "arduino"])
def test_the_example_learns_a_window(layout, tmp_path):
    folder = tmp_path / "out"
    rillet.export(new(FrontEnd(["a x", "*/"], 32)), folder, layout=layout)
    [example] = folder.glob("examples/**/[eK]*.*")
    if layout == "arduino":
        source = (ARDUINO_STUB + example.read_text()).encode()
        run("g++", "-fsyntax-only", "-Werror", "-I", folder / "src", "-x", "c++", "-", stdin=source)
        return
    assert b"learned a window: rillet_status 0" in run(build(folder, example.read_text()))
    [snippet] = re.findall(r"```c\n(.*?)```", (folder / "README.md").read_text(), re.S)
    run(
        "cc", *STRICT, "-fsyntax-only", "-I", folder / "src", "-x", "c", "-", stdin=snippet.encode()
    )


def test_the_self_test_covers_the_front_end_on_an_8_bit_processor_too(tmp_path):
    need("avr-gcc", "simavr")
    rillet.export(new(FrontEnd(2, 64, compact=True), budget=4000), tmp_path)
    (tmp_path / "main.c").write_text(
        '#include <avr/io.h>\n#include <avr/sleep.h>\n#include "model.h"\n'
        "static uint32_t buffer[MODEL_BUDGET / 4];\n"
        "static void say(char c) { while (!(UCSR0A & 1 << UDRE0)) {} UDR0 = c; }\n"
        "int main(void) { UCSR0B = 1 << TXEN0; say('=');\n"
        "say(model_self_test(buffer, sizeof buffer) == RILLET_OK ? 'Y' : 'N'); say('\\n');\n"
        'say(0); __asm__("cli"); sleep_mode(); }\n'
    )
    gcc = ["avr-gcc", "-mmcu=atmega1284p", "-Os", "-Wall", "-Wextra", "-Werror"]
    own = ["main.c", *(tmp_path / "src").glob("*.c")]
    run(*gcc, "-Isrc", *own, *core_objects(tmp_path, *gcc), "-o", "avr.elf", cwd=tmp_path)
    command = ["simavr", "-m", "atmega1284p", "-f", "16000000", tmp_path / "avr.elf"]
    assert "=Y" in subprocess.run(command, capture_output=True, text=True, timeout=300).stderr


def test_a_slot_holds_only_the_learner_and_other_models_have_no_front_end(tmp_path):
    front_end = FrontEnd(CHANNELS, 256)
    rillet.export(new(front_end, "32KiB"), tmp_path / "a", slot="8KiB")
    exported = rillet.load(tmp_path / "a" / "exported.rillet")
    assert exported.resource_usage().budget_bytes == 8192 - 32 + front_end.nbytes
    with pytest.raises(rillet.OptionError, match="another window"):
        rillet.export(
            new(FrontEnd(CHANNELS, 128), "32KiB"), tmp_path / "b", continues=tmp_path / "a"
        )
    rillet.export(pump(), tmp_path / "c")
    assert not list(tmp_path.glob("c/src/rillet/signal/*"))
