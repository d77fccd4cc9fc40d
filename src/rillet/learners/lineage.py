"""Which checkpoints belong to a model: those that grew from it, or from one that it continues."""

import zlib

from rillet.learners.native import NativeLearner
from rillet.limits import MAX_CLASSES
from rillet.model.model import runner_of
from rillet.model.snapshot import Lineage, Origin
from rillet.model.vocabulary import Vocabulary

# The firmware of release 0.1.0 wrote this in place of a model's fingerprint.
NO_FINGERPRINT = 0


def vocabulary_of(model: NativeLearner) -> Vocabulary:
    """Of a model that has a schema."""
    state = runner_of(model).state
    assert state is not None
    return state.vocabulary


def recorded_lineage(model: NativeLearner) -> Lineage | None:
    """None unless the model is as an export left it in exported.rillet."""
    lineage = runner_of(model).lineage
    now = model.rows_learned, vocabulary_of(model).fingerprint()
    return (
        lineage
        if lineage and (lineage.rows_learned, lineage.own.names_fingerprint) == now
        else None
    )


def lineage_of(model: NativeLearner) -> Lineage:
    if recorded := recorded_lineage(model):
        return recorded
    vocabulary = vocabulary_of(model)
    names = vocabulary.fingerprint()
    # An untrained model is the same one in any budget.
    fingerprint = zlib.crc32(model.state_bytes() if model.rows_learned else b"", names)
    return Lineage(model.rows_learned, Origin(max(fingerprint, 1), names, len(vocabulary.labels)))


def origins_of(model: NativeLearner) -> list[Origin]:
    """Of the checkpoints that firmware with this model may have taken, its own first."""
    lineage = lineage_of(model)
    if recorded_lineage(model):
        return [lineage.own, *lineage.predecessors]
    return [lineage.own, lineage.own._replace(model_fingerprint=NO_FINGERPRINT)]


def unnamed_class(code: int) -> str:
    return f"class {code}"


def most_classes(predecessor: Origin, vocabulary: Vocabulary) -> int:
    """How many a predecessor's checkpoint may have before one would get another class's name."""
    for text, code in vocabulary.label_codes.items():
        if code >= predecessor.classes and text not in (str(code), unnamed_class(code)):
            return code
    return MAX_CLASSES
