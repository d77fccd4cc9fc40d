"""What the driver sends to a worker, with its stream parsed once, and what can come back."""

import hashlib
import io
import json
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rillet.files import replace_file
from rillet.learners.spec import Plan
from rillet.model.labels import decode_label, encode_label
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical
from rillet.schema import Schema
from rillet.streams.named import GeneratedReader
from rillet.streams.reader import BatchReader, Reader
from rillet.tasks.classification import CLASSIFICATION

Status = Literal["finished", "unfit", "timeout", "memory", "crashed", "error"]
FAILURES: tuple[Status, ...] = ("timeout", "memory", "crashed", "error")

_MOST_REASON_CHARACTERS = 2000

# The columns of a result that the worker fills in.
Measures = dict[str, Any]


@dataclass(frozen=True)
class Generated:
    name: str
    seed: int

    def open(self, rows: int | None) -> Reader:
        return GeneratedReader(self.name, self.seed).limited(rows)


@dataclass(frozen=True)
class Parsed:
    path: Path

    def open(self, rows: int | None) -> Reader:
        return _ParsedReader(self.path).limited(rows)


@dataclass(frozen=True)
class RunRequest:
    """``module_folder`` is the driver's working folder, where ``python:`` learners may be."""

    plan: Plan
    version: str
    source: Generated | Parsed
    data_hash: str
    rows: int
    delay: int
    seconds: float | None
    memory: int | None
    module_folder: str
    task: str = CLASSIFICATION.name


@dataclass(frozen=True)
class NeedsRows:
    """The worker at this address cannot see the parsed stream, and wants a copy."""

    worker: str


@dataclass(frozen=True)
class Unsuitable:
    """The worker would not give the result that the key promises."""

    reason: str


def failure(status: Status, reason: str) -> Measures:
    # Parquet holds only valid text, and a learner's error can say anything.
    reason = reason[:_MOST_REASON_CHARACTERS].encode(errors="backslashreplace").decode()
    return {"status": status, "reason": reason, "compliant": False, "failure_aware_accuracy": 0.0}


def generator_hash(source: Generated) -> str:
    """Of the first rows, since other releases of rillet or NumPy may draw other ones."""
    stream = source.open(None)
    first = next(stream.batches())
    digest = hashlib.sha256(f"{source.name} {source.seed} {stream.drifts}".encode())
    digest.update(
        first.values.astype("<f4").tobytes() + first.targets.values.astype("<i4").tobytes()
    )
    return digest.hexdigest()[:16]


def write_parsed(reader: Reader, path: Path) -> int:
    """Gives the number of rows."""
    rows = 0

    def pieces() -> Iterator[bytes]:
        nonlocal rows
        yield _line(reader.schema.to_dict())
        for batch in reader.batches():
            rows += len(batch)
            categories = [(column, _stored(each)) for column, each in batch.categories.items()]
            yield _line([categories, _stored(batch.targets.classes), batch.weights is not None])
            for array in (batch.values, batch.targets.values, batch.weights):
                if array is not None:
                    np.save(buffer := io.BytesIO(), array)
                    yield buffer.getvalue()

    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, pieces())
    return rows


class _ParsedReader(BatchReader):
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            super().__init__("the stream", Schema.from_dict(json.loads(file.readline())))

    def _batches(self) -> Iterator[Batch]:
        with self._path.open("rb") as file:
            file.readline()
            while line := file.readline():
                categories, classes, weighted = json.loads(line)
                categories = [(column, [*map(decode_label, each)]) for column, each in categories]
                values, targets = (
                    np.load(file),
                    Targets(np.load(file), [*map(decode_label, classes)]),
                )
                weights = np.load(file) if weighted else None
                yield Batch(self.schema.features, values, dict(categories), targets, weights)


def _stored(labels: Iterable[Hashable]) -> list[Any]:
    return [encode_label(label, canonical(label), set()) for label in labels]


def _line(value: Any) -> bytes:
    return json.dumps(value).encode() + b"\n"
