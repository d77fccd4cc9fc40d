"""C gives a category the code that Python gives it."""

import ctypes
import math
import sys
import unicodedata

import pytest
from exported import STRICT, run
from hypothesis import example, given, settings
from hypothesis import strategies as st

import rillet
from rillet.limits import MAX_NAME_BYTES, NAMED_CATEGORIES
from rillet.model.model import runner_of

NAMES = ["open", "a b", "a\0b", "déjà", "\ud800", "True", "0", -7, 1.5, -0.25, "+", "-", ".", 1e-7]
SCHEMA = rillet.Schema(
    {
        "listed": [*NAMES, "x" * MAX_NAME_BYTES, "1.10", "1.1", "007", "7", "07"],
        "number": "numeric",
        "learned": "nominal",
        "empty": "nominal",
        "hashed": "hashed",
        "full": [*NAMES, *range(100, 100 + NAMED_CATEGORIES - len(NAMES))],
    },
    spare_features=1,
)
BLANKS = [each for each in map(chr, range(sys.maxunicode + 1)) if each.isspace()]


def is_in_reach(text):
    """False for what the documentation says that C leaves alone."""
    if unicodedata.normalize("NFC", text.strip()) != text.strip():
        return False
    try:
        size = abs(float(text.strip()))
    except ValueError:
        return True
    fraction = text.strip().partition(".")[2].strip("0")
    rounded = sum(map(str.isdigit, text)) > 15 or size < 1e-4
    return "e" not in text.lower() and not (fraction and rounded)


blanks = st.text(BLANKS, max_size=3)
texts = st.tuples(
    blanks,
    st.sampled_from([*map(str, NAMES), "1.10", "1.100", "007", "07", "0007", "true"])
    | st.from_regex(r"[+-]?0{0,3}[0-9]{0,3}(\.[0-9]{0,3}0{0,3})?", fullmatch=True)
    | st.from_regex(r"[+-]?[0-9]{16,30}(\.0*)?", fullmatch=True)
    | st.from_regex(r"[+-]?([tT][rR][uU][eE]|[fF][aA][lL][sS][eE])s?", fullmatch=True)
    | st.text("+-.015 \0", max_size=6)
    | st.text(st.characters(), max_size=8)
    | st.integers(MAX_NAME_BYTES - 2, MAX_NAME_BYTES + 2).flatmap(
        lambda length: st.sampled_from(["x" * length, "é" * (length // 2), "-0" + "1" * length])
    ),
    blanks,
).map("".join)


@pytest.fixture(scope="module")
def model():
    model = rillet.NaiveBayes(schema=SCHEMA)
    for name in NAMES[::-1]:
        model.learn_one({"listed": f"late {name}", "learned": name}, "ok")
    return model


@pytest.fixture(scope="module")
def library(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("categories")
    rillet.export(model, folder)
    sources = [
        "src/model_categories.c",
        *(f"src/rillet/device/rillet_device_{part}.c" for part in ("categories", "text")),
    ]
    run("cc", *STRICT, "-shared", "-fPIC", "-Isrc", *sources, "-o", "library.so", cwd=folder)
    library = ctypes.CDLL(str(folder / "library.so"))
    library.model_category.argtypes = [ctypes.c_size_t, ctypes.c_char_p]
    library.model_category_n.argtypes = [ctypes.c_size_t, ctypes.c_char_p, ctypes.c_size_t]
    library.model_category.restype = library.model_category_n.restype = ctypes.c_float
    return library


@settings(max_examples=300)
@given(text=texts.filter(is_in_reach))
@example(text="1e-07")
@example(text="late open")
@example(text="+01.0")
@example(text="-.250")
@example(text="-0.0")
@example(text="".join(BLANKS))
@example(text="\u200bopen")
def test_codes_are_those_of_python(model, library, text):
    utf8 = text.encode(errors="surrogatepass")
    for position, categories in runner_of(model).state.vocabulary.categories.items():
        expected = pytest.approx(categories.encode(text, []), abs=0, nan_ok=True)
        assert library.model_category_n(position, utf8 + b"1", len(utf8)) == expected
        if "\0" not in text:
            assert library.model_category(position, utf8) == expected


@pytest.mark.parametrize(("position", "text"), [(0, None), (1, b"1"), (6, b"a"), (2**16, b"open")])
def test_no_text_or_no_categories_is_missing(library, position, text):
    assert math.isnan(library.model_category(position, text))
