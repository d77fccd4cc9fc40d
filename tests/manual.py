"""The manual's pages, and following their examples as a reader would."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stderr
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest

from rillet.cli import main

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]

FENCED = re.compile(
    r'^(?:<!-- (not run|varies): ([^\n]+) -->\n)?```(\w*)(?: title="(.+?)")?\n(.*?)^```',
    re.M | re.S,
)

# A block that has the word needs the package.
EXTRAS = {
    "attenmlp|AttenMLP": "torch",
    "capymoa": "capymoa",
    "lightgbm": "lightgbm",
    r"\briver\b": "river",
    "sklearn": "sklearn",
    "rillet study": "distributed",
}


class Block(NamedTuple):
    mark: str
    why: str
    language: str
    file: str
    code: str


def blocks(page):
    return [Block(*found) for found in FENCED.findall(page.read_text("utf-8"))]


def is_example(block):
    return block.language in ("python", "sh") and not block.file and block.mark != "not run"


def missing_for(code):
    packages = [package for words, package in EXTRAS.items() if re.search(words, code)]
    java = ["Java"] if "capymoa" in packages and not shutil.which("java") else []
    return [package for package in packages if not find_spec(package)] + java


def steady_lines(text, varies):
    """Without what changes from run to run: speeds, and so the widths of a table."""
    cells_before_speed = None
    for line in text.splitlines():
        cells = re.split(r" {2,}", line.strip())
        if "Rows/s" in cells or not line.strip():
            cells_before_speed = cells.index("Rows/s") if "Rows/s" in cells else None
        if steady := " ".join(cells[:cells_before_speed]).strip("─"):
            yield re.sub(r"\d[\d,]*", "0", steady) if varies else steady


def is_shown(output, printed):
    """Whether the block is what was printed, with any lines in place of each ``...``."""
    shown, real = (steady_lines(each, output.mark == "varies") for each in (output.code, printed))
    pattern = "".join("(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown)
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in real)) is not None


class Reader:
    """Works in what looks like a fresh clone, with rillet installed."""

    def __init__(self, folder, monkeypatch, capfd):
        self._patch, self._capfd = monkeypatch, capfd
        (folder / "examples").symlink_to(ROOT / "examples")
        monkeypatch.chdir(folder)
        monkeypatch.setenv("COLUMNS", "80")
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def follow(self, page):
        """Gives the packages for lack of which an example was left out."""
        lacking, printed, files = set(), None, ""
        for block in blocks(page):
            if block.file:
                Path(block.file).write_text(block.code)
                files = block.code
            elif block.language == "text" and printed is not None:
                assert is_shown(block, printed), f"{page.name} does not show this:\n{printed}"
            elif is_example(block):
                lacking.update(missing := missing_for(block.code + files))
                printed = None if missing else self._run(block)
        return lacking

    def _run(self, block):
        with redirect_stderr(sys.stdout):
            (self._run_python if block.language == "python" else self._run_shell)(block.code)
        printed = self._capfd.readouterr().out
        # A learner that fails is only a row of a command's table.
        assert not re.search(r"\bFailed\b|failed:|Traceback", printed), printed
        return printed

    def _run_python(self, code):
        if "capymoa" in code:  # Java cannot be stopped once it has started.
            subprocess.run([sys.executable, "-c", code], check=True, timeout=300)
            return
        self._patch.syspath_prepend(Path.cwd())
        exec(code, {})

    def _run_shell(self, code):
        for line in re.sub(r"\\\n|(?<=\|)\n", " ", code).splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "cd":
                self._patch.chdir(*arguments)
            elif program == "rillet" and not re.search(r"[|<>$&;]", line):
                with pytest.raises(SystemExit) as stopped:  # A process would take a second.
                    main(arguments)
                assert stopped.value.code == 0, line
            else:
                sys.stdout.flush()
                shell = ["bash", "-e", "-o", "pipefail", "-c", line]
                subprocess.run(shell, stderr=subprocess.STDOUT, check=True, timeout=300)
