"""A stream as the text of a CSV or ARFF file."""

from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rillet.streams.reader import Reader

_Quoting = Callable[[Hashable], str]


def csv_pieces(reader: Reader) -> Iterator[bytes]:
    names = [*(feature.name for feature in reader.schema.features), _label(reader)]
    yield (",".join(map(_in_csv, names)) + "\n").encode()
    yield from _rows(reader, _in_csv, missing="")


def arff_pieces(reader: Reader) -> Iterator[bytes]:
    def attribute(name: str, values: Sequence[Hashable] | None) -> str:
        kind = "numeric" if values is None else "{" + ",".join(map(_in_arff, values)) + "}"
        return f"@attribute {_in_arff(name)} {kind}\n"

    classes, categories = reader.names("ARFF")
    lines = [attribute(f.name, categories.get(f.name)) for f in reader.schema.features]
    lines.append(attribute(_label(reader), classes))
    yield f"@relation {_in_arff(reader.name)}\n{''.join(lines)}@data\n".encode()
    yield from _rows(reader, _in_arff, missing="?")


def _rows(reader: Reader, quoted: _Quoting, missing: str) -> Iterator[bytes]:
    def texts(values: np.ndarray, names: Sequence[Hashable] | None) -> pa.Array:
        cells = pa.array(values, from_pandas=True)
        if names is not None:
            cells = pa.array(map(quoted, names), pa.string()).take(cells.cast(pa.int32()))
        return cells.cast(pa.string()).fill_null(missing)

    for batch in reader.batches():
        columns = [texts(each, batch.categories.get(at)) for at, each in enumerate(batch.values.T)]
        columns.append(texts(batch.targets.values, batch.targets.classes))
        lines = pc.binary_join_element_wise(*columns, ",")
        yield ("\n".join(lines.to_pylist()) + "\n").encode()


def _label(reader: Reader) -> str:
    return reader.schema.target or "class"


def _is_plain(text: str) -> bool:
    return text.replace("_", "").replace("-", "").replace(".", "").isalnum()


def _in_csv(value: Hashable) -> str:
    return text if _is_plain(text := str(value)) else '"' + text.replace('"', '""') + '"'


def _in_arff(value: Hashable) -> str:
    escaped = str(value).replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
    return escaped if _is_plain(escaped) else f"'{escaped}'"
