"""Store Braids of many shapes, for the migration from its first layout. Run with release 0.1.0."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np

import rillet
from rillet.model.model import runner_of

FOLDER = Path(__file__).with_name("0.1.0") / "braids"
LEARNED, UNSEEN = 3000, 1000

# The budget, or None for the least; features; classes; and whether the columns are skewed.
SHAPES = {
    "least": (None, 3, 2, False),
    "wide": (2048, 128, 6, False),
    "small": (2048, 4, 3, False),
    "skewed": (8192, 6, 4, True),
    "skewed-and-wide": (8192, 60, 4, True),
    "many-classes": (24_576, 8, 300, False),
    "trees": (32_768, 5, 3, False),
}


def rows(name):
    _, features, classes, skewed = SHAPES[name]
    random = np.random.RandomState(0)  # Its stream is frozen for good.
    places = random.normal(size=(classes, features))
    y = random.randint(0, classes, LEARNED + UNSEEN)
    X = places[y] + random.normal(size=(len(y), features)) * (0.2 if classes > 9 else 0.6)
    return np.exp(2 * X) if skewed else X, y


def checkpoint(model):
    """A slot, as docs/file-format.md describes it."""
    image = model.state_bytes()
    head = b"\x89LRC" + struct.pack(
        "<4I8x", 1, len(image), zlib.crc32(image), runner_of(model).state.vocabulary.fingerprint()
    )
    return head + struct.pack("<I", zlib.crc32(head)) + image + bytes(-len(image) % 32)


def main():
    assert rillet.Braid(schema=rillet.Schema(1)).state_bytes()[53] == 1
    FOLDER.mkdir()
    scores = {}
    for name, (budget, *_) in SHAPES.items():
        (X, y), model = rows(name), rillet.Braid(budget=budget or 2048)
        model.learn_many(X[:LEARNED], y[:LEARNED])
        model.set_budget(budget or runner_of(model).state.engine.least_budget())
        model.save(FOLDER / f"{name}.rillet")
        scores[name] = np.mean(model.predict_many(X[LEARNED:]) == y[LEARNED:])
        if name == "small":
            (FOLDER / "flash.bin").write_bytes(checkpoint(model))
            (FOLDER / "arena.bin").write_bytes(model.state_bytes() + bytes(64))
    X, y = rows("small")
    model, last = rillet.Braid(budget=8192), np.tile(np.flatnonzero(y == 0), 5)
    model.learn_many(np.r_[X[:500], X[last]], np.r_[y[:500], y[last]])
    model.save(FOLDER / "forgotten.rillet")
    (FOLDER / "scores.json").write_text(json.dumps(scores, indent=2) + "\n")


if __name__ == "__main__":
    main()
