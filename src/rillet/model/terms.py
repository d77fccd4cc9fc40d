"""The terms that follow a row's features: words, and the keys that are no features."""

from collections.abc import Mapping
from typing import Any

from rillet._native.core import number_terms, word_terms
from rillet.rows.cells import canonical, to_number


def utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def words_of(name: str, value: object, *, is_category: bool = False) -> list[float]:
    """A category has them only if it is long enough to be a sentence."""
    text = canonical(value)
    return [] if text is None else word_terms(utf8(name), utf8(text), is_category)


def terms_of_keys(keys: Mapping[str, Any]) -> list[float]:
    """In the order of their names, since that of a sum shows in its last bit."""
    terms: list[float] = []
    for name, value in sorted(keys.items()):
        try:
            terms += number_terms(utf8(name), to_number(value))
        except ValueError:
            terms += words_of(name, value)
    return terms
