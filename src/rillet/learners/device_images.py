"""From a device's image or checkpoints, which have only numbers, to a model with names."""

import re
import struct
import warnings
import zlib
from collections.abc import Container, Hashable
from copy import deepcopy
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from rillet._native.core import Core
from rillet.errors import DamagedModel, ModelFileError, RilletWarning
from rillet.learners.native import NativeLearner, native_runner
from rillet.limits import NAMED_CATEGORIES
from rillet.model.container import is_model_file
from rillet.model.model import runner_of
from rillet.model.vocabulary import Vocabulary

_GIVE_THE_EXPORTED = "As like, give exported.rillet from the firmware's exported folder."

# A checkpoint, as core/src/device/checkpoint.c writes it.
_MAGIC = b"\x89LRC"
# After the magic: sequence, the image's length and checksum, and the names' fingerprint.
_HEAD = struct.Struct("<4xIIII8xI")
_SEQUENCES = 2**32
_DUMP_AGAIN = "Dump both slots again, in full."


def model_from_dump(dump: bytes, like: NativeLearner) -> NativeLearner:
    """From an image, an arena that starts with one, or flash that holds checkpoints."""
    if is_model_file(dump):
        raise ModelFileError("it is a model file, which has its own names. Leave out like.")
    if dump.startswith((b":0", b":1", b":2", b"S0", b"\x7fELF")):
        raise ModelFileError("it is a HEX, S-record or ELF file. Convert it: objcopy -O binary.")
    if not dump.strip(b"\x00\xff"):
        raise ModelFileError("it is blank. Check the address, and that a checkpoint was saved.")
    checkpoint = latest_checkpoint(dump)
    state = runner_of(like).state
    if checkpoint and state and checkpoint.names_fingerprint != state.vocabulary.fingerprint():
        raise ModelFileError(
            f"its features, categories or classes are not that model's. {_GIVE_THE_EXPORTED}"
        )
    return model_from_image(checkpoint.image if checkpoint else dump, like)


def model_from_image(image: bytes, like: NativeLearner) -> NativeLearner:
    model = deepcopy(like)
    runner = native_runner(model)
    if runner.state is None:
        raise ModelFileError(
            f"the model that it is like has no features, so it has no names. {_GIVE_THE_EXPORTED}"
        )
    vocabulary = runner.state.vocabulary
    try:
        core = Core(runner.config(vocabulary), image=runner.migrated(image))
    except DamagedModel as error:
        raise ModelFileError(
            f"{error.args[0]}. Dump the whole arena or both slots. {_GIVE_THE_EXPORTED}"
        ) from None
    made_up = _fit_classes(vocabulary, core) + _fit_categories(vocabulary, core)
    runner.resume(replace(runner.snapshot(), budget_bytes=core.budget(), image=core.image()))
    if made_up:
        warnings.warn(
            "The device has met classes or categories that have no name, so they "
            f"are named by their codes, such as {made_up[0]!r}. To avoid that, list them in the "
            "schema before exporting.",
            RilletWarning,
            stacklevel=4,
        )
    return model


def _fit_classes(vocabulary: Vocabulary, core: Core) -> list[str]:
    classes = core.usage()["classes"]
    while len(vocabulary.labels) > classes:
        vocabulary.labels.popitem()
        vocabulary.label_codes.popitem()
    are_codes = all(text == str(code) for text, code in vocabulary.label_codes.items())
    made_up = []
    for code in range(len(vocabulary.labels), classes):
        label: Hashable = code if are_codes else _unused(f"class {code}", vocabulary.label_codes)
        vocabulary.labels[code], vocabulary.label_codes[str(label)] = label, code
        made_up.append(str(label))
    return made_up


def _fit_categories(vocabulary: Vocabulary, core: Core) -> list[str]:
    made_up = []
    for position, used in enumerate(core.category_codes()):
        categories = vocabulary.categories.get(position)
        # Past the named codes, the image no longer shows how many of them are in use.
        if not categories or not categories.named or not 0 < used <= NAMED_CATEGORIES:
            continue
        while len(categories.codes) > max(
            used, len(vocabulary.schema.features[position].categories)
        ):
            categories.codes.popitem()
        # Every image has room for two codes, whether or not they were met.
        for code in range(len(categories.codes), used if used > 2 else 0):
            made_up.append(_unused(f"category {code}", categories.codes))
            categories.codes[made_up[-1]] = code
    return made_up


def _unused(name: str, taken: Container[str]) -> str:
    return next(each for primes in count() if (each := name + "'" * primes) not in taken)


class Checkpoint(NamedTuple):
    sequence: int
    names_fingerprint: int
    image: bytes


def latest_checkpoint(dump: bytes) -> Checkpoint | None:
    """None if the dump has no checkpoint's head. Raises ModelFileError if none is whole."""
    latest, damaged = None, []
    for found in re.finditer(_MAGIC, dump):
        start = found.start() + _HEAD.size
        head = dump[found.start() : start]
        if len(head) < _HEAD.size or zlib.crc32(head[:-4]) != _HEAD.unpack(head)[-1]:
            continue
        sequence, length, checksum, names_fingerprint, _ = _HEAD.unpack(head)
        image = dump[start : start + length]
        if len(image) < length or zlib.crc32(image) != checksum:
            damaged.append(sequence)
        elif not latest or _is_later(sequence, latest.sequence):
            latest = Checkpoint(sequence, names_fingerprint, image)
    if damaged and not latest:
        raise ModelFileError(f"its checkpoint is cut short or damaged. {_DUMP_AGAIN}")
    # A power cut leaves no such head, since the head is written last.
    if latest and any(_is_later(sequence, latest.sequence) for sequence in damaged):
        warnings.warn(
            f"The latest checkpoint is cut short or damaged, so an earlier is used. {_DUMP_AGAIN}",
            RilletWarning,
            stacklevel=4,
        )
    return latest


def _is_later(sequence: int, other: int) -> bool:
    return (sequence - other) % _SEQUENCES < _SEQUENCES // 2
