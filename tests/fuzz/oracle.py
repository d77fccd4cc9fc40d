"""What must hold of any input: only rillet's own errors come out, and all ways to read it agree."""

import io
import json
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import NamedTuple
from unittest import mock

import rillet
from rillet.cli import main
from rillet.formats import jsonl
from rillet.formats.text import TextReader
from rillet.rows.cells import canonical

_LEARNERS = (rillet.HoeffdingTree, rillet.NaiveBayes, rillet.Braid, rillet.AdaptiveRandomForest)
_SCHEMA = rillet.Schema({"a": "numeric", "b": ["NA", "u"]}, target="y", spare_features=2)
_OPTIONS = [
    {},
    {"target": "y"},
    {"header": False},
    {"target": "y", "weight": "a"},
    {"nominal": ["a", "y"], "target": "y"},
    {"ignore": ["b"], "max_rows": 3},
    {"schema": _SCHEMA},
    {"schema": rillet.Schema(2, hashed=["x1"], classes=["p", 1]), "header": False},
    {"task": "regression", "target": "a"},
]


class Reading(NamedTuple):
    rows: list
    error: str | None


def read_options(choices):
    return choices.one_of(_OPTIONS)


def opened(source, options):
    with suppress(rillet.StreamError):
        return rillet.open_stream(source, **options)
    return None


def read(stream):
    """Labels and categories as their canonical text, since a batch spells them as it first saw."""
    rows = []
    numeric = {each.name: each.kind == "numeric" for each in stream.schema.features}
    try:
        for x, y in stream:
            values = {k: v if numeric.get(k, True) else canonical(v) for k, v in x.items()}
            rows.append(({k: v for k, v in values.items() if v is not None}, canonical(y)))
    except rillet.StreamError as error:
        return Reading(rows, str(error))
    return Reading(rows, None)


def check_agreement(one, other):
    """A batch with a bad value is refused whole, so one may stop some rows before the other."""
    assert (one.error is None) == (other.error is None), (one.error, other.error)
    shared = min(len(one.rows), len(other.rows)) if one.error else None
    assert one.rows[:shared] == other.rows[:shared]


def check_learning(stream, options, choices):
    """Batches give the model that single rows do."""
    learner = rillet.BraidRegressor if "task" in options else choices.one_of(_LEARNERS)
    with suppress(rillet.StreamError, rillet.BudgetError):
        model = learner(budget="8KiB", schema=stream.schema)
        json.dumps(rillet.evaluate(model, stream).to_dict(), allow_nan=False)
        if "weight" not in options:
            twin = learner(budget="8KiB", schema=stream.schema)
            for x, y in stream:
                twin.learn_one(x, y, any(each is not None for each in x.values()))
            assert twin.state_bytes() == model.state_bytes()


@contextmanager
def small_blocks(lines):
    """Text comes a few lines at a time, and even those go to the quick parsers."""
    take = TextReader.take

    def take_few(reader, *size):
        block = take(reader, *size)
        *first, rest = block.split("\n", lines)
        reader.put_back(rest)
        return block[: len(block) - len(rest)] if first else block

    with (
        mock.patch.object(TextReader, "take", take_few),
        mock.patch.object(jsonl, "_FEWEST_QUICK_ROWS", 1),
    ):
        yield


class _Pipe(io.RawIOBase):
    def __init__(self, content, size):
        self._content, self._size = io.BytesIO(content), size

    def readable(self):
        return True

    def readinto(self, buffer):
        size = min(self._size or len(buffer), len(buffer))
        data = self._content.read(size) if self._size else self._content.readline(size)
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def piped(content, size):
    """Standard input delivers so many bytes at a time or, for 0, a line."""
    stdin = io.TextIOWrapper(io.BufferedReader(_Pipe(content, size)))
    with stdin, mock.patch.object(sys, "stdin", stdin):
        yield


def command(*arguments):
    """Run the command line, and give its output if it succeeds."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace") for _ in range(2))
    try:
        with redirect_stdout(out), redirect_stderr(err):
            main(list(map(str, arguments)))
    except SystemExit as stopped:
        status = stopped.code
    out.seek(0), err.seek(0)
    assert status in (0, 2), err.read()
    return None if status else out.read()


def check_feed(source, options, folder, feeding):
    """Learn, and then predict with the habits that the model took from the rows."""
    model = folder / "feed.rillet"
    learner, flags = ("braid-regressor", []) if "task" in options else ("ht", ["--proba"])
    model.unlink(missing_ok=True)
    for name, value in options.items():
        if name == "schema":
            value.save(value := folder / "schema.json")
        for each in value if isinstance(value, list) else [value]:
            flags += ["--no-header"] if name == "header" else [f"--{name.replace('_', '-')}", each]
    flags += ["--keep", "b"] if "ignore" in options or "weight" in options else []
    with feeding():
        command("learn", source, "--model", model, "--learner", learner, *flags)
    if model.exists():
        rillet.load(model)
        flags = flags[2:] if "task" in options else flags  # A model knows its task.
        with feeding():
            answers = command("predict", source, "--model", model, "--output", "jsonl", *flags)
        for line in (answers or "").split("\n")[:-1]:
            assert "prediction" in json.loads(line)
