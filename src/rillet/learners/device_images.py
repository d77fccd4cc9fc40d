"""From a device's image or checkpoints, which have only numbers, to a model with names."""

import warnings
from collections.abc import Container, Hashable
from copy import deepcopy
from dataclasses import replace
from itertools import count
from typing import Any

from rillet._native.core import Core
from rillet.errors import DamagedModel, ModelFileError, RilletWarning
from rillet.learners.dumps import Checkpoint, checkpoints_in, names_in
from rillet.learners.lineage import (
    NO_FINGERPRINT,
    most_classes,
    origins_of,
    recorded_lineage,
    unnamed_class,
    vocabulary_of,
)
from rillet.learners.name_tables import with_tables
from rillet.learners.native import NativeLearner, native_runner
from rillet.limits import NAMED_CATEGORIES
from rillet.model.container import is_model_file
from rillet.model.snapshot import LearnedNames, Origin
from rillet.model.vocabulary import Vocabulary

_GIVE_THE_EXPORTED = "As like, give the firmware's exported folder."
_DUMP_AGAIN = "Dump both slots again, in full."

# Where every layout's header has its count of classes.
_CLASSES = slice(56, 58)


def model_from_dump(dump: bytes, like: NativeLearner) -> NativeLearner:
    """From an image, an arena that starts with one, or storage that holds checkpoints."""
    if is_model_file(dump):
        raise ModelFileError("it is a model file, which has its own names. Leave out like.")
    if dump.startswith((b":0", b":1", b":2", b"S0", b"\x7fELF")):
        raise ModelFileError("it is a HEX, S-record or ELF file. Convert it: objcopy -O binary.")
    if not dump.strip(b"\x00\xff"):
        raise ModelFileError("it is blank. Check the address, and that a checkpoint was saved.")
    if like.schema is None:
        raise ModelFileError(
            "the model given as like has no features, so it cannot supply their names. "
            f"{_GIVE_THE_EXPORTED}"
        )
    tables = names_in(dump)
    if checkpoints := checkpoints_in(dump):
        model, doubts = _from_newest_that_fits(checkpoints, like, tables)
    else:
        model, doubts = _from_image(dump, like)
        doubts.append(
            "The dump is a bare image, which has no checksum, so damage to it can go unseen. "
            "Save a checkpoint on the device, and dump its two slots instead."
        )
    runner = native_runner(model)
    runner.history = replace(runner.history, is_fed=True)
    for doubt in doubts:
        warnings.warn(doubt, RilletWarning, stacklevel=3)
    return model


def model_from_image(image: bytes, like: NativeLearner) -> NativeLearner:
    """For an image that is known to be whole, and whose names ``like`` has."""
    return _from_image(image, like)[0]


def _from_newest_that_fits(
    checkpoints: list[Checkpoint], like: NativeLearner, tables: Any
) -> tuple[NativeLearner, list[str]]:
    origins = {(each.model_fingerprint, each.names_fingerprint): each for each in origins_of(like)}

    def origin_of(checkpoint: Checkpoint) -> Origin | None:
        return origins.get((checkpoint.model_fingerprint, checkpoint.names_fingerprint))

    errors = []
    # Failing the model's own, any with the same names can be read.
    for checkpoint in sorted(checkpoints, key=lambda each: origin_of(each) is None):
        if checkpoint.image is None:
            continue
        try:
            model, doubts = _from_checkpoint(checkpoint, origin_of(checkpoint), like, tables)
        except ModelFileError as error:
            errors.append(error)
            continue
        if checkpoints[0].image is None:
            doubts.append(
                "The latest checkpoint is cut short or damaged, so an earlier is used. "
                + _DUMP_AGAIN
            )
        elif checkpoints[0] != checkpoint:
            doubts.append("The latest checkpoint does not fit this model, so an earlier is used.")
        is_signed = checkpoint.model_fingerprint != NO_FINGERPRINT
        if is_signed and not origin_of(checkpoint) and recorded_lineage(like):
            doubts.append(
                "The checkpoint has this export's names but started from another model, so this "
                "firmware would not load it."
            )
        return model, doubts
    raise (
        errors[0]
        if errors
        else ModelFileError(f"its checkpoint is cut short or damaged. {_DUMP_AGAIN}")
    )


def _from_checkpoint(
    checkpoint: Checkpoint, origin: Origin | None, like: NativeLearner, tables: Any
) -> tuple[NativeLearner, list[str]]:
    image, vocabulary = checkpoint.image or b"", vocabulary_of(like)
    recorded = recorded_lineage(like)
    is_continued = recorded is not None and origin in recorded.predecessors
    if not is_continued and checkpoint.names_fingerprint != vocabulary.fingerprint():
        raise ModelFileError(
            f"its features, categories or classes are not that model's. {_GIVE_THE_EXPORTED}"
        )
    classes = int.from_bytes(image[_CLASSES], "little")
    if origin and is_continued and not tables and classes > most_classes(origin, vocabulary):
        raise ModelFileError(
            "the device has learned a class of its own, and this export uses its number for "
            "another. For like, give the export that the device ran."
        )
    return _from_image(image, like, tables, extending=is_continued or tables is not None)


def _from_image(
    image: bytes, like: NativeLearner, tables: Any = None, *, extending: bool = False
) -> tuple[NativeLearner, list[str]]:
    model = deepcopy(like)
    runner, vocabulary, refused = native_runner(model), vocabulary_of(model), like.rows_refused
    if tables is not None:
        vocabulary, refused = with_tables(vocabulary, tables)
    try:
        core = Core(runner.config(vocabulary), image=runner.migrated(image), extending=extending)
    except DamagedModel as error:
        raise ModelFileError(
            f"{error.args[0]}. Dump the whole arena or both slots. {_GIVE_THE_EXPORTED}"
        ) from None
    made_up = _fit_classes(vocabulary, core) + _fit_categories(vocabulary, core)
    runner.resume(
        replace(
            runner.snapshot(),
            schema=vocabulary.schema,
            names=LearnedNames.of(vocabulary),
            budget_bytes=(size := core.budget()) and size + vocabulary.front_end_bytes,
            image=core.image() + bytes(vocabulary.front_end_bytes),
            pending=None,
            rows_refused=refused,
            lineage=None,
        )
    )
    return model, [
        "The device has met classes or categories that have no name, so they are named by their "
        f"codes, such as {name!r}. To avoid that, list them in the schema before exporting."
        for name in made_up[:1]
    ]


def _fit_classes(vocabulary: Vocabulary, core: Core) -> list[str]:
    classes = core.usage()["classes"]
    while len(vocabulary.labels) > classes:
        vocabulary.labels.popitem()
        vocabulary.label_codes.popitem()
    are_codes = all(text == str(code) for text, code in vocabulary.label_codes.items())
    made_up = []
    for code in range(len(vocabulary.labels), classes):
        label: Hashable = (
            code if are_codes else _unused(unnamed_class(code), vocabulary.label_codes)
        )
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
