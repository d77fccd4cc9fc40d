"""Building and running exported folders."""

import atexit
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

import rillet

WARNINGS = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
STRICT = ("-std=c11", *WARNINGS, "-Wshadow", "-Wconversion")

# Enough of Arduino's core to check a sketch's syntax.
ARDUINO_STUB = """
#include <math.h>
#define F(text) text
struct Port {
    void begin(long);
    template <class T> void print(T) {}
    template <class T> void println(T) {}
} extern Serial;
void delay(long);
"""

_objects = {}


def need(*tools):
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        pytest.skip(f"{', '.join(missing)} not installed")


def run(*command, stdin=b"", cwd=None):
    need(str(command[0]))
    done = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, timeout=300)
    assert done.returncode == 0, (done.stdout[-3000:] + done.stderr).decode(errors="replace")
    return done.stdout


def build(folder, main, flags=STRICT):
    """Link the folder's own sources and no others with the C text `main`."""
    sources, program = folder / "src", folder.with_suffix(".out")
    core = core_objects(folder, "cc", *flags)
    unit = folder.with_suffix(".c")  # One compiler run instead of five.
    unit.write_text("".join(f'#include "{path.name}"\n' for path in sources.glob("*.c")) + main)
    run("cc", *flags, "-I", sources, unit, *core, "-o", program)
    return program


def core_objects(folder, *compiler):
    """The folder's part of the core, compiled by this command."""
    sources = folder / "src"
    return [_object(path, sources, compiler) for path in sorted(sources.glob("rillet/*/*.c"))]


def readme_code(folder):
    [code] = re.findall(r"```c\n(.*?)```", (folder / "README.md").read_text(), re.S)
    return code


def flash_in_a_file():
    """The C text of the storage callbacks in deploy/firmware.c."""
    text = (Path(__file__).parent / "deploy" / "firmware.c").read_text().partition("int main")[0]
    return re.sub(r"static uint32_t buffer.*", "", text)


def contents(folder):
    """Every file's bytes, link's target and folder's presence."""
    return {
        path.relative_to(folder).as_posix(): (
            path.readlink() if path.is_symlink() else path.is_dir() or path.read_bytes()
        )
        for path in folder.rglob("*")
    }


def pump(learner=rillet.NaiveBayes, budget=2048):
    """A small model that says "hot" above 50."""
    model = learner(budget=budget)
    for i in range(200):
        heat = i * 37 % 100
        model.learn_one({"heat": heat, "valve": ["open", "shut"][i % 2]}, ["ok", "hot"][heat > 50])
    return model


def _object(source, include, compiler):
    """Core files are the same in every export, so each is compiled once."""
    key = source.read_bytes(), compiler
    if key not in _objects:
        target = Path(_objects_folder().name, f"{len(_objects)}.o")
        run(*compiler, "-I", include, "-c", source, "-o", target)
        _objects[key] = target
    return _objects[key]


@cache
def _objects_folder():
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    return folder
