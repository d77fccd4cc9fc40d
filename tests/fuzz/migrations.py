"""Braids of release 0.1.0, altered: each is refused, or else migrates to a model that works."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from fuzz.choices import Choices, random_seeds
from fuzz.models import as_checkpoint, use
from modelfiles import put_together, take_apart

import rillet

_RELEASE = Path(__file__).parents[1] / "release" / "0.1.0"
_FILES = sorted([*_RELEASE.glob("braids/*.rillet"), *_RELEASE.glob("models/braid*")])
# The header, the plan and the first frames, from which all else is found.
_HEAD_BYTES = 520

_stored = cache(lambda path: (rillet.load(path), *take_apart(path)))


def read_old_model(data, folder):
    choices, path = Choices(data), folder / "old.rillet"
    like, metadata, image = _stored(choices.one_of(_FILES))
    for _ in range(1 + choices.below(3)):
        at = choices.below(_HEAD_BYTES if choices.below(2) else len(image))
        word = choices.take(1 + choices.below(4))[: len(image) - at]
        image = image[:at] + word + image[at + len(word) :]
    with suppress(rillet.ModelFileError):
        if choices.rarely():
            model = rillet.load(as_checkpoint(like, bytes(image), 1), like=like)
        else:
            put_together(path, metadata, image)
            model = rillet.load(path)
        rows = [{each.name: n % 7 for each in model.schema.features} for n in range(40)]
        use(model, rows, path, choices)


def seeds(random):
    return random_seeds(random, [bytes([n]) for n in range(len(_FILES))], 24)
