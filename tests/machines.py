"""Readings of a machine that has a few faults, as files."""

import numpy as np
import pandas as pd

# No output about anomalies should have these.
WORDS_OF_CLASSES = ("accura", "classes", "retain", "kappa", "majority", "confusion")


def readings(rows=1500, seed=1, normal="ok", fault="leak"):
    """Two channels that move together, but for ten rows in every 300. ``state`` marks those."""
    random = np.random.default_rng(seed)
    load, is_fault = random.normal(size=rows), np.arange(rows) % 300 >= 290
    flow = 2 * load + random.normal(0, 0.1, rows) + 6 * is_fault
    return pd.DataFrame({"load": load, "flow": flow, "state": np.where(is_fault, fault, normal)})


def written(frame, path):
    frame.to_csv(path, index=False)
    return path


def normal_running(path, rows=1500):
    """With no column of labels."""
    return written(readings(rows, seed=2).query("state == 'ok'").drop(columns="state"), path)


def says_nothing_of_classes(text):
    return not [word for word in WORDS_OF_CLASSES if word in text.lower()]
