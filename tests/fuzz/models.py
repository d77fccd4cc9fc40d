"""Model files and dumps from devices: sound ones, altered, and with their checksums repaired."""

import json
import struct
import tempfile
import zlib
from contextlib import suppress
from datetime import date
from functools import cache
from importlib.util import find_spec
from inspect import signature
from pathlib import Path

from awkward import opinions, teach, teach_one
from fuzz import oracle
from fuzz.choices import Choices, random_seeds
from modelfiles import put_together, take_apart

import rillet
from rillet.learners.registry import ALL_LEARNERS, LEARNERS
from rillet.model.model import runner_of

_SCHEMAS = [
    rillet.Schema({"a": "numeric", "b": ["u"], "c": "hashed"}, target="y", spare_features=2),
    rillet.Schema({"a": "numeric", "b": "nominal"}, classes=["p", 1, date(2024, 3, 25), (1, b"")]),
    rillet.Schema({"a": "date", "b": "text", "c": "hashed"}),
    rillet.Schema(rillet.FrontEnd(["a"], 64, 24, compact=True)),
]
_LABELS = ["p", 1, date(2024, 3, 25), (1, b""), float("inf")]
_NUMBERS = [1.5, -3, 1e9 + 0.25, None, 1e30]
_ROWS = [{"a": i % 5 + i / 90, "b": "uvw"[i % 3], "c": i, "d": i % 2} for i in range(90)]
# A model may rightly ask for more, but the fuzzer would only wait for it.
_MOST_BYTES, _MOST_EPOCHS = 1 << 20, 3


def read_model(data, folder):
    choices = Choices(data)
    name, form = choices.one_of(list(ALL_LEARNERS)), choices.below(8)
    if name not in LEARNERS and (form >= 5 or not find_spec("torch")):
        name = "ht"
    like, metadata, image = _sound(name, choices.below(len(_SCHEMAS) + 2))
    path = folder / "model.rillet"
    with suppress(rillet.ModelFileError):
        if form < 5:
            _write(path, metadata, image, form, choices)
            model = rillet.load(path)
        else:
            model = rillet.load(_dump(like, image, form, choices), like=like)
        use(model, _ROWS, path, choices)


def seeds(random):
    starts = [bytes([n, form]) for n in range(len(ALL_LEARNERS)) for form in (0, 1 + n % 7)]
    return random_seeds(random, starts, 40)


@cache
def _sound(name, variant):
    """Trained under one of the schemas, or untrained with a schema or without one."""
    schema = [*_SCHEMAS, _SCHEMAS[0], None][variant]
    hasty = {"grace_period": 10, "tie_threshold": 1, "epochs": 1, "segment_rows": 32}
    options = {key: hasty[key] for key in signature(ALL_LEARNERS[name]).parameters if key in hasty}
    budget = "6KiB" if name in LEARNERS else "64KiB"
    model = ALL_LEARNERS[name](budget=budget, schema=schema, **options)
    model.user_data["note"] = [1, {"two": None}]
    if schema and schema.front_end:
        _push(model, 200)
    elif variant < len(_SCHEMAS):
        teach(model, _ROWS, _targets(model) * 18)
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.rillet"))
        metadata, image = take_apart(path)
    reading = {"description": "", "header": True, "weight": "w", "ignored": ["e"], "dates": ["a"]}
    metadata |= {"columns": reading | {"notations": {"a": "decimal commas"}}, "bookmark": "1:0"}
    return model, metadata, bytes(image)


def _push(model, samples):
    for n in range(samples if model.schema and model.schema.front_end else 0):
        sample = [n % 11] * len(model.schema.front_end.channels)
        if window := model.push(sample, _targets(model)[0]):
            teach_one(model, window.x, _targets(model)[n % 2])


def _targets(model):
    return _NUMBERS if model.task == "regression" else _LABELS


def _write(path, metadata, image, form, choices):
    if form == 3:
        put_together(path, choices.damaged(json.dumps(metadata).encode()), image)
    else:
        edited = choices.edited(metadata) if form < 2 else metadata
        put_together(path, edited, choices.damaged(image) if form == 2 else image)
    if form == 4:
        content = choices.damaged(path.read_bytes()[:-4])
        path.write_bytes(content + struct.pack("<I", zlib.crc32(content)))


def as_checkpoint(like, image, sequence):
    """As docs/file-format.md lays it out."""
    names = runner_of(like).state.vocabulary.fingerprint() if runner_of(like).state else 0
    head = struct.pack("<4sIIII8x", b"\x89LRC", sequence, len(image), zlib.crc32(image), names)
    return head + struct.pack("<I", zlib.crc32(head)) + image


def _dump(like, image, form, choices):
    """An image, or two checkpoints."""
    if form == 5:
        return choices.damaged(image)
    slots = b""
    for held in (image, choices.damaged(image)):
        sequence = choices.one_of([1, 2, 0, 2**31 + 1, 2**32 - 1])
        slots += as_checkpoint(like, held, sequence) + b"\xff" * choices.below(9)
    return choices.damaged(slots) if form == 7 else slots


def use(model, rows, path, choices):
    """Whatever was accepted must work, and must be accepted again once it is saved."""
    budget = model.resource_usage().budget_bytes
    if budget is None or budget > _MOST_BYTES or model.options.get("epochs", 0) > _MOST_EPOCHS:
        return
    with suppress(rillet.StreamError, rillet.BudgetError):
        getattr(model, "predict_proba_one", model.predict_one)(rows[0])
        teach(model, rows[:40], _targets(model)[:4] * 10)
        teach_one(model, {"a": -1e9, "b": "new", "e": 1}, "7")
        model.set_budget(budget * (1 + choices.below(8)) // 4)
        opinions(model, rows[:4])
        _push(model, 40)
    usage = model.resource_usage()
    assert len(model.state_bytes()) <= usage.used_bytes <= usage.budget_bytes
    try:
        model.save(path)
        again = rillet.load(path)
    except rillet.ModelFileError as error:
        raise AssertionError("an accepted model is refused after use") from error
    assert (again.state_bytes(), again.classes) == (model.state_bytes(), model.classes)
    if choices.rarely():
        assert oracle.command("inspect", path, *["--json"] * choices.below(2))
        (feed := path.with_name("rows")).write_text('{"a": "1,5", "b": "u", "w": 1, "y": "1"}\n')
        flags = {"anomaly": ["--normal"], "classification": ["--proba"]}.get(model.task, [])
        oracle.command("learn", feed, "--model", path, *flags)
