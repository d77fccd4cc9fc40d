from collections.abc import Callable, Hashable
from typing import Any, Self, TypedDict

import numpy as np
from numpy.typing import NDArray

LIMITS: dict[str, float]

class Usage(TypedDict):
    budget_bytes: int
    used_bytes: int
    initial_bytes: int
    peak_bytes: int
    rows_learned: int
    exhausted_at_row: int
    classes: int
    trees: int
    window: int
    frozen: bool

# A rillet_config as the core has it, with every option.
class ConfigFields(TypedDict):
    budget: int
    freeze: bool
    seed: int
    categories: list[int]
    classes: int
    closed_classes: bool
    options: dict[str, float]
    schema_fingerprint: int

class Event(TypedDict):
    row: int
    kind: int
    bytes_wanted: int
    bytes_freed: int

# A test has two children, given as positions in the list of nodes. A leaf has [0, 0].
class Node(TypedDict):
    children: list[int]
    feature: int
    heavier_child: int
    threshold: float
    unit: float
    majority: int
    majority_weight: float
    weight: float

class _Window(TypedDict):
    width: int
    mean: float
    variance: float

# Dictionary entries to make if, and only if, the row is learned.
_Names = list[tuple[dict[Any, Any], Any, Any]]

def known_code(codes: dict[str, int], value: object) -> int | None: ...
def category_bucket(utf8: bytes, fine: bool = False) -> float: ...
def word_terms(key: bytes, utf8: bytes, of_category: bool = False) -> list[float]: ...
def number_terms(key: bytes, value: float) -> list[float]: ...
def match_events(
    store: object,
    ids: list[str],
    has_label: NDArray[np.uint8],
    is_thin: NDArray[np.uint8],
    shapes: NDArray[np.uint32],
    hashes: NDArray[np.uint32],
    needs_labels: bool,
    most_shapes: int,
    found: object,
) -> None: ...
def date_parts(seconds: float) -> tuple[float, float]: ...
def parts_of_dates(seconds: NDArray[np.float64]) -> NDArray[np.float64]: ...

class Config:
    def __init__(
        self,
        learner: str,
        budget: int | None,
        freeze: bool,
        seed: int,
        categories: NDArray[np.uint16],
        classes: int,
        closed_classes: bool,
        options: dict[str, float],
        schema_fingerprint: int,
    ) -> None: ...
    def minimum_bytes(self) -> int: ...
    def known_answer(self) -> int: ...
    def fields(self) -> ConfigFields: ...

class Job:
    helpers_cpu_ns: int
    # For each of the model's features, `columns` has its column in `values` and
    # `code_starts` where its table begins in `codes`; -1 is none. A code of -1
    # stops the loop, and so does a value in a column that `unplaced` lists. The rows of
    # `tested`, if there is one, are predicted in place of the job's own. A row whose label is
    # negative has none, and is not learned. A regressor learns `targets` in place of labels.
    # `late` is None or the LateTargets, and `terms` is None or the rows' Terms.
    def __init__(
        self,
        *,
        values: NDArray[np.float64],
        columns: NDArray[np.int32],
        code_starts: NDArray[np.int64],
        codes: NDArray[np.float64],
        terms: object,
        unplaced: NDArray[np.int32],
        labels: NDArray[np.int32],
        label_codes: NDArray[np.int32],
        weights: NDArray[np.float64] | None,
        targets: NDArray[np.float64] | None,
        late: object,
        learns: bool,
        outcome: object,
        tested: Job | None,
    ) -> None: ...

class Core:
    rows_refused: int
    # An image is checked and copied. One that does not pass raises ModelFileError.
    # With `extending` it may have fewer names than the config, and gains those and its budget.
    def __init__(
        self,
        config: Config,
        buffer: NDArray[np.uint8] | None = None,
        *,
        image: bytes | None = None,
        extending: bool = False,
    ) -> None: ...
    def predict(self, values: list[float]) -> int: ...
    def predict_proba(self, values: list[float]) -> list[float]: ...
    def score(self, values: list[float], shares: NDArray[np.float32] | None = None) -> float: ...
    def estimate(self, values: list[float]) -> tuple[float, float, float]: ...
    def learn_value(
        self,
        values: list[float],
        target: float,
        weight: float,
        low: float,
        high: float,
        names: _Names,
    ) -> None: ...
    def novelty(self, values: list[float]) -> float: ...
    def learn(
        self,
        values: list[float],
        label: int,
        weight: float,
        names: _Names,
        given: tuple[float, float],
    ) -> None: ...
    def run(
        self,
        job: Job,
        start: int,
        stop: int,
        names: _Names | None = None,
        cores: Callable[[], int] | None = None,
    ) -> int: ...
    def budget(self) -> int | None: ...
    def least_budget(self) -> int: ...
    def set_budget(self, budget: int | None) -> None: ...
    def usage(self) -> Usage: ...
    def events(self) -> list[Event]: ...
    def image(self) -> bytes: ...
    # For each feature: its highest code plus one and at least 2, or 0 if it is numeric.
    def category_codes(self) -> list[int]: ...
    def parts(self) -> dict[str, int]: ...
    # Level by level from the root; empty unless the model is one tree.
    def nodes(self) -> list[Node]: ...

# Threads enter one at a time. The thread that is inside may enter again to read, but
# `to_change` then raises RilletError.
class ModelLock:
    def to_change(self) -> Self: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

class Detector:
    def __init__(self, confidence: float, state: bytes | None = None) -> None: ...
    def add(self, value: float) -> bool: ...
    def add_many(self, values: NDArray[np.float64]) -> list[int]: ...
    @property
    def changed(self) -> bool: ...
    @property
    def detections(self) -> int: ...
    def window(self) -> _Window: ...
    def state(self) -> bytes: ...

def occurrences(text: str, part: str) -> int: ...
def signal_bytes(channels: int, window: int, hop: int, compact: bool) -> int: ...

class Ring:
    def __init__(self, channels: int, window: int, hop: int, compact: bool) -> None: ...
    def push(self, values: list[float]) -> list[float] | None: ...
    def push_many(
        self, samples: NDArray[np.float64], starts: NDArray[np.uint8]
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]: ...
    def known_answer(self) -> int: ...
    def state(self) -> bytes: ...
    def restore(self, state: bytes) -> None: ...

class PlainRows:
    def __init__(
        self,
        width: int,
        positions: dict[str, int],
        category_codes: dict[int, dict[str, int]],
        labels: dict[int, Hashable],
        label_codes: dict[str, int],
        reads_sentences: bool,
    ) -> None: ...
    def read(self, x: object) -> list[float] | None: ...
    def predict(self, lock: ModelLock, engine: object, x: object) -> Hashable: ...
    def learn(
        self, lock: ModelLock, engine: object, x: object, y: object, weight: float
    ) -> bool: ...
    def score(self, lock: ModelLock, engine: object, x: object) -> float | None: ...
    def estimate(
        self, lock: ModelLock, engine: object, x: object
    ) -> tuple[float, float, float] | None: ...
    def learn_value(
        self,
        lock: ModelLock,
        engine: object,
        x: object,
        target: float,
        weight: float,
        low: float,
        high: float,
    ) -> bool: ...
    def learn_code(
        self, lock: ModelLock, engine: object, x: object, label: int, weight: float
    ) -> bool: ...
