"""The manual's examples run as printed, its references are whole, and its links lead somewhere."""

import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import pytest
import typer.main
from manual import DOCS, FENCED, PAGES, ROOT, blocks, write_pump_csv

import rillet
from rillet.cli import main
from rillet.cli.app import app
from rillet.learners.registry import ALL_LEARNERS

# The reasons that follow "<!-- not run:" on each page, in order.
NOT_RUN = {
    "README.md": ["builds or checks the project"],
    "contributing.md": ["builds or checks the project"],
    "data.md": ["downloads", "a benchmark"],
    "devices.md": ["needs MicroPython", "needs your own program"],
    "evaluate.md": ["needs a file with times"],
    "feeds.md": ["never ends"],
    "index.md": ["installs packages"],
    "segments.md": ["downloads"],
    "studies.md": ["needs a cluster", "needs a cluster"],
}
# Their blocks make their figures, from the public streams.
BENCHMARKS = {"benchmarks.md", "segment-benchmarks.md", "speed.md", "study-results.md"}
# It needs cross-compilers, so tests/deploy/test_guide.py runs it.
FIRMWARE = {"devices.md"}

# A block that has the word needs the package.
EXTRAS = {
    "attenmlp|AttenMLP|--sweep": "torch",
    "capymoa": "capymoa",
    "lightgbm": "lightgbm",
    r"\briver\b": "river",
    "sklearn": "sklearn",
    "rillet study|trial/results": "distributed",
}


def name_of(page):
    return page.name


def text_of(name):
    return (DOCS / name).read_text("utf-8")


def shell_lines(code):
    return code.replace("\\\n", " ").splitlines()


def examples(page):
    return [
        block
        for block in blocks(page)
        if block.language in ("python", "sh") and not block.why_not_run
    ]


def missing_for(code):
    packages = [package for words, package in EXTRAS.items() if re.search(words, code)]
    java = ["Java"] if "capymoa" in packages and not shutil.which("java") else []
    return [package for package in packages if not find_spec(package)] + java


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with the files that the manual names, and a program called sensor."""
    write_pump_csv(tmp_path / "pump.csv")
    header, *rows = (tmp_path / "pump.csv").read_text().splitlines(keepends=True)
    numbered = [f"r{number},{row}" for number, row in enumerate(rows[:200])]
    (tmp_path / "readings.csv").write_text(f"id,{header}" + "".join(numbered))
    (tmp_path / "sensor").write_text("#!/bin/sh\ncat readings.csv\n")
    (tmp_path / "sensor").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    for programs in (Path(sys.executable).parent, tmp_path):
        monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    return tmp_path


def run_python(code):
    if "capymoa" in code:  # Java cannot be stopped once it has started.
        subprocess.run([sys.executable, "-c", code], check=True, timeout=300)
        return
    exec(code, sys.modules["printed"].__dict__)


def run_shell(code):
    for line in shell_lines(code):
        program, *arguments = shlex.split(line, comments=True)
        if program == "rillet" and not re.search(r"[|<>$&;]", line):
            with pytest.raises(SystemExit) as stopped:  # A process would take a second to start.
                main(arguments)
            assert stopped.value.code == 0, line
        else:
            subprocess.run(["bash", "-e", "-o", "pipefail", "-c", line], check=True, timeout=300)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples(page) and page.name not in BENCHMARKS | FIRMWARE],
    ids=name_of,
)
def test_the_examples_run(page, folder, monkeypatch, capfd):
    files = dict(re.findall(r"`(\w+\.toml)`:\n\n```toml\n(.*?)```", page.read_text(), re.S))
    for name, text in files.items():
        (folder / name).write_text(text)
    lacking = set()
    for language, code, _ in examples(page):
        if missing := missing_for(code + "".join(files[name] for name in files if name in code)):
            lacking.update(missing)
        elif language == "python":
            # A module of its own, so that the classes of an example can be pickled.
            monkeypatch.setitem(sys.modules, "printed", type(sys)("printed"))
            run_python(code)
        else:
            run_shell(code)
    # A learner that fails is only a row of a command's table.
    assert not re.search(r"\b[Ff]ailed\b|Traceback", "".join(capfd.readouterr()))
    if lacking:
        pytest.skip(f"some examples need {', '.join(sorted(lacking))}")


def test_only_the_listed_blocks_are_not_run():
    marked = {page.name: [each.why_not_run for each in blocks(page)] for page in PAGES}
    assert {name: list(filter(None, why)) for name, why in marked.items() if any(why)} == NOT_RUN
    languages = {block.language for page in PAGES for block in blocks(page)}
    assert languages <= {"python", "sh", "c", "cmake", "toml", "json", "text"}


def commands(command, words=()):
    """The words of each command, and its flags."""
    for word, below in getattr(command, "commands", {}).items():
        yield from commands(below, (*words, word))
    if not hasattr(command, "commands"):
        flags = {flag for each in command.params for flag in each.opts if flag.startswith("--")}
        yield " ".join(words), flags


FLAGS = dict(commands(typer.main.get_command(app)))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_even_a_command_that_is_not_run_has_real_flags(page):
    text = page.read_text("utf-8").replace("\\\n", " ")
    for name, arguments in re.findall(rf"rillet ({'|'.join(FLAGS)})\b([^`|#\n]*)", text):
        assert set(re.findall(r"--[\w-]+", arguments)) <= FLAGS[name], name + arguments


@pytest.mark.parametrize("command", FLAGS)
def test_the_command_line_reference_has_each_flag_and_no_other(command):
    _, *parts = re.split(r"^## (.+)\n", text_of("cli.md"), flags=re.M)
    sections = dict(zip(map(anchor, parts[::2]), parts[1::2], strict=True))
    own = sections[anchor(command)]
    shared = [sections[name] for name in re.findall(r"\]\(#([\w-]+)\)", own)]
    first_cells = re.findall(r"^\| (`--[^|]+)\|", "".join([own, *shared]), re.M)
    assert set(re.findall(r"--[\w-]+", " ".join(first_cells))) == FLAGS[command]


def words_in_code(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", FENCED.sub("", text)))))


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_the_python_reference_has_each_name_and_member():
    learners = {learner.__name__ for learner in ALL_LEARNERS.values()}
    names = {*rillet.__all__, *rillet.compat.__all__, *rillet.neural.__all__} - learners
    members = map(public, [rillet.Braid(), rillet.ADWIN(), rillet.open_stream("sea")])
    assert {*names, *chain(*members)} - words_in_code(text_of("python.md")) == set()
    assert public(rillet.Schema(["x"])) - words_in_code(text_of("data.md")) == set()
    keys = {each.name for each in fields(rillet.Result)}
    assert keys - words_in_code(text_of("evaluate.md")) == set()


def test_the_python_reference_has_the_true_signatures():
    table = text_of("python.md").partition("\n## ")[0]
    printed = dict(re.findall(r"`([\w.]+)\((.*?)\)`", table))
    functions = [name for name in rillet.__all__ if name.islower()]
    assert {*functions, *(f"compat.{name}" for name in rillet.compat.__all__)} <= set(printed)
    for name, arguments in printed.items():
        module, _, last = name.rpartition(".")
        parameters = inspect.signature(getattr(getattr(rillet, module, rillet), last)).parameters
        true = [
            each.name if each.default is each.empty else f"{each.name}={each.default!r}"
            for each in parameters.values()
        ]
        assert arguments == ", ".join(true).replace("'", '"').replace("Ellipsis", "...")


@pytest.mark.parametrize("learner", ALL_LEARNERS.values())
def test_each_learner_and_its_options_are_described(learner):
    described = words_in_code(text_of("python.md"))
    if learner is rillet.neural.AttenMLP:
        described |= words_in_code(text_of("attenmlp.md"))
    else:
        assert f"| `{learner.__name__}` | `{learner.name}` |" in text_of("learners.md")
    assert set(inspect.signature(learner).parameters) - described == set()


def test_the_c_reference_has_each_function_type_and_status():
    header = (ROOT / "core" / "include" / "rillet.h").read_text("utf-8")
    functions = re.findall(r"^RILLET_API \w+ (\w+)\(", header, re.M)
    types = re.findall(r"^} (\w+);", header, re.M)
    statuses = re.findall(r"^ +RILLET_(\w+) = -?\d", header, re.M)
    assert min(len(functions), len(types), len(statuses)) > 10
    assert {*functions, *types, *statuses} - words_in_code(text_of("c-api.md")) == set()


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_work_in_the_repository(page):
    for link in re.findall(r"\]\((?!https://)([^)]+)\)", page.read_text("utf-8")):
        path, _, fragment = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if fragment:
            headings = re.findall(r"^#+ (.+)", FENCED.sub("", target.read_text("utf-8")), re.M)
            assert fragment in map(anchor, headings), link


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text("utf-8")))
    assert linked == {page.name for page in DOCS.glob("*.md")}


@pytest.mark.skipif(not find_spec("mkdocs"), reason="the docs extra is missing")
def test_the_site_builds_and_loads_nothing_from_the_network(tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, timeout=300)
    remote = re.compile(r"""(\bsrc=|<link[^>]*href=|url\(|@import )["']?(https?:)?//""")
    files = [*tmp_path.rglob("*.html"), *tmp_path.rglob("*.css")]
    assert len(files) > len(PAGES)
    assert [path.name for path in files if remote.search(path.read_text("utf-8"))] == []
