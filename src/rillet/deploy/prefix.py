"""Which names an export can have. The name starts its symbols, and names its header."""

import re

from rillet.errors import OptionError

_LONGEST = 32

# C and C++ reserve a leading or double underscore.
_IDENTIFIER = re.compile("[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)*")
_RILLETS_OWN = re.compile("(?:rillet|rl)(?:_|$)", re.IGNORECASE)

# The export's header is on the include path, where it would hide these or be hidden by them.
_HEADER = re.compile(
    # Standard C
    "assert|complex|ctype|errno|fenv|float|inttypes|iso646|limits|locale|math|setjmp|signal"
    "|std(?:align|arg|atomic|bit|bool|ckdint|def|int|io|lib|noreturn)|string|tgmath|threads|time"
    "|uchar|wchar|wctype"
    # What C libraries include by themselves
    "|alloca|endian|features|malloc|newlib|picolibc|pthread|sched|strings|unistd"
    # Arduino's core
    "|arduino|binary|client|hardwareserial|ipaddress|new|pins_arduino|print|printable|server"
    "|stream|udp|usbapi|wcharacter|wstring",
    re.IGNORECASE,
)


def check_prefix(name: object) -> None:
    if not isinstance(name, str) or len(name) > _LONGEST or not _IDENTIFIER.fullmatch(name):
        raise OptionError(
            f"The name {name!r} cannot start a name in C. Give a letter, then letters, digits and "
            f"single underscores between them, up to {_LONGEST} in all, such as pump_2."
        )
    if _RILLETS_OWN.match(name):
        raise OptionError(
            f"The name {name!r} could clash with rillet's own. Give one that does not start with "
            "the word rillet or rl."
        )
    if _HEADER.fullmatch(name) or name == "va":
        clash = "the macro va_start" if name == "va" else f"the toolchain's own {name}.h"
        raise OptionError(
            f"The name {name!r} would clash with {clash}. Give another, such as {name}_model."
        )
