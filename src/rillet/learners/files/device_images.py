"""From a device's image, which has only numbers, to a model with names."""

import warnings
from collections.abc import Container, Hashable
from copy import deepcopy
from dataclasses import replace
from itertools import count

from rillet._native.core import Core
from rillet.errors import ModelFileError, RilletWarning
from rillet.learners.coding import Coding
from rillet.learners.files.checkpoints import latest_checkpoint
from rillet.learners.files.container import is_model_file
from rillet.learners.native import NativeLearner
from rillet.limits import NAMED_CATEGORIES

_GIVE_THE_EXPORTED = "As like, give exported.rillet from the firmware's exported folder."


def model_from_dump(dump: bytes, like: NativeLearner) -> NativeLearner:
    """From an image, an arena that starts with one, or flash that holds checkpoints."""
    if is_model_file(dump):
        raise ModelFileError("it is a model file, which has its own names. Leave out like.")
    if dump.startswith((b":0", b":1", b":2", b"S0", b"\x7fELF")):
        raise ModelFileError("it is a HEX, S-record or ELF file. Convert it: objcopy -O binary.")
    if not dump.strip(b"\x00\xff"):
        raise ModelFileError("it is blank. Check the address, and that a checkpoint was saved.")
    checkpoint = latest_checkpoint(dump)
    if checkpoint and like._state and checkpoint.names_fingerprint != like._state[1].fingerprint():
        raise ModelFileError(
            f"its features, categories or classes are not that model's. {_GIVE_THE_EXPORTED}"
        )
    return model_from_image(checkpoint.image if checkpoint else dump, like)


def model_from_image(image: bytes, like: NativeLearner) -> NativeLearner:
    model = deepcopy(like)
    if model._state is None:
        raise ModelFileError(
            f"the model that it is like has no features, so it has no names. {_GIVE_THE_EXPORTED}"
        )
    coding = model._state[1]
    try:
        core = Core(model._config(coding), image=model._migrated(image))
    except ModelFileError as error:
        if error._fault is None:
            raise
        raise ModelFileError(
            f"{error._fault}. Dump the whole arena or both slots. {_GIVE_THE_EXPORTED}"
        ) from None
    made_up = _fit_classes(coding, core) + _fit_categories(coding, core)
    model._resume(replace(model._snapshot(), budget_bytes=core.budget(), image=core.image()))
    if made_up:
        warnings.warn(
            "The device has met classes or categories that have no name, so they "
            f"are named by their codes, such as {made_up[0]!r}. To avoid that, list them in the "
            "schema before exporting.",
            RilletWarning,
            stacklevel=4,
        )
    return model


def _fit_classes(coding: Coding, core: Core) -> list[str]:
    classes = core.usage()["classes"]
    while len(coding.labels) > classes:
        coding.labels.popitem()
        coding.label_codes.popitem()
    are_codes = all(text == str(code) for text, code in coding.label_codes.items())
    made_up = []
    for code in range(len(coding.labels), classes):
        label: Hashable = code if are_codes else _unused(f"class {code}", coding.label_codes)
        coding.labels[code], coding.label_codes[str(label)] = label, code
        made_up.append(str(label))
    return made_up


def _fit_categories(coding: Coding, core: Core) -> list[str]:
    made_up = []
    for position, used in enumerate(core.category_codes()):
        categories = coding.categories.get(position)
        # Past the named codes, the image no longer shows how many of them are in use.
        if not categories or not categories.named or used > NAMED_CATEGORIES:
            continue
        while len(categories.codes) > max(used, len(coding.schema.features[position].categories)):
            categories.codes.popitem()
        # Every image has room for two codes, whether or not they were met.
        for code in range(len(categories.codes), used if used > 2 else 0):
            made_up.append(_unused(f"category {code}", categories.codes))
            categories.codes[made_up[-1]] = code
    return made_up


def _unused(name: str, taken: Container[str]) -> str:
    return next(each for primes in count() if (each := name + "'" * primes) not in taken)
