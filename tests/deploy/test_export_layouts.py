"""Each layout builds with its own tools, alone and beside a second model."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from exported import contents, need, pump, run

import rillet
from rillet.learners.registry import LEARNERS

pytestmark = pytest.mark.slow

ARDUINO = Path("/usr/share/arduino/hardware")

TWO_MODELS = """
#include "tree.h"
#include "fan.h"

alignas(4) static uint8_t buffer[TREE_BUDGET + FAN_BUDGET];

static bool both_work()
{
    static const float row[] = {20, 0};
    rillet_model tree, fan;
    return tree_self_test(buffer, sizeof buffer) == RILLET_OK &&
           fan_self_test(buffer, sizeof buffer) == RILLET_OK &&
           tree_start(&tree, buffer, TREE_BUDGET) == RILLET_OK &&
           fan_start(&fan, buffer + TREE_BUDGET, FAN_BUDGET) == RILLET_OK &&
           rillet_learn(&tree, row, TREE_FEATURES, 0, 1, NULL) == RILLET_OK &&
           rillet_learn(&fan, row, FAN_FEATURES, 0, 1, NULL) == RILLET_OK &&
           fan_category(FAN_FEATURE_VALVE, " shut ") == FAN_CATEGORY_VALVE_SHUT;
}
"""

# Unoptimised, GCC copies a struct with memcpy even when it is freestanding.
BARE_START = """
extern "C" void *memcpy(void *to, const void *from, size_t bytes)
{
    while (bytes--) ((char *)to)[bytes] = ((const char *)from)[bytes];
    return to;
}

extern "C" int reset() { return both_work(); }
"""


def export_two(folder, layout):
    """One is named as a file of the core is."""
    rillet.export(pump(rillet.HoeffdingTree), folder / "tree", name="tree", layout=layout)
    rillet.export(pump(), folder / "fan", name="fan", layout=layout)


def readme_code(folder, containing):
    blocks = re.findall(r"^```\w+\n(.*?)^```", (folder / "README.md").read_text(), re.M | re.S)
    [block] = [block for block in blocks if containing in block]
    return block


def cmake(folder, *options):
    need("make")
    run("cmake", "-S", folder, "-B", folder / "build", *options)
    run("cmake", "--build", folder / "build")


def test_cmake_runs_the_example_and_the_self_test(tmp_path, monkeypatch):
    need("cmake", "make", "cc")
    monkeypatch.setenv("CMAKE_BUILD_TYPE", "Unoptimised")
    rillet.export(pump(), tmp_path)
    printed = run("sh", "-ec", readme_code(tmp_path, "ctest"), cwd=tmp_path)
    assert b"0 tests failed out of 2" in printed
    assert b"predicted ok\n" in run(tmp_path / "build" / "example")


def test_the_readme_s_code_compiles(tmp_path):
    rillet.export(pump(), tmp_path)
    code = readme_code(tmp_path, "rillet_predict").encode()
    assert (
        run("cc", "-Werror", "-fsyntax-only", "-Isrc", "-xc", "-", stdin=code, cwd=tmp_path) == b""
    )


def test_two_models_link_into_cxx_firmware_without_a_c_library(tmp_path):
    need("arm-none-eabi-g++")
    export_two(tmp_path, "cmake")
    (tmp_path / "main.cpp").write_text(TWO_MODELS + BARE_START)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.13)
        project(firmware C CXX)
        add_subdirectory(tree)
        add_subdirectory(fan)
        add_executable(firmware main.cpp)
        target_link_libraries(firmware rillet::tree rillet::fan gcc)
        target_link_options(firmware PRIVATE -nostdlib -Wl,--gc-sections,--entry=reset)
    """)
    flags = "-mcpu=cortex-m0 -mthumb -ffreestanding -Wall -Wextra -Werror"
    cmake(
        tmp_path,
        "-DCMAKE_SYSTEM_NAME=Generic",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
        "-DCMAKE_C_COMPILER=arm-none-eabi-gcc",
        "-DCMAKE_CXX_COMPILER=arm-none-eabi-g++",
        f"-DCMAKE_C_FLAGS={flags}",
        f"-DCMAKE_CXX_FLAGS={flags} -fno-exceptions",
    )
    symbols = run("arm-none-eabi-nm", tmp_path / "build" / "firmware").decode()
    assert len(re.findall(r" T rillet_learn$", symbols, re.M)) == 1
    assert re.findall(r" [RT] (\w+)_image$", symbols, re.M) == ["fan", "tree"]
    assert "_class_name" not in symbols
    assert "checkpoint" not in symbols


def test_link_time_optimisation_does_not_fuse_the_core_in_a_caller_that_may(tmp_path):
    rillet.export(pump(), tmp_path)
    (tmp_path / "main.c").write_text("""
        #include "model.h"
        uint32_t buffer[MODEL_BUDGET / 4];
        int reset(const float *row, rillet_prediction *prediction) {
            rillet_model model;
            return model_self_test(buffer, sizeof buffer) || model_start(&model, buffer, 2048) ||
                   rillet_predict(&model, row, MODEL_FEATURES, prediction);
        }
    """)
    gcc = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mfloat-abi=hard"]
    gcc += ["-Os", "-flto", "-ffreestanding", "-Isrc"]
    sources = sorted((tmp_path / "src").rglob("*.c"))
    run(*gcc, "-std=c11", "-ffp-contract=off", "-c", *sources, cwd=tmp_path)
    objects = tmp_path.glob("*.o")
    run(*gcc, "-std=gnu11", "-nostdlib", "-ereset", "main.c", *objects, "-lgcc", cwd=tmp_path)
    code = run("arm-none-eabi-objdump", "-d", tmp_path / "a.out")
    assert b"vmul.f32" in code
    assert not re.search(rb"vfn?m[as]", code)


@pytest.mark.parametrize("second", [None, pump], ids=["alone", "beside categories"])
def test_the_core_has_categories_only_if_a_model_does(second, tmp_path):
    need("cmake", "cc")
    plain = rillet.NaiveBayes(budget=1024, schema=rillet.Schema(2))
    models = {"plain": plain} | ({"fan": second()} if second else {})
    project = "cmake_minimum_required(VERSION 3.13)\nproject(firmware C)\n"
    for name, model in models.items():
        rillet.export(model, tmp_path / name, name=name)
        project += f"add_subdirectory({name})\n"
    (tmp_path / "CMakeLists.txt").write_text(project)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    commands = json.loads((tmp_path / "build" / "compile_commands.json").read_text())
    assert {"RILLET_NO_CATEGORIES" in each["command"] for each in commands} == {not second}


def test_two_models_link_by_the_readme_s_plain_command(tmp_path):
    need("cc")
    export_two(tmp_path, "platformio")
    (tmp_path / "fan").rename(tmp_path / "other")
    main = f"#include <stdalign.h>\n{TWO_MODELS}int main(void) {{ return !both_work(); }}"
    (tmp_path / "main.c").write_text(main)
    commands = readme_code(tmp_path / "tree", "merged").replace("-O2", "-O0")
    run("sh", "-ec", commands, cwd=tmp_path)
    assert run(tmp_path / "program") == b""


def test_models_with_different_cores_do_not_compile_together(tmp_path):
    need("cc")
    export_two(tmp_path, "cmake")
    header = tmp_path / "fan" / "src" / "fan.h"
    header.write_text(re.sub("0x[0-9A-F]{8}ul", "0x1ul", header.read_text()))
    command = ["cc", "-E", "-include", "tree/src/tree.h", header]
    assert b"one release" in subprocess.run(command, cwd=tmp_path, capture_output=True).stderr


def test_a_folder_has_only_the_core_that_it_needs(tmp_path):
    core = {}
    for name, learner in LEARNERS.items():
        rillet.export(pump(learner, 8192), tmp_path / name)
        for path, content in contents(tmp_path / name / "src" / "rillet").items():
            assert core.setdefault(Path(path).name, content) == content
    assert not list((tmp_path / "ht").rglob("*shrub*"))
    assert not list((tmp_path / "shrubs").rglob("*forest*"))


def test_platformio_is_given_the_flags(tmp_path):
    rillet.export(pump(), tmp_path, name="pump", layout="platformio")
    library = json.loads((tmp_path / "library.json").read_text())
    assert "-ffp-contract=off" in library["build"]["flags"]
    assert (tmp_path / library["build"]["includeDir"] / library["headers"]).is_file()
    assert not (tmp_path / "CMakeLists.txt").exists()


def test_two_arduino_libraries_run_on_a_mega(tmp_path):
    need("arduino-builder", "avr-nm", "simavr")
    if not (ARDUINO / "arduino" / "avr").is_dir():
        pytest.skip("arduino-core-avr not installed")
    export_two(tmp_path / "libraries", "arduino")
    example = tmp_path / "libraries" / "fan" / "examples" / "KeepLearning" / "KeepLearning.ino"
    # The example, but with a second model, and then a sleep without interrupts, which ends simavr.
    ending = """
        stopOnError(tree_self_test(buffer, sizeof buffer));
        Serial.print(F("shut is "));
        Serial.println((int)fan_category(FAN_FEATURE_VALVE, " shut "));
        Serial.flush();
        asm volatile("cli\\n sleep");
    }"""
    sketch = tmp_path / "sketch" / "sketch.ino"
    sketch.parent.mkdir()
    sketch.write_text("#include <tree.h>\n" + example.read_text().rstrip("}\n") + ending)
    (tmp_path / "build").mkdir()
    run(
        *["arduino-builder", "-hardware", "/usr/share/arduino-builder", "-hardware", ARDUINO],
        *["-tools", "/usr/bin", "-libraries", tmp_path / "libraries"],
        *["-fqbn", "arduino:avr:mega:cpu=atmega2560", "-build-path", tmp_path / "build"],
        # Debian's core does not compile with Debian's avr-gcc without this.
        *["-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__", sketch],
    )
    program = tmp_path / "build" / "sketch.ino.elf"
    assert re.search(rb" [Tt] fan_image", run("avr-nm", program))
    command = ["simavr", "-m", "atmega2560", "-f", "16000000", program]
    printed = subprocess.run(command, capture_output=True, timeout=120).stderr
    assert re.search(rb"self-test passed.*predicted label 0.*shut is 1", printed, re.S)
