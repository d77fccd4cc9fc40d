"""Filling in the templates of C and of build files."""

from functools import cache
from typing import TYPE_CHECKING, Any

from rillet.deploy.c_text import c_name, shown

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, /, **values: Any) -> str:
    """Nothing is escaped by itself, so users' text must pass through a filter for its language."""
    return _environment().get_template(template).render(values)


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
    environment.filters.update(c_number=c_number, c_name=c_name, shown=shown)
    return environment
