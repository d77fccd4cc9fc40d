"""Before Python 3.11.5, as on Debian 12, `(?:ab)*+` can keep half a repeat. `(?>ab)*+` cannot."""

import re
import subprocess
import sys
from re import _constants as codes
from re import _parser

# In a new process, so that no pattern has been compiled before.
PRINT_PATTERNS = """
import importlib, pkgutil, re, sys
compile, patterns = re._compile, set()
def noted(pattern, flags):
    if "rillet" in sys._getframe(2).f_globals["__name__"] and isinstance(pattern, str):
        patterns.add(pattern)
    return compile(pattern, flags)
re._compile = noted
import rillet.cli, rillet.formats, rillet.rows, rillet.streams
for package in (rillet.formats, rillet.rows, rillet.streams):
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
rillet.formats.csv._quote_patterns(",")
print(*(each.encode().hex() for each in patterns))
"""
SAFE = codes.ATOMIC_GROUP, codes.LITERAL, codes.NOT_LITERAL, codes.IN, codes.ANY


def repeats_a_plain_group(parsed):
    match parsed:
        case (codes.POSSESSIVE_REPEAT, (_, _, body)) if len(body) > 1 or body[0][0] not in SAFE:
            return True
        case _parser.SubPattern() | list() | tuple():
            return any(map(repeats_a_plain_group, parsed))
    return False


def test_the_readers_repeat_only_atomic_groups_possessively():
    printed = subprocess.check_output([sys.executable, "-c", PRINT_PATTERNS], text=True)
    patterns = [bytes.fromhex(each).decode() for each in printed.split()]

    assert repeats_a_plain_group(_parser.parse("x|(a(?:ab?c)*+)"))
    assert sum(bool(re.search(r"\)[*+]\+", each)) for each in patterns) >= 10
    assert [each for each in patterns if repeats_a_plain_group(_parser.parse(each))] == []
