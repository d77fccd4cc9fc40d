"""Shared streams as data frames, and the command line on files of them. Needs pandas."""

import json
import subprocess
import sys
from typing import Any

import numpy as np
import pandas as pd
from common import SHARED

# Where each band of a window's spectrum starts, in 128ths of the sampling rate.
BANDS = np.array([1, 2, 5, 10, 17, 26, 37, 50])


def shared(name: str, rows: int | None = None) -> pd.DataFrame:
    return pd.read_csv(SHARED / "data" / f"{name}.csv.gz", nrows=rows)


def activities() -> pd.DataFrame:
    """The six steady ones, with the subject in the first column."""
    samples = pd.concat(shared(f"sensors/hapt_acc_s{part}") for part in ("01-15", "16-30"))
    found = windows(samples, "subject", ["ax", "ay", "az"], 128)
    return found[~found.label.str.contains("_to_")]


def bearings() -> pd.DataFrame:
    """With the load in the first column."""
    return windows(shared("sensors/cwru_12k_de"), "load_hp", ["de_mg"], 512)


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


def command(*arguments: object) -> Any:
    words = [sys.executable, "-m", "rillet", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
