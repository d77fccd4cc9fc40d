"""The JSON in a model file. Reading trusts none of it, and skips keys that it does not know."""

import base64
import json
import struct
from collections.abc import Callable
from dataclasses import replace
from itertools import starmap
from numbers import Integral
from types import NoneType
from typing import Any

from rillet.errors import DamagedModel, ModelFileError, StreamError
from rillet.limits import MAX_BOOKMARKS, MAX_SIGNAL_WINDOW, MAX_USER_DATA_BYTES, MAX_USER_DATA_DEPTH
from rillet.model.labels import decode_label, encode_label
from rillet.model.snapshot import LearnedNames, Lineage, Origin, Snapshot
from rillet.rows.bookmarks import KEPT, Bookmark, FileMark, History
from rillet.rows.cells import canonical
from rillet.rows.columns import LABEL_SOURCES, Columns
from rillet.rows.windows import Pending
from rillet.schema import Schema

_COUNT_LIMIT = 2**64
_CHECKSUMS = struct.Struct(f"<{4 + 3 * KEPT}Q")
_FILE = struct.Struct("<IIQ?")
_SCALARS = (NoneType, bool, int, float, str)


def encode(snapshot: Snapshot, altered: set[str]) -> bytes:
    """Raises ModelFileError for user data or a count that would not come back as it is.

    The types of labels that will not are added to ``altered``.
    """
    if (
        not isinstance(snapshot.rows_read, Integral)
        or not 0 <= int(snapshot.rows_read) < _COUNT_LIMIT
    ):
        raise ModelFileError(
            f"rows_read={snapshot.rows_read!r} cannot be saved. Set it to a count."
        )
    names, bookmarks = snapshot.names, snapshot.history.bookmarks
    schema = snapshot.schema and _map_labels(
        snapshot.schema.to_dict(), lambda label: encode_label(label, canonical(label), altered)
    )
    return _to_json(
        {
            "release": snapshot.release,
            "learner": snapshot.learner,
            "budget_bytes": snapshot.budget_bytes,
            "on_full": snapshot.on_full,
            "seed": snapshot.seed,
            "options": snapshot.options,
            "schema": schema,
            "names": {
                "features": names.features,
                "categories": names.categories,
                "classes": [encode_label(label, text, altered) for text, label in names.classes],
                "unsettled": names.unsettled,
                "recoded": names.recoded,
                "worded": names.worded,
            },
            "rows_read": int(snapshot.rows_read),
            "bookmark": bookmarks[-1].opening if bookmarks else None,
            "bookmarks": list(map(_bookmark_dict, bookmarks)),
            "fed": snapshot.history.is_fed,
            "rows_refused": snapshot.rows_refused,
            "pending": snapshot.pending and _pending_dict(snapshot.pending),
            "columns": snapshot.columns and columns_dict(snapshot.columns),
            "export": snapshot.lineage and _lineage_dict(snapshot.lineage),
            "user_data": _copy_user_data(snapshot.user_data),
            "feed": snapshot.feed,
        }
    )


def decode(metadata: bytes, image: bytes) -> Snapshot:
    """Checks the type of every field. Whether they go together is for the model to say."""
    try:
        record = _Record(json.loads(metadata.decode(errors="surrogatepass")))
    except (ValueError, RecursionError):
        raise DamagedModel("its metadata is not valid JSON") from None
    try:
        user_data = _copy_user_data(record.get("user_data", dict))
    except ModelFileError:
        raise _invalid("user_data") from None
    return Snapshot(
        learner=record.get("learner", str),
        budget_bytes=record.get("budget_bytes", int, NoneType),
        on_full=record.get("on_full", str),
        seed=record.get("seed", int),
        options=record.collection("options", dict, *_SCALARS),
        schema=_schema(record.get("schema", dict, NoneType)),
        names=_names(_Record(record.get("names", dict))),
        image=image,
        pending=_pending(record.optional("pending", dict)),
        rows_refused=record.count("rows_refused"),
        columns=_columns(record.get("columns", dict, NoneType)),
        history=_history(record),
        feed=record.optional("feed", dict) or {},
        lineage=_lineage(record.optional("export", dict)),
        rows_read=record.count("rows_read"),
        user_data=user_data,
        release=record.get("release", str),
    )


class _Record:
    """A JSON object whose fields are given out only if they have the expected types."""

    def __init__(self, values: Any) -> None:
        if not isinstance(values, dict):
            raise DamagedModel("its metadata is not a JSON object")
        self._values = values

    def get(self, key: str, *types: type) -> Any:
        if key not in self._values or type(self._values[key]) not in types:
            raise _invalid(key)
        return self._values[key]

    def collection(self, key: str, container: type, *item_types: type) -> Any:
        items = self.get(key, container)
        if not set(map(type, items.values() if container is dict else items)) <= set(item_types):
            raise _invalid(key)
        return items

    def has(self, key: str) -> bool:
        return key in self._values

    def optional(self, key: str, kind: type) -> Any:
        """None for a value that is null, or that release 0.1.0 did not write."""
        return self.get(key, kind, NoneType) if self.has(key) else None

    def binary(self, key: str) -> bytes:
        try:
            return base64.b64decode(self.optional(key, str) or "")
        except ValueError:
            raise _invalid(key) from None

    def optional_names(self, key: str) -> list[str]:
        """For a list that release 0.1.0 did not write."""
        names: list[str] = self.collection(key, list, str) if self.has(key) else []
        return names

    def count(self, key: str, limit: int = _COUNT_LIMIT) -> int:
        count: int = self.get(key, int)
        if not 0 <= count < limit:
            raise _invalid(key)
        return count


def _invalid(key: str) -> ModelFileError:
    return DamagedModel(f"{key[:40]!r} in its metadata is missing or not valid")


def _to_json(value: object) -> bytes:
    # Escapes would not do for lone surrogates: two in a row would be read as one character.
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.encode(errors="surrogatepass")


def _copy_user_data(user_data: object) -> Any:
    try:
        encoded = _to_json(user_data)
        copy = json.loads(encoded)
        faithful = isinstance(user_data, dict) and copy == user_data and _is_shallow(copy)
    except (TypeError, ValueError, RecursionError):
        faithful = False
    if not faithful:
        raise ModelFileError(
            "user_data cannot be stored as JSON. Make it a dict of text, finite numbers, booleans, "
            f"None, lists and dicts, with text keys and at most {MAX_USER_DATA_DEPTH} levels."
        )
    if len(encoded) > MAX_USER_DATA_BYTES:
        raise ModelFileError(
            f"user_data takes {len(encoded):,} bytes as JSON, over the limit of "
            f"{MAX_USER_DATA_BYTES:,}. Keep the rest in a file of its own."
        )
    return copy


def _is_shallow(value: object) -> bool:
    """A fixed depth, so that whether a file loads never depends on the caller's stack."""
    level: list[Any] = [value]
    for _ in range(MAX_USER_DATA_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    return not level


def _map_labels(schema: dict[str, Any], convert: Callable[[Any], Any]) -> dict[str, Any]:
    def converted(labels: Any) -> Any:
        return list(map(convert, labels)) if isinstance(labels, list) else labels

    schema = schema | {"classes": converted(schema["classes"])}
    if "features" in schema:
        schema["features"] = {name: converted(kind) for name, kind in schema["features"].items()}
    return schema


def _schema(values: dict[str, Any] | None) -> Schema | None:
    if values is None:
        return None
    record = _Record(values)
    stored = {
        "target": record.get("target", str, NoneType),
        "classes": record.get("classes", list, NoneType),
        "spare_features": record.count("spare_features"),
        "other_keys": bool(record.optional("other_keys", bool)),
    }
    if record.has("front_end"):
        stored["front_end"] = record.get("front_end", dict)
    else:
        stored["features"] = record.collection("features", dict, str, list)
    try:
        return Schema.from_dict(_map_labels(stored, decode_label))
    except StreamError:
        raise _invalid("schema") from None


def _names(record: _Record) -> LearnedNames:
    categories = record.get("categories", dict)
    return LearnedNames(
        record.collection("features", list, str),
        {name: _Record(categories).collection(name, list, str) for name in categories},
        [(str(canonical(each)), each) for each in map(decode_label, record.get("classes", list))],
        record.optional_names("unsettled"),
        record.optional_names("recoded"),
        record.optional_names("worded"),
    )


def _pending_dict(pending: Pending) -> dict[str, Any]:
    return pending._asdict() | {"ring": base64.b64encode(pending.ring).decode()}


def _pending(values: dict[str, Any] | None) -> Pending | None:
    if values is None:
        return None
    record = _Record(values)
    label, run = record.optional("label", str), record.count("run", MAX_SIGNAL_WINDOW + 1)
    return Pending(record.binary("ring"), label, run, record.get("recording", str))


def _bookmark_dict(bookmark: Bookmark) -> dict[str, Any]:
    lists = (bookmark.blocks, bookmark.tail, bookmark.sample)
    # Filled up with zeros, so that the file keeps its size.
    words = [word for each in lists for word in (*each, *[0] * (KEPT - len(each)))]
    checksums = _CHECKSUMS.pack(
        bookmark.first_run, bookmark.checksum, bookmark.head, bookmark.total, *words
    )
    return {
        "rows": bookmark.rows,
        "name": bookmark.name,
        "opening": bookmark.opening,
        "pipe": bookmark.is_pipe,
        "cut": bookmark.is_cut,
        "checksums": None if bookmark.opening else base64.b64encode(checksums).decode(),
        "files": base64.b64encode(b"".join(starmap(_FILE.pack, bookmark.files))).decode(),
    }


def _bookmark(record: _Record) -> Bookmark:
    rows, opening = record.count("rows"), record.get("opening", str, NoneType)
    bare = Bookmark(
        rows, record.count("name"), opening, record.get("pipe", bool), record.get("cut", bool)
    )
    if opening:
        return bare
    try:
        first_run, checksum, head, total, *words = _CHECKSUMS.unpack(record.binary("checksums"))
        files = tuple(starmap(FileMark, _FILE.iter_unpack(record.binary("files"))))
    except struct.error:
        raise _invalid("checksums") from None
    return replace(
        bare,
        first_run=first_run,
        checksum=checksum,
        head=head,
        total=total,
        blocks=tuple(words[: rows // bare.block_rows]),
        tail=tuple(words[KEPT : KEPT + min(rows, KEPT)]),
        sample=tuple(filter(None, words[2 * KEPT :])),
        files=files,
    )


def _history(record: _Record) -> History:
    opening, rows = record.get("bookmark", str, NoneType), record.count("rows_read")
    if not record.has("bookmarks"):  # Release 0.1.0 kept one, and did not note who had read it.
        return History((Bookmark(rows, opening=opening),) if opening else (), is_fed=rows > 0)
    latest = record.collection("bookmarks", list, dict)[-MAX_BOOKMARKS:]
    return History(tuple(_bookmark(_Record(each)) for each in latest), record.get("fed", bool))


def _lineage_dict(lineage: Lineage) -> dict[str, Any]:
    origins = [each._asdict() for each in (lineage.own, *lineage.predecessors)]
    return {"rows_learned": lineage.rows_learned, "origins": origins}


def _lineage(values: dict[str, Any] | None) -> Lineage | None:
    if values is None:
        return None
    record = _Record(values)
    origins = [
        Origin(*(_Record(each).count(key, 2**32) for key in Origin._fields))
        for each in record.get("origins", list)
    ]
    if not origins:
        raise _invalid("origins")
    return Lineage(record.count("rows_learned"), origins[0], tuple(origins[1:]))


def columns_dict(columns: Columns) -> dict[str, Any]:
    """The rest of them is in the schema and the names."""
    return {
        "description": columns.description,
        "header": columns.header,
        "weight": columns.weight,
        "ignored": list(columns.ignore),
        "nominal": list(columns.nominal),
        "dates": list(columns.dates),
        "notations": dict(columns.notations),
        "order": list(columns.order),
        "recording": columns.recording,
        "label_from": columns.label_from,
        "id": columns.id,
    }


def _columns(values: dict[str, Any] | None) -> Columns | None:
    if values is None:
        return None
    record = _Record(values)
    if (label_from := record.optional("label_from", str)) not in (None, *LABEL_SOURCES):
        raise _invalid("label_from")
    return Columns(
        recording=record.optional("recording", str),
        label_from=label_from,
        id=record.optional("id", str),
        description=record.get("description", str),
        header=record.get("header", bool),
        weight=record.get("weight", str, NoneType),
        ignore=tuple(record.collection("ignored", list, str)),
        nominal=tuple(record.optional_names("nominal")),
        dates=tuple(record.collection("dates", list, str)),
        notations=record.collection("notations", dict, str),
        order=tuple(record.collection("order", list, str)),
    )
