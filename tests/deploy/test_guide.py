"""The manual's C programs and its way to firmware, run as they are printed."""

import re
from pathlib import Path

import pytest
from exported import STRICT, need, run
from manual import DOCS, Reader, blocks

import rillet
from rillet.deploy.sources import CORE, needed_files

pytestmark = pytest.mark.slow


def c_program(page):
    [code] = [block.code for block in blocks(DOCS / page) if block.language == "c"]
    return code


def test_from_recordings_to_firmware_and_back(tmp_path, monkeypatch, capfd):
    need("cmake", "make", "cc", "arm-none-eabi-gcc", "qemu-system-arm")
    monkeypatch.setenv("CFLAGS", "-Wall -Wextra -Werror")
    reader = Reader(tmp_path, monkeypatch, capfd)
    assert not reader.follow(DOCS / "tutorial-firmware.md")

    host = rillet.load("band.rillet")
    assert rillet.evaluate(host, "new-person").rows == 60
    for device in ("field.rillet", "taught.rillet"):
        assert rillet.load(device).state_bytes() == host.state_bytes()

    assert not reader.follow(DOCS / "devices.md")
    assert Path("libraries/pump/library.properties").exists()
    updated = rillet.load("flash.bin", like="firmware/band")
    assert (updated.rows_learned, updated.classes[-1]) == (1260, "clap")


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
