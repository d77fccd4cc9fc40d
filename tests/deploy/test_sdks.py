"""The CMake layout under stand-ins for Zephyr and ESP-IDF, which pass flags as those SDKs do."""

import json
import re
import subprocess

import pytest
from exported import need, pump, run

import rillet

pytestmark = pytest.mark.slow

BOARD = "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16"
SDK_FLAGS = f"{BOARD} -ffreestanding -Wall -Wextra -Wdouble-promotion -Werror"

MAIN = """
#include "pump.h"
#include "fan.h"

static uint32_t buffer[2048];

/* Unoptimised, GCC copies a struct with memcpy even when it is freestanding. */
void *memcpy(void *to, const void *from, size_t bytes)
{
    while (bytes--) ((char *)to)[bytes] = ((const char *)from)[bytes];
    return to;
}

int reset(void)
{
    static const float row[] = {20, 0};
    rillet_model model;
    return pump_self_test(buffer, sizeof buffer) || fan_self_test(buffer, sizeof buffer) ||
           fan_start(&model, buffer, sizeof buffer) ||
           rillet_learn(&model, row, FAN_FEATURES, 0, 1, NULL);
}
"""

LINK = f"""
file(WRITE ${{CMAKE_BINARY_DIR}}/empty.c "")
add_executable(firmware ${{CMAKE_BINARY_DIR}}/empty.c)
target_compile_options(firmware PRIVATE {BOARD})
target_link_options(firmware PRIVATE {BOARD} -nostdlib -Wl,--gc-sections,--entry=reset)
"""

# Flags come only through zephyr_interface, C99 among them. `app` is made before the modules are
# added, each from where its zephyr/module.yml says, and is linked whole.
ZEPHYR = f"""
project(Zephyr-Kernel C)
add_library(zephyr_interface INTERFACE)
target_compile_options(zephyr_interface INTERFACE {SDK_FLAGS} -std=c99)
target_link_libraries(zephyr_interface INTERFACE gcc)
add_library(app STATIC main.c)
target_link_libraries(app PUBLIC zephyr_interface)
foreach(module ${{EXTRA_ZEPHYR_MODULES}})
  file(READ ${{module}}/zephyr/module.yml yml)
  string(REGEX MATCH "^name: ([A-Za-z0-9_]+)\\nbuild:\\n  cmake: ([^\\n]+)\\n$" matched "${{yml}}")
  add_subdirectory(${{module}}/${{CMAKE_MATCH_2}} modules/${{CMAKE_MATCH_1}})
endforeach()
{LINK}
target_link_libraries(firmware PRIVATE -Wl,--whole-archive app -Wl,--no-whole-archive)
"""

# A component is read twice. The first time is in script mode, and ends at its registration.
IDF_REQUIREMENTS = """
macro(idf_component_register)
  set(registered 1 PARENT_SCOPE)
  return()
endmacro()
function(expand)
  include(${COMPONENT_DIR}/CMakeLists.txt)
endfunction()
expand()
if(NOT registered)
  message(FATAL_ERROR "not a component")
endif()
"""
IDF = f"""
project(firmware C)
set(ESP_PLATFORM 1)
function(idf_component_register)
  cmake_parse_arguments(given "" "" "SRCS;INCLUDE_DIRS" ${{ARGN}})
  get_filename_component(name ${{COMPONENT_DIR}} NAME)
  add_compile_options({SDK_FLAGS} -std=gnu17)
  add_library(__idf_${{name}} STATIC ${{given_SRCS}})
  target_include_directories(__idf_${{name}} PUBLIC ${{given_INCLUDE_DIRS}})
  set(COMPONENT_LIB __idf_${{name}} PARENT_SCOPE)
endfunction()
foreach(name components/pump main)
  set(COMPONENT_DIR ${{CMAKE_SOURCE_DIR}}/${{name}})
  execute_process(
    COMMAND ${{CMAKE_COMMAND}} -DESP_PLATFORM=1 -DCOMPONENT_DIR=${{COMPONENT_DIR}}
    -P requirements.cmake WORKING_DIRECTORY ${{CMAKE_SOURCE_DIR}} COMMAND_ERROR_IS_FATAL ANY)
  add_subdirectory(${{COMPONENT_DIR}})
endforeach()
target_link_libraries(__idf_main PRIVATE __idf_pump)
{LINK}
target_link_libraries(firmware PRIVATE -Wl,--undefined=reset __idf_main gcc)
"""
IDF_MAIN = """
idf_component_register(SRCS ../main.c)
add_subdirectory(fan)
target_link_libraries(${COMPONENT_LIB} PRIVATE rillet::fan)
"""


def configure(folder, project, *options):
    need("make", "arm-none-eabi-gcc")
    (folder / "main.c").write_text(MAIN)
    (folder / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.20)\n{project}")
    run(
        *["cmake", "-S", folder, "-B", folder / "build", "-DCMAKE_SYSTEM_NAME=Generic"],
        *["-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY", "-DCMAKE_C_COMPILER=arm-none-eabi-gcc"],
        *["-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options],
    )
    commands = json.loads((folder / "build" / "compile_commands.json").read_text())
    return [each["command"] for each in commands if "/src/" in each["file"]]


def export_two(pump_folder, fan_folder):
    rillet.export(pump(), pump_folder, name="pump")
    rillet.export(rillet.NaiveBayes(budget=1024, schema=rillet.Schema(2)), fan_folder, name="fan")


def check_builds_for_the_board(folder, commands):
    assert len(commands) > 40
    for command in commands:
        assert BOARD in command
        assert re.findall(r"-std=\w+|-ffp-contract=\w+", command)[-2:] == [
            "-std=c11",
            "-ffp-contract=off",
        ]
        assert "RILLET_NO_CATEGORIES" not in command
    run("cmake", "--build", folder / "build")
    program = folder / "build" / "firmware"
    assert b"Tag_CPU_arch: v7E-M" in run("arm-none-eabi-readelf", "-A", program)
    assert run("arm-none-eabi-nm", program).count(b" T rillet_learn\n") == 1


def test_a_zephyr_module_beside_a_plain_subdirectory(tmp_path):
    export_two(tmp_path / "pump", tmp_path / "fan")
    project = f"{ZEPHYR}add_subdirectory(fan)\ntarget_link_libraries(app PRIVATE rillet::fan)"
    commands = configure(tmp_path, project, f"-DEXTRA_ZEPHYR_MODULES={tmp_path / 'pump'}")
    check_builds_for_the_board(tmp_path, commands)


def test_an_esp_idf_component_beside_a_plain_subdirectory(tmp_path):
    export_two(tmp_path / "components" / "pump", tmp_path / "main" / "fan")
    (tmp_path / "main" / "CMakeLists.txt").write_text(IDF_MAIN)
    (tmp_path / "requirements.cmake").write_text(IDF_REQUIREMENTS)
    check_builds_for_the_board(tmp_path, configure(tmp_path, IDF))


def test_armclang_is_given_nan(tmp_path):
    rillet.export(pump(), tmp_path / "pump")
    project = """
        project(firmware C)
        add_library(zephyr_interface INTERFACE)
        set(CMAKE_C_COMPILER_ID ARMClang)
        add_subdirectory(pump)
    """
    assert {"-ffp-mode=full" in command for command in configure(tmp_path, project)} == {True}


@pytest.mark.parametrize("compiler", ["clang", "arm-none-eabi-gcc"])
def test_a_build_without_nan_names_the_flag_that_it_needs(compiler, tmp_path):
    need(compiler)
    rillet.export(pump(), tmp_path)
    command = [
        compiler,
        "-ffinite-math-only",
        "-E",
        "-Isrc",
        "src/rillet/model/rillet_model_step.c",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode
    assert b"-ffp-mode=full" in done.stderr
