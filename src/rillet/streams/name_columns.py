"""Columns that a file's name supplies: its label, and the recording that a row is from."""

import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rillet.errors import RilletWarning, StreamError
from rillet.formats import ReadOptions, Source
from rillet.rows.columns import Finder
from rillet.rows.table import CodedColumn, Table
from rillet.schema import Feature
from rillet.text import some_of

_LABELS: dict[str, Callable[[Path], str]] = {
    "file": lambda path: path.name.partition(".")[0],
    "folder": lambda path: path.parent.name,
}
# As in wave_01, wave-2 and "wave (3)".
_TAKE = re.compile(r"[\W_]+\d+\)?$")
# Unless it goes on, as in 1,5 and 2024-01-30.
_NUMBER = re.compile(r"(?>[-+]?\d+(\.\d+)?([eE][-+]?\d+)?)(?![-,:]\d)")


class NameColumns:
    """They follow the source's own. A column of the same name outranks what a model remembers.

    Attributes
    ----------
    label
        The name of the label's column, if that is among them.
    """

    def __init__(self, source: Source, options: ReadOptions) -> None:
        given, self._own = options.columns, source.sample.names
        self._file = source.files[0] if source.files else None
        self._values: dict[str, Callable[[Path], str]] = {}
        finder = Finder(name for name in self._own if name not in source.unseen_keys)
        if self._file is not None:
            root = source.folder or self._file.parent
            of_files: dict[str, Callable[[Path], str]] = {
                "recording": lambda path: path.relative_to(root).as_posix(),
                "folder": lambda path: path.parent.relative_to(root).as_posix(),
            }
            of_files["file"] = of_files["recording"]
            for name in (given.holdout_by, given.recording, *given.keep):
                if name and name.casefold() in of_files and not finder.present([name]):
                    self._values[name] = of_files[name.casefold()]
        self._added = tuple(self._values)
        self.label, self._declared = self._label(source, options, finder), {}
        if self.label is not None:
            self._values[self.label] = label_of = _LABELS[str(options.label_from)]
            # Listed, a class such as "null" is not taken for a missing one.
            labels = tuple(dict.fromkeys(label_of(path).strip() for path in source.files))
            if not options.task.has_numeric_target:
                _check_labels(labels, source.files, label_of)
                self._declared = {self.label: Feature(self.label, "nominal", labels)}
            elif options.label_from == "file":
                self._values[self.label] = _leading_number

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def added_to(self, table: Table) -> Table:
        if not self._values:
            return table
        table, file, own = table.widened(self._own), table.file or self._file, len(self._own)
        assert file is not None
        codes = np.zeros(table.rows, np.intp)
        columns = dict(zip(table.names[:own], table.columns, strict=False))
        for name, value_of in self._values.items():
            columns.pop(name, None)
            columns[name] = CodedColumn(codes, [value_of(file)])
        return replace(
            table,
            names=(*columns, *table.names[own:]),
            columns=[*columns.values(), *table.columns[own:]],
            declared=table.declared | self._declared,
            added=self._added,
        )

    def _label(self, source: Source, options: ReadOptions, finder: Finder) -> str | None:
        given, name = options.columns, options.stored.target or "label"
        if options.label_from is None:
            needs_one = options.task.needs_labels and not (given.target or options.serves_model)
            if source.sample_rate and needs_one:
                raise StreamError(
                    "WAV files have no labels. To take each from the file's name, as in "
                    "yes.01.wav, give --label-from file. To take it from the folder's, give "
                    "--label-from folder."
                )
            return None
        if given.label_from is None:
            return name if source.files and not finder.present([name]) else None
        if not source.files:
            raise StreamError(
                "--label-from needs a file or a folder. Give the labels in a column instead."
            )
        if finder.present([name]) and not Finder(given.ignore).present([name]):
            raise StreamError(
                f"it has a column {name!r}, but --label-from takes the label from the "
                f"{given.label_from}'s name. Leave that option out, or give --ignore {name}."
            )
        return f"{name} from {given.label_from}" if finder.present([name]) else name


def _leading_number(path: Path) -> str:
    """Or else the name without its endings, which may be a number in another notation."""
    found = _NUMBER.match(path.name)
    return found[0] if found else re.split(r"\.(?!\d)", path.name)[0]


def _check_labels(
    labels: Sequence[str], files: Sequence[Path], label_of: Callable[[Path], str]
) -> None:
    if "" in labels:
        blank = next(path for path in files if not label_of(path).strip())
        raise StreamError(f"the name of {blank.name!r} gives no label. Rename it.")
    stems = {_TAKE.sub("", label) for label in labels}
    if len(labels) == len(files) and len(stems) < len(labels) and label_of is _LABELS["file"]:
        warnings.warn(
            f"Each file is a class of its own ({some_of(labels)}), since the label is the name up "
            "to its first dot. If some are takes of one class, name them as in wave.01.csv, or put "
            "them in a folder and give --label-from folder.",
            RilletWarning,
            stacklevel=2,
        )
