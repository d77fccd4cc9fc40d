"""The parts of a study's report: chapters, with their drawings and tables."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from matplotlib.figure import Figure

from rillet import text

_IN_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"[": "{[}", "*": "{*}", "µ": r"\textmu{}"}
    | {
        character: f"\\text{name}{{}}"
        for character, name in zip(
            "\\~^<>|",
            ("backslash", "asciitilde", "asciicircum", "less", "greater", "bar"),
            strict=True,
        )
    }
)

# What a chapter says in place of its figures when it has nothing to draw from.
NO_TRAJECTORIES = 'This needs a finished run with the budget "none", and there is none yet.'


@dataclass(frozen=True)
class Column:
    """``show`` writes a number for people. A column without it holds text."""

    heading: str
    show: Callable[[Any], str] | None = None


@dataclass(frozen=True)
class Table:
    """``name`` is that of its files. The page folds a ``long`` one away."""

    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    long: bool = False

    def shown(self) -> list[list[str]]:
        return [
            [
                text.UNDEFINED if cell is None else (column.show or text.printable)(cell)
                for column, cell in zip(self.columns, row, strict=True)
            ]
            for row in self.rows
        ]

    def csv(self) -> str:
        """With numbers in full, and scores as fractions."""
        buffer = io.StringIO()
        rows = [[column.heading for column in self.columns], *self.rows]
        csv.writer(buffer, lineterminator="\n").writerows(map(_inert, row) for row in rows)
        return buffer.getvalue()

    def latex(self) -> str:
        """A tabular for the booktabs package."""

        def line(cells: Sequence[str]) -> str:
            return " & ".join(cell.translate(_IN_LATEX) for cell in cells) + r" \\"

        alignment = "".join("r" if column.show else "l" for column in self.columns)
        head = line([text.printable(column.heading) for column in self.columns])
        body = [r"\toprule", head, r"\midrule", *map(line, self.shown()), r"\bottomrule"]
        return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}", ""])


def _inert(cell: Any) -> Any:
    return text.inert(text.printable(cell)) if isinstance(cell, str) else cell


@dataclass(frozen=True)
class Drawing:
    """``name`` is that of its files."""

    name: str
    caption: str
    figure: Figure


@dataclass
class Chapter:
    title: str
    paragraphs: list[str]
    drawings: list[Drawing] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
