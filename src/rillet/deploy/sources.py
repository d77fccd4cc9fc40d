"""Which files of the C core a learner needs."""

import re
from functools import cache
from pathlib import Path

from rillet._native import core

# The build puts them beside the extension that was compiled from them.
CORE = Path(core.__file__).with_name("sources")

_DEFINITION = re.compile(r"^(?!static|typedef)\w[\w *]*?\b((?:rl|rillet)_\w+)(?:\(| =)", re.M)
_MACRO = re.compile(r"^#define (RL_\w+)\(((?:.*\\\n)*.*)", re.M)
_NAME = re.compile(r"\b(?:rl|rillet|RL)_\w+")
_COMMENT = re.compile(r"/\*.*?\*/", re.S)
_INCLUDE = re.compile(r'^#include "(.+)"', re.M)
_FUNCTION = re.compile(r"^(?!static)\w[\w *]*?\b(rillet_\w+)\(", re.M)


def learner_symbol(learner: type) -> str:
    """The name of a registered learner's table in C."""
    return "rillet" + re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", learner.__name__)


def public_functions(symbol: str, *, has_front_end: bool = False) -> list[str]:
    """Those that are of use with this learner."""
    optional = {
        "rillet_signal_": has_front_end,
        "rillet_novelty": symbol == "rillet_braid",
        "rillet_learn_answered": symbol == "rillet_braid",
        "rillet_learn_value": symbol == "rillet_braid_regressor",
        "rillet_learn_late": symbol == "rillet_braid_regressor",
    }
    unwanted = tuple(prefix for prefix, is_wanted in optional.items() if not is_wanted)
    names = _FUNCTION.findall(_code(CORE / "include" / "rillet.h"))
    return [name for name in names if not name.startswith(unwanted)]


@cache
def needed_files(symbol: str, *, has_front_end: bool = False) -> tuple[Path, ...]:
    """The sources and private headers for one learner and all its public functions."""
    homes = {name: path for path in CORE.glob("src/*/*.c") for name in _defined_in(path)}
    macros = {
        name: body for path in CORE.glob("src/*/*.h") for name, body in _MACRO.findall(_code(path))
    }
    files: set[Path] = set()
    wanted, seen = {symbol, *public_functions(symbol, has_front_end=has_front_end)}, set[str]()
    while wanted:
        seen.add(name := wanted.pop())
        if name in homes:
            files.add(homes[name])
        text = _code(homes[name]) if name in homes else macros.get(name, "")
        wanted |= set(_NAME.findall(text)) - seen
    return tuple(sorted(_with_headers(files)))


@cache
def _code(path: Path) -> str:
    return _COMMENT.sub("", path.read_text(encoding="utf-8"))


def _defined_in(path: Path) -> list[str]:
    return _DEFINITION.findall(_code(path))


def _with_headers(files: set[Path]) -> set[Path]:
    waiting = list(files)
    for path in waiting:
        for name in _INCLUDE.findall(_code(path)):
            header = CORE / (path.parent / name).resolve().relative_to(CORE.resolve())
            if name != "rillet.h" and header not in waiting:
                waiting.append(header)
    return set(waiting)
