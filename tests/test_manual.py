"""The manual's examples run as printed, its site builds, and its links lead somewhere."""

import re
import runpy
import subprocess
import sys
from importlib.util import find_spec

import pytest
from manual import DOCS, FENCED, PAGES, ROOT, Block, Reader, blocks, is_example, is_shown

from rillet.cli.app import program
from rillet.cli.help import commands

# The reasons that follow "<!-- not run:" on each page, in order.
NOT_RUN = {
    "README.md": ["builds or checks the project"],
    "attenmlp.md": ["downloads"],
    "benchmarks.md": ["a benchmark"],
    "contributing.md": ["builds or checks the project"],
    "data.md": ["downloads"],
    "devices.md": ["needs MicroPython", "needs your own program"],
    "evaluate.md": ["needs a file with times"],
    "feeds.md": ["needs checkpoints"],
    "index.md": ["installs packages"],
    "studies.md": ["needs a cluster"],
    "tutorial-feed.md": ["never ends", "needs a broker"],
}
# They need compilers, so tests/deploy/test_guide.py follows them.
FIRMWARE = {"tutorial-firmware.md", "devices.md"}
# MkDocs checks the links into these, since it adds their headings.
GENERATED = {"python.md", "cli.md"}
NOTES = [ROOT / "CHANGELOG.md", *ROOT.glob("benchmarks/**/*.md"), *ROOT.glob("core/*.md")]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(map(is_example, blocks(page))) and page.name not in FIRMWARE],
    ids=name_of,
)
def test_the_examples_print_what_is_shown(page, tmp_path, monkeypatch, capfd):
    if page.parent == DOCS and not page.name.startswith("tutorial"):
        runpy.run_path(str(ROOT / "examples" / "sample_data.py"))["write_samples"](tmp_path)
        capfd.readouterr()
    if lacking := Reader(tmp_path, monkeypatch, capfd).follow(page):
        pytest.skip(f"some examples need {', '.join(sorted(lacking))}")


def test_shown_output_may_differ_only_in_speed_and_where_it_is_cut():
    shown = Block("", "", "text", "", "...\nName  Score  Rows/s\n────\nht    90%     1,200\n")
    printed = "A title\n\nName  Score     Rows/s\n──────\nht    90%    3,400,000\n"
    assert is_shown(shown, printed)
    assert not is_shown(shown, printed.replace("90", "91"))
    assert not is_shown(shown, printed + "A warning\n")


def test_only_the_listed_blocks_are_not_run():
    marked = {page.name: [b.why for b in blocks(page) if b.mark == "not run"] for page in PAGES}
    assert {name: reasons for name, reasons in marked.items() if reasons} == NOT_RUN
    languages = {block.language for page in PAGES for block in blocks(page)}
    assert languages <= {"python", "sh", "c", "cmake", "toml", "json", "text"}


COMMANDS = dict(commands(program()))


def test_even_a_command_that_is_not_run_has_real_flags():
    texts = [page.read_text("utf-8") for page in (*PAGES, *NOTES)]
    text = "\n".join([*texts, *(command.help for command in COMMANDS.values())])
    lines = re.findall(rf"rillet ({'|'.join(COMMANDS)})\b([^`|#\n]*)", text.replace("\\\n", " "))
    assert len(lines) > 50
    for name, arguments in lines:
        flags = {flag for each in COMMANDS[name].params for flag in each.opts}
        assert set(re.findall(r"--[\w-]+", arguments)) <= {*flags, "--help"}, name + arguments


@pytest.mark.parametrize("name", COMMANDS)
def test_help_explains_each_option_without_shorthand(rillet, name):
    shown = rillet(*name.split(), "--help").out
    for parameter in COMMANDS[name].params:
        assert parameter.help
        assert (parameter.opts[0] if parameter.opts[0][0] == "-" else parameter.metavar) in shown
    assert not re.search(r"x[<>]=|<str>|<path>|[{}]", shown)


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


@pytest.mark.parametrize("page", [*PAGES, *NOTES], ids=name_of)
def test_links_work_in_the_repository(page):
    text = page.read_text("utf-8")
    assert "../shared" not in text
    for link in re.findall(r"\]\((?!https://)([^)]+)\)", text):
        path, _, fragment = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if fragment and not (page.parent == DOCS and target.name in GENERATED):
            headings = re.findall(r"^#+ (.+)", FENCED.sub("", target.read_text("utf-8")), re.M)
            assert fragment in map(anchor, headings), link


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text("utf-8")))
    assert linked == {page.name for page in DOCS.glob("*.md")}


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("mkdocstrings"), reason="the docs extra is missing")
def test_the_site_builds_with_its_reference_and_loads_nothing_from_the_network(tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, timeout=300)
    remote = re.compile(r"""(\bsrc=|<link[^>]*href=|url\(|@import )["']?(https?:)?//""")
    files = [*tmp_path.rglob("*.html"), *tmp_path.rglob("*.css")]
    assert len(files) > len(PAGES)
    assert [path.name for path in files if remote.search(path.read_text("utf-8"))] == []

    def words_of(name):
        return re.sub(r"<[^>]+>", "", (tmp_path / f"{name}.html").read_text("utf-8"))

    assert "grace_period=200" in words_of("python")
    assert "Repeat it to see how much the scores vary." in words_of("cli")
    assert "rillet_load_checkpoint(rillet_model *model" in words_of("c-api")
