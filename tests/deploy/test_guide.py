"""The manual's C programs and its way to firmware, run as they are printed."""

import os
import re
import sys
from pathlib import Path

import pytest
from exported import STRICT, need, run
from manual import DOCS, blocks, write_pump_csv

import rillet
from rillet.deploy.sources import CORE, needed_files

pytestmark = pytest.mark.slow


def c_program(page):
    [code] = [block.code for block in blocks(DOCS / page) if block.language == "c"]
    return code


def test_from_csv_to_firmware_and_back(tmp_path, monkeypatch):
    need("cmake", "make", "cc", "arm-none-eabi-gcc", "qemu-system-arm")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    write_pump_csv(tmp_path / "pump.csv")
    files, printed = {"c": "firmware/main.c", "cmake": "firmware/CMakeLists.txt"}, b""
    for language, code, why_not in blocks(DOCS / "devices.md"):
        if why_not:
            continue
        if "rillet extend" in code:
            host = rillet.load(tmp_path / "pump.rillet")
        if language in files:
            (tmp_path / files[language]).write_text(code)
        elif language == "sh":
            printed += run("sh", "-ec", code, cwd=tmp_path)
        elif language == "python":
            run(sys.executable, "-c", code, cwd=tmp_path)

    assert b"Identical     yes" in printed
    assert len(re.findall(rb"\b(9\d|100) of 100 right", printed)) == 3
    assert printed.count(b"starting from the export") == 1
    assert b"3,200" in printed
    assert (tmp_path / "libraries" / "pump" / "library.properties").exists()
    updated = rillet.load(tmp_path / "flash.bin", like=tmp_path / "firmware" / "pump")
    assert (updated.rows_learned, updated.classes[-1]) == (3300, "cold")
    for heat in [*range(100), *range(100), 71.5]:
        host.learn_one({"heat": heat, "valve": "open"}, "hot" if heat > 50 else "ok")
    assert rillet.load(tmp_path / "from-the-field.rillet").state_bytes() == host.state_bytes()


def test_the_c_example_runs_and_links_only_its_learner(tmp_path):
    (tmp_path / "main.c").write_text(c_program("c-api.md"))
    sources = {*needed_files("rillet_hoeffding_tree"), *needed_files("rillet_plastic_tree")}
    sections = "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"
    compiled = [source for source in sources if source.suffix == ".c"]
    run("cc", *STRICT, *sections, "-I", CORE / "include", "main.c", *compiled, cwd=tmp_path)

    assert run(tmp_path / "a.out") == b""
    symbols = run("nm", tmp_path / "a.out")
    assert b"rillet_hoeffding_tree" in symbols
    assert not re.search(rb"plastic|rl_review|doubles|checkpoint", symbols)


def test_the_new_learner_of_the_guide_learns(tmp_path):
    learner, example = c_program("contributing.md"), c_program("c-api.md")
    (tmp_path / "main.c").write_text(learner + example.replace("hoeffding_tree", "choosy_tree"))
    sources = [path for path in needed_files("rillet_hoeffding_tree") if path.suffix == ".c"]
    folders = "-I", CORE / "include", "-I", CORE / "src" / "trees"
    run("cc", *STRICT, *folders, "main.c", *sources, cwd=tmp_path)
    assert run(tmp_path / "a.out") == b""
