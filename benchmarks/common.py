"""The streams that the benchmarks share, and how they print their tables."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import rillet
from rillet.learners.native import NativeLearner
from rillet.learners.registry import LEARNERS
from rillet.rows.batch import Batch
from rillet.streams.reader import BatchReader
from rillet.streams.stream import Stream, reader_of

SHARED = Path(__file__).resolve().parents[2] / "shared"

# Title: (name in the reference figures, file).
STREAMS = {
    "Electricity": ("electricity", "electricity.arff.gz"),
    "Weather": ("weather", "weather.csv.gz"),
    "INSECTS": ("insects_gradual_balanced", "insects_gradual_balanced.csv.gz"),
    "Covertype": ("covertype", "covertype.csv.gz"),
    "Agrawal": ("moa_agr_abrupt", "moa_agr_abrupt.arff.gz"),
    "LED": ("moa_led_abrupt", "moa_led_abrupt.arff.gz"),
    "RBF": ("moa_rbf_moderate", "moa_rbf_moderate.arff.gz"),
    "Gas Sensor": ("gas_sensor_first5933", "gas_sensor_first5933.csv.gz"),
    "Airlines": ("airlines_first5999", "airlines_first5999.csv.gz"),
    "HIGGS": ("higgs_first7000", "higgs_first7000.csv.gz"),
    "SUSY": ("susy_first1000", "susy_first1000.csv.gz"),
}

SPEED_STREAMS = ("Electricity", "Weather", "INSECTS", "Covertype", "RBF")

GROWING = [name for name in LEARNERS if name not in ("braid", "naive-bayes")]

# Those that a peer has too.
TREES = ("ht", "hat", "efdt", "plastic")
FORESTS = ("arf", "srp")
ENSEMBLES = (*FORESTS, "shrubs")
MEMBERS = 15
NAMES_IN_MOA = {"efdt": "EFDT", "plastic": "PLASTIC"}


class Preloaded(BatchReader):
    """A stream's rows in memory, so that no reader works beside a timed learner."""

    can_read_ahead = False

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream.name, stream.schema)
        self._kept = list(reader_of(stream).batches())

    def _batches(self) -> Iterator[Batch]:
        return iter(self._kept)


def open_reference(title: str, max_rows: int | None = None) -> Stream:
    """A stream with the same nominal columns as MOA had."""
    path = SHARED / "data" / STREAMS[title][1]
    features = rillet.open_stream(path).schema.features
    flags = [feature.name for feature in features[10:]] if title == "Covertype" else []
    return rillet.open_stream(path, nominal=flags, max_rows=max_rows)


def unbounded(learner: str) -> NativeLearner:
    """A model with the options of the reference figures."""
    options = {"n_trees": MEMBERS} if learner in ENSEMBLES else {}
    return LEARNERS[learner](budget=None, **options)


def cpu_seconds(result: rillet.Result) -> float:
    """Its ``seconds`` are by the clock, which also counts the time that other programs took."""
    return result.energy["cpu_seconds"]


def best_of_moa(learner: str, title: str) -> tuple[float, int, int]:
    """The accuracy, peak bytes and rows of MOA's most accurate run with default options."""
    name = NAMES_IN_MOA.get(learner, LEARNERS[learner].__name__)
    wanted = ("MOA", name, STREAMS[title][0], "reference")
    with (SHARED / "reference" / "peers.csv").open() as table:
        return max(
            (float(row["accuracy"]), int(row["peak_bytes"]), int(row["rows"]))
            for row in csv.DictReader(table)
            if (row["peer"], row["learner"], row["stream"], row["kind"]) == wanted
        )


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def table_lines(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    yield "| " + " | ".join(header) + " |"
    yield "|---" + "|--:" * (len(header) - 1) + "|"
    for row in rows:
        yield "| " + " | ".join(map(str, row)) + " |"
    yield ""


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for line in table_lines(header, rows):
        print(line, flush=True)
