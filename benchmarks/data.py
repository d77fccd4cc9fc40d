"""The streams that the benchmarks read from the data folder, in the forms that they need."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import rillet
from benchmarks.tables import Scope
from rillet.rows.batch import Batch
from rillet.streams.published import PUBLISHED, data_folder, find_copy
from rillet.streams.reader import BatchReader
from rillet.streams.stream import Stream, reader_of

# Each title's public stream or file, and the rows that are used of it.
STREAMS = {
    "Electricity": ("electricity", 45_312),
    "Weather": ("weather", 18_159),
    "INSECTS": ("insects-gradual", 24_150),
    "Covertype": ("covertype", 581_012),
    "Agrawal": ("moa_agr_abrupt.arff.gz", 200_000),
    "LED": ("moa_led_abrupt.arff.gz", 200_000),
    "RBF": ("moa_rbf_moderate.arff.gz", 100_000),
    "Gas Sensor": ("gas-sensor", 5_933),
    "Airlines": ("airlines", 5_999),
    "HIGGS": ("higgs", 7_000),
    "SUSY": ("susy", 1_000),
}

# Where each band of a window's spectrum starts, in 128ths of the sampling rate.
BANDS = np.array([1, 2, 5, 10, 17, 26, 37, 50])


class MissingData(Exception):
    """Its arguments are names of public streams, or of files."""

    def __str__(self) -> str:
        return (
            f"{data_folder()} lacks {', '.join(self.args)}. "
            "benchmarks/README.md says where to get each, and --data names another folder."
        )


def path_of(name: str) -> Path:
    copy = find_copy(name) if name in PUBLISHED else None
    if not (path := copy.path if copy else data_folder() / name).is_file():
        raise MissingData(name)
    return path


def at_hand(scope: Scope, titles: Iterable[str] = STREAMS) -> list[str]:
    """The streams that the folder has. The scope notes the others."""
    found = []
    for title in titles:
        try:
            path_of(STREAMS[title][0])
            found.append(title)
        except MissingData as error:
            scope.lacking.update(error.args)
    if not found:
        raise MissingData(*sorted(scope.lacking))
    return found


def stream(title: str, max_rows: int | None = None) -> Stream:
    name, rows = STREAMS[title]
    path = path_of(name)
    # By its name, a public stream has the nominal columns that MOA was given.
    source = name if name in PUBLISHED else path
    return rillet.open_stream(source, max_rows=min(rows, max_rows or rows))


def frame(rows: Stream) -> pd.DataFrame:
    return pd.DataFrame([x | {"label": y} for x, y in rows])


@cache
def numbers(title: str, max_rows: int | None) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """With every column taken as a number, and the labels numbered as they come."""
    rows = frame(stream(title, max_rows))
    labels = pd.factorize(rows.pop("label"))[0]
    return rows.to_numpy(float), labels


def prepared(name: str, rows: int | None = None) -> pd.DataFrame:
    return pd.read_csv(path_of(f"{name}.csv.gz"), nrows=rows)


def activity_samples() -> pd.DataFrame:
    parts = (prepared(f"sensors/hapt_acc_s{part}") for part in ("01-15", "16-30"))
    return pd.concat(parts, ignore_index=True)


def activities() -> pd.DataFrame:
    """The six steady ones, with the subject in the first column."""
    found = windows(activity_samples(), "subject", ["ax", "ay", "az"], 128)
    return found[~found.label.str.contains("_to_")]


def bearings() -> pd.DataFrame:
    """With the load in the first column."""
    return windows(prepared("sensors/cwru_12k_de"), "load_hp", ["de_mg"], 512)


def windows(samples: pd.DataFrame, group: str, channels: list[str], size: int) -> pd.DataFrame:
    """Each channel's spread, extremes and spectrum, over half-overlapping windows of one label."""
    rows = []
    for _, recording in samples.groupby("recording", sort=False):
        values, labels = recording[channels].to_numpy(float), recording.iloc[:, -1].to_numpy()
        for start in range(0, len(labels) - size + 1, size // 2):
            label, *others = set(labels[start : start + size])
            if others or not isinstance(label, str):
                continue
            window = values[start : start + size]
            power = np.abs(np.fft.rfft(window - window.mean(axis=0), axis=0)) ** 2
            bands = np.log1p(np.add.reduceat(power, BANDS * size // 128))
            parts = np.log1p(window.std(axis=0)), window.min(axis=0), window.max(axis=0), *bands
            rows.append([recording[group].iloc[0], *np.concatenate(parts), label])
    names = [f"f{number}" for number in range(len(rows[0]) - 2)]
    return pd.DataFrame(rows, columns=[group, *names, "label"])


class Preloaded(BatchReader):
    """A stream's rows in memory, so that no reader works beside a timed learner."""

    can_read_ahead = False

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream.name, stream.schema)
        self._kept = list(reader_of(stream).batches())

    def _batches(self) -> Iterator[Batch]:
        return iter(self._kept)
