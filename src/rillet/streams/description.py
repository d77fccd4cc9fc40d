"""The line that tells a user how the columns are read."""

from collections.abc import Sequence

from rillet.schema import Feature

_LONGEST_NAME = 32


def describe_columns(
    features: Sequence[Feature],
    *,
    label: str,
    dates: Sequence[str] = (),
    weight: str | None = None,
    ignored: Sequence[str] = (),
    remarks: Sequence[str] = (),
) -> str:
    """One line, which stays short however many columns there are."""
    kinds = []
    if numbers := sum(each.kind == "numeric" for each in features) - len(dates):
        kinds.append(f"{numbers:,} numeric")
    if dates:
        kinds.append(f"{counted(len(dates), 'date')} ({some_of(dates)})")
    for kind in ("nominal", "hashed"):
        if names := [each.name for each in features if each.kind == kind]:
            kinds.append(f"{len(names):,} {kind} ({some_of(names)})")
    parts = [f"{counted(len(features), 'feature')}: {', '.join(kinds)}", f"label: {_short(label)}"]
    if weight is not None:
        parts.append(f"weight: {_short(weight)}")
    if ignored:
        parts.append(f"ignored: {some_of(ignored)}")
    if remarks:
        parts.append(f"read with {', '.join(remarks)}")
    return "; ".join(parts)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(map(_short, names[:most])) + (", ..." if len(names) > most else "")


def _short(name: str) -> str:
    printable = "".join(each if each.isprintable() else " " for each in name[:_LONGEST_NAME])
    return printable + ("..." if len(name) > _LONGEST_NAME else "")
