"""Any column, category or class name gives C that compiles, and keeps its bytes."""

import re

import pytest
from exported import STRICT, WARNINGS, build, run

import rillet
from rillet.cli import main
from rillet.limits import MAX_CLASSES, MAX_FEATURES

NAMES = [
    *['say "hi"', "it's", "back\\slash", "end\\", "*/ x /*", "/*/", "// x", "??/", "???/\nx", "%s"],
    *["two\nlines", "a\rb", "a\0b", "\x017", "\x7f", "débit", "debit", "温度", "жар", "🔥"],
    *["a\u202eb", "\u2066x", "a\u2028b", "\ud800", "x\udcff", "int", "class", "NULL", "HIGH", "PI"],
    *["a b", "a-b", "a_b", "A_B", "a b at 30", "at 17", "s", "FEATURES", "name", "9", "-9", "_"],
    *["x" * 1024, "x" * 1023, "?" * 1024, "é" * 512, "<=50K", ">50K", "{{ name }}", "${x}"],
    *["`a` | b", "<script>", "[a](b)", "# title"],
]

PRINT_NAMES = """
#include <stdio.h>
#include "model.h"

static void put(const rillet_name *name)
{
    fwrite(name->utf8, 1, name->length + 1, stdout);
}

int main(void)
{
    for (size_t j = 0; j < MODEL_FEATURES; j++) put(model_feature_name(j));
    for (size_t c = 0; c < MODEL_CLASSES; c++) put(model_class_name(c));
    for (size_t c = 0; c < MODEL_CLASSES; c++) {
        const rillet_name *name = model_class_name(c);
        if (model_category_n(0, name->utf8, name->length) != (float)c) return 1;
    }
    return 0;
}
"""


def constants(folder, kind):
    header = (folder / "src" / "model.h").read_text(encoding="utf-8")
    return dict(re.findall(rf"^#define MODEL_{kind}_(\w+) (\d+) ", header, re.M))


def run_example(folder):
    return run(build(folder, (folder / "examples" / "example.c").read_text()))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    features = dict.fromkeys(NAMES, "numeric") | {NAMES[0]: NAMES, "a": ["b c"], "a b": ["c"]}
    schema = rillet.Schema(features, classes=NAMES, spare_features=1)
    folder = tmp_path_factory.mktemp("names") / "out"
    rillet.export(rillet.NaiveBayes(budget="256KiB", schema=schema), folder)
    return folder


def test_strings_keep_their_bytes(folder):
    expected = "".join(f"{name}\0" for name in [*NAMES, "a", "", *NAMES])
    assert run(build(folder, PRINT_NAMES)) == expected.encode(errors="surrogatepass")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_sources_compile(folder, compiler):
    sources = [*folder.glob("src/*.c"), *folder.glob("examples/*.c")]
    assert run(compiler, *STRICT, "-fsyntax-only", "-I", folder / "src", *sources) == b""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_header_compiles_as_cxx(folder, compiler):
    flags = ["-std=c++11", *WARNINGS, "-fsyntax-only", "-I", folder / "src", "-x", "c++", "-"]
    assert run(compiler, *flags, stdin=b'#include "model.h"\n') == b""


def test_each_name_has_its_own_constant(folder):
    classes = constants(folder, "CLASS")
    assert list(map(int, classes.values())) == list(range(len(NAMES)))
    assert len(constants(folder, "FEATURE")) == len(NAMES) + 1
    assert len(constants(folder, "CATEGORY")) == len(NAMES) + 2
    assert NAMES[int(classes["LE_50K"])] == "<=50K"
    assert NAMES[int(classes["MINUS_9"])] == "-9"
    assert "A_B" not in classes


def test_names_stay_text_in_the_readme(folder):
    readme = (folder / "README.md").read_text(encoding="utf-8")
    assert all(line.isprintable() for line in readme.split("\n"))
    rows = [line for line in readme.split("\n") if "`MODEL_FEATURE_" in line]
    assert len(rows) == 40
    assert all(re.fullmatch(r"\| `\w+` \| `[^`|]+` \| [\w ']+ \|", row) for row in rows)


def test_the_header_says_what_to_pass(tmp_path):
    (tmp_path / "log.csv").write_text(
        "when,heat,valve,y\n2024-01-31,3.5,open,a\n2024-02-01,4,x,b\n"
    )
    evaluate = ["evaluate", str(tmp_path / "log.csv"), "--save", str(tmp_path / "m.rillet")]
    with pytest.raises(SystemExit, match="0"):
        main([*evaluate, "--learner", "naive-bayes"])
    rillet.export(tmp_path / "m.rillet", tmp_path / "out")
    header = (tmp_path / "out" / "src" / "model.h").read_text()
    assert '"when": seconds since 1970 UTC, in a row of doubles' in header
    assert '"heat": a number' in header
    assert '"valve": a category\'s code' in header
    assert b"learned a row" in run_example(tmp_path / "out")


def test_the_most_features(tmp_path):
    schema = rillet.Schema(MAX_FEATURES - 1, nominal=["x32766"], spare_features=1)
    rillet.export(rillet.NaiveBayes(budget="4MiB", schema=schema), tmp_path / "out")
    assert len(constants(tmp_path / "out", "FEATURE")) == MAX_FEATURES - 1
    # Without the image, whose MiB of numbers take the compiler many seconds.
    sources = ["src/model.c", "src/model_names.c", "src/model_categories.c"]
    assert run("cc", *STRICT, "-fsyntax-only", *sources, cwd=tmp_path / "out") == b""


def test_the_most_classes_all_alike_in_c(tmp_path):
    classes = [chr(0x4E00 + label) for label in range(MAX_CLASSES)]
    model = rillet.NaiveBayes(budget="1MiB", schema=rillet.Schema(1, classes=classes))
    rillet.export(model, tmp_path / "out")
    assert len(constants(tmp_path / "out", "CLASS")) == MAX_CLASSES
    assert b"learned a row" in run_example(tmp_path / "out")
