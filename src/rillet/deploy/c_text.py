"""Filling in the templates of C and of build files, with any name or number as safe text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

_LONGEST_SHOWN = 60
_LONGEST_STEM = 40

# A question mark could start a trigraph, and a star could end or open a comment.
_UNSAFE_IN_STRING = re.compile(rb'[^ -~]|["\\?]')
_UNSAFE_TO_SHOW = re.compile(r'["\\`|]|\?(?=\?)|\*(?=/)|(?<=/)\*')

# Signs are all that tells apart classes such as "<=50K" and ">50K", or -1 and 1.
_SIGNS = {"<=": "LE", ">=": "GE", "<": "LT", ">": "GT", "+": "PLUS", "-": "MINUS"}
_SIGN = re.compile(r"[<>]=?|\+|^-|-$")

if TYPE_CHECKING:
    from jinja2 import Environment


def c_name(text: str) -> str:
    r"""The initialiser of a `rillet_name`. Octal escapes, unlike hexadecimal ones, end in time.

    >>> print(c_name('d\xe9j\xe0 "vu"'))
    {"d\303\251j\303\240 \042vu\042", 11}
    """
    utf8 = text.encode(errors="surrogatepass")
    escaped = _UNSAFE_IN_STRING.sub(lambda byte: b"\\%03o" % byte[0][0], utf8)
    return f'{{"{escaped.decode()}", {len(utf8)}}}'


def shown(text: str) -> str:
    r"""Quoted for people, and harmless in a C comment and in a Markdown table's code span.

    >>> print(shown("d\xe9bit */\n"))
    "débit \x2a/\n"
    """
    escaped = _UNSAFE_TO_SHOW.sub(lambda sign: f"\\x{ord(sign[0]):02x}", text[:_LONGEST_SHOWN])
    visible = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in escaped)
    return f'"{visible}"' + ("..." if len(text) > _LONGEST_SHOWN else "")


def stem(text: str) -> str:
    """The name in capitals, digits and single underscores. It may be empty.

    >>> [stem(text) for text in ("Débit (m³/s)", "<=50K", "-1", "温度")]
    ['DEBIT_M3_S', 'LE_50K', 'MINUS_1', '']
    """
    letters = unicodedata.normalize("NFKD", text.strip()).upper()
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    words = re.findall("[A-Z0-9]+", _SIGN.sub(lambda sign: f" {_SIGNS[sign[0]]} ", plain))
    return "_".join(words)[:_LONGEST_STEM].rstrip("_")


def distinct(stems: Sequence[str]) -> list[str]:
    """Stems that are empty or shared gain their position, so that none passes for another.

    >>> distinct(["A", "B", "A", "", "A_AT_0"])
    ['A_AT_0_X', 'B', 'A_AT_2', 'AT_3', 'A_AT_0']
    """
    counts = Counter(stems)
    taken, result = set(stems), []
    for position, each in enumerate(stems):
        if not each or counts[each] > 1:
            each = f"{each}_AT_{position}".lstrip("_")
            while each in taken:
                each += "_X"
            taken.add(each)
        result.append(each)
    return result


def render(templates: Sequence[str], /, **values: Any) -> str:
    """The first of the templates that exists.

    Nothing is escaped by itself, so users' text must pass through a filter for its language.
    """
    return _environment().select_template(templates).render(values)


def c_number(value: float) -> str:
    """A constant that every compiler reads as the same bits.

    >>> [c_number(value) for value in (200, 0.05000000074505806, 0.0)]
    ['200u', '0x1.99999ap-5f /* 0.05 */', '0.0f']
    """
    if isinstance(value, int):
        return f"{value}u"
    if value.is_integer() and value < 2**24:
        return f"{value:.1f}f"
    digits, exponent = value.hex().split("p")
    return f"{digits.rstrip('0')}p{exponent}f /* {value:.6g} */"


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("rillet.deploy"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(c_number=c_number, c_name=c_name, shown=shown, python_text=ascii)
    return environment
