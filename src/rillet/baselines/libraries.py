"""Baselines that other libraries implement, kept quiet and out of the working folder."""

import io
import logging
import random
import signal
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rillet.baselines.retrained import Fit, Predict, Rows, varying_columns
from rillet.neural.inputs import Inputs

_TABR_CONTEXT = 96

# Squares of these still fit a float32.
_LARGEST = 1e15


class Frames:
    """Leaves out the columns that do not vary in the training rows.

    Numbers are centred, so that a date keeps its seconds as a float32. Missing and unseen
    categories share one code.
    """

    def __init__(
        self, inputs: Inputs, seen: Rows, *, fill_missing: bool = False, one_hot: bool = False
    ) -> None:
        self._one_hot = one_hot
        self._columns = varying_columns(seen).tolist()
        self._fill_missing = fill_missing
        self._centres = {
            j: np.nanmedian(seen[:, j]) for j in self._columns if j not in inputs.slots
        }
        self._others = {
            j: int(np.nanmax(seen[:, j])) + 1 for j in self._columns if j in inputs.slots
        }
        self.nominal = [f"x{j}" for j in self._others]

    def __call__(self, rows: Rows) -> Any:
        frame = pd.DataFrame({f"x{j}": self._column(j, rows[:, j]) for j in self._columns})
        if self._one_hot:
            flags = pd.get_dummies(frame, dtype=np.int8)
            return flags.astype(dict.fromkeys(flags.columns.difference(frame.columns), "category"))
        return frame

    def _column(self, j: int, values: Rows) -> Any:
        if (other := self._others.get(j)) is not None:
            return pd.Categorical(np.fmin(values, other).astype(np.int64), range(other + 1))
        centred = (values - self._centres[j]).clip(-_LARGEST, _LARGEST)
        return np.nan_to_num(centred) if self._fill_missing else centred


def lightgbm(seed: int, rounds: int, threads: int) -> Fit:
    from lightgbm import LGBMClassifier

    settings: dict[str, Any] = {"random_state": seed % 2**31, "n_jobs": threads, "verbose": -1}
    return _boosted(lambda _: LGBMClassifier(n_estimators=rounds, **settings))


def xgboost(seed: int, rounds: int, threads: int) -> Fit:
    from xgboost import XGBClassifier

    settings: dict[str, Any] = {"random_state": seed, "n_jobs": threads, "enable_categorical": True}
    return _boosted(lambda _: XGBClassifier(n_estimators=rounds, **settings))


def catboost(seed: int, rounds: int, threads: int) -> Fit:
    from catboost import CatBoostClassifier

    def make(frames: Frames) -> Any:
        return CatBoostClassifier(
            iterations=rounds,
            cat_features=frames.nominal,
            random_seed=seed,
            thread_count=threads,
            verbose=False,
            allow_writing_files=False,
        )

    return _boosted(make, thread_count=threads)


def realmlp(seed: int, epochs: int, device: str, threads: int) -> Fit:
    return _pytabkit("RealMLP_TD_Classifier", lambda rows: {}, seed, epochs, device, threads)


def tabm(seed: int, epochs: int, patience: int, device: str, threads: int) -> Fit:
    settings = {"patience": patience}
    return _pytabkit("TabM_D_Classifier", lambda rows: settings, seed, epochs, device, threads)


def tabr(seed: int, epochs: int, patience: int, device: str, threads: int) -> Fit:
    def settings(rows: int) -> dict[str, int]:
        return {"patience": patience, "context_size": min(_TABR_CONTEXT, rows // 2)}

    def fit(inputs: Inputs, rows: Rows, labels: NDArray[np.int64], weights: Rows | None) -> Predict:
        with searching_in_torch() if device.startswith("cuda") else nullcontext():
            return plain(inputs, rows, labels, weights)

    from rillet.baselines.neighbours import searching_in_torch

    plain = _pytabkit("TabR_S_D_Classifier", settings, seed, epochs, device, threads)
    return fit


def tabpfn(seed: int, model_path: str, device: str, threads: int) -> Fit:
    """The file must exist: tabpfn would download a missing one."""
    from tabpfn import TabPFNClassifier

    def make(rows: int, folder: Path) -> Any:
        path = Path(model_path).expanduser().resolve(strict=True)
        return TabPFNClassifier(
            model_path=path, device=device, random_state=seed, ignore_pretraining_limits=True
        )

    return _network(make, threads)


def _pytabkit(
    name: str,
    own: Callable[[int], dict[str, int]],
    seed: int,
    epochs: int,
    device: str,
    threads: int,
) -> Fit:
    import pytabkit

    def make(rows: int, folder: Path) -> Any:
        shared = {
            "device": device,
            "n_threads": threads,
            "random_state": seed,
            "tmp_folder": folder,
        }
        return getattr(pytabkit, name)(n_epochs=epochs, **shared, **own(rows))

    # TabR one-hot encodes categories too, but by way of an imputer that drops them all.
    return _network(make, threads, fill_missing=True, one_hot=name.startswith("TabR"))


def _boosted(make: Callable[[Frames], Any], **predict_options: int) -> Fit:
    def fit(inputs: Inputs, rows: Rows, labels: NDArray[np.int64], weights: Rows | None) -> Predict:
        frames = Frames(inputs, rows)
        model = make(frames)
        with warnings.catch_warnings(action="ignore"):
            model.fit(frames(rows), labels, sample_weight=weights)
        return lambda rows: model.predict_proba(frames(rows), **predict_options)

    return fit


def _network(make: Callable[[int, Path], Any], threads: int, **framing: bool) -> Fit:
    """``make`` gets the number of training rows, and a folder for scratch files."""

    def fit(inputs: Inputs, rows: Rows, labels: NDArray[np.int64], weights: Rows | None) -> Predict:
        frames = Frames(inputs, rows, **framing)
        with _contained(threads), tempfile.TemporaryDirectory() as folder:
            model = make(len(rows), Path(folder))
            model.fit(frames(rows), labels)

        def predict(rows: Rows) -> NDArray[Any]:
            with _contained(threads):
                return np.asarray(model.predict_proba(frames(rows)))

        return predict

    return fit


@contextmanager
def _contained(threads: int) -> Iterator[None]:
    """These libraries print, warn, reseed the global generators and switch PyTorch's kernels."""
    import torch

    from rillet.neural import training

    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(io.StringIO()))
        stack.enter_context(redirect_stderr(io.StringIO()))
        stack.enter_context(_interruptible())
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(training.threads(threads))
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.ERROR)
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        stack.callback(torch.set_rng_state, torch.get_rng_state())
        stack.callback(
            torch.use_deterministic_algorithms, torch.are_deterministic_algorithms_enabled()
        )
        yield


@contextmanager
def _interruptible() -> Iterator[None]:
    """Lightning answers Ctrl-C by ignoring that signal from then on, and exiting."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit as leaving:
        if not isinstance(leaving.__context__, KeyboardInterrupt):
            raise
        signal.signal(signal.SIGINT, handler)
        raise KeyboardInterrupt from None
