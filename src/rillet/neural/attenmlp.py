"""AttenMLP, as a rillet learner."""

from dataclasses import InitVar, replace
from typing import Any, Self

from rillet import checks
from rillet.budget import Budget
from rillet.checks import one_of, option, real_from, whole_from
from rillet.errors import require
from rillet.limits import MAX_SEGMENT_ROWS, MAX_UNITS, MAX_WINDOW
from rillet.model.classifier import Classifier
from rillet.neural.runner import SegmentRunner

STRATEGIES = ("fifo", "similarity", "gated", "merge")
MEMORIES = ("snapshots", "prototypes")
IDLE_WITHOUT_ATTENTION = ("window", "strategy", "memory")


def _checked_device(name: str, device: Any) -> str:
    for package in ("torch", "safetensors"):
        require(package, "neural", AttenMLP.name)
    from rillet.neural.training import checked_device

    return checked_device(device)


class AttenMLP(Classifier):
    """A two-layer network that attends to the features of its earlier selves.

    From Wang, Gunnarsson and Hai, arXiv 2510.04660. Rows wait in a buffer, and the network
    trains on them a segment at a time. The budget covers the weights, the optimiser's state,
    the feature memory and the waiting rows, but not activations or PyTorch itself.

    Parameters
    ----------
    budget : int, str or None
        Sizes that are left out are chosen to fit it.
    on_full : {"adapt", "freeze"}
        When a new class does not fit: choose smaller sizes, or stop learning.
    seed : int
        Seeds the weights and the order of the training rows.
    schema : Schema, optional
        By default the first learned row fixes the features.
    hidden, width : int, optional
        Units in the second layer (the paper's d_h, up to 64) and the first (up to 512).
    window : int, optional
        Entries in the feature memory (W, up to 5).
    segment_rows : int, optional
        Rows from one training to the next, up to 1,000. The first segments are shorter.
    strategy : {"fifo", "similarity", "gated", "merge"}
        How a full memory takes a new entry. "fifo" drops the oldest. "similarity" drops the
        nearest, which is the one whose features have the highest mean cosine with the new one's.
        "gated" drops the oldest if that cosine is at most its running mean, and else the new one.
        "merge" averages the new one into the nearest, by the rows that each stands for.
    memory : {"snapshots", "prototypes"}
        An entry is a frozen copy of both layers, whose feature for a row is its output without
        context. Or it is the mean feature of a segment. Features have unit length.
    attention : bool
        False leaves a plain network that carries its weights from segment to segment.
    epochs, patience : int
        A training stops after ``epochs``, or ``patience`` without a gain on held-back rows.
        With ``patience=None`` it holds none back, and runs every epoch.
    step_size, batch_size
        For AdamW, which starts afresh at each training, with a decay of 1e-4.
    device : str
        As PyTorch names it, such as ``"cuda"``, which we have not run. A model file always loads
        on the CPU.
    threads : int
        For PyTorch on the CPU. More than one can save time, but costs energy.

    Notes
    -----
    Before the first training it predicts the shares of the classes. A training holds back a tenth
    of the rows to decide when to stop, and keeps the best epoch's weights.

    Numbers are standardised and clipped, and a missing or absurd one becomes 0. A category is
    one-hot, or a hashed vector once its column's slots are taken. A column has 16 slots, or up to
    64 if the schema lists its categories.
    """

    name = "attenmlp"
    _runner_class = SegmentRunner

    budget: InitVar[Budget] = option(default="8MiB")
    hidden: InitVar[int | None] = option(default=None, check=whole_from(1, MAX_UNITS))
    width: InitVar[int | None] = option(default=None, check=whole_from(1, MAX_UNITS))
    window: InitVar[int | None] = option(default=None, check=whole_from(1, MAX_WINDOW))
    segment_rows: InitVar[int | None] = option(default=None, check=whole_from(1, MAX_SEGMENT_ROWS))
    strategy: InitVar[str] = option(default="fifo", check=one_of(STRATEGIES))
    memory: InitVar[str] = option(default="snapshots", check=one_of(MEMORIES))
    attention: InitVar[bool] = option(default=True, check=checks.flag)
    epochs: InitVar[int] = option(default=500, check=checks.period)
    patience: InitVar[int | None] = option(default=10, check=checks.patience)
    step_size: InitVar[float] = option(default=0.001, check=real_from(1e-9, 1))
    batch_size: InitVar[int] = option(default=256, check=checks.period)
    _device: InitVar[str] = option(alias="device", default="cpu", check=_checked_device)
    threads: InitVar[int] = option(default=1, check=checks.threads)

    @property
    def device(self) -> str:
        """Where the network runs."""
        return str(self._runner.given_options["device"])

    def to(self, device: str) -> Self:
        """Move the network to another device."""
        with self._runner.lock.to_change():
            runner, snapshot = self._runner, self._runner.snapshot()
            runner.given_options = snapshot.options | {"device": _checked_device("device", device)}
            runner.state = SegmentRunner(replace(snapshot, options=runner.given_options)).state
        return self

    def flush(self) -> None:
        """Train now on the rows that are waiting for their segment to fill."""
        with self._runner.lock.to_change():
            if state := self._runner.state:
                state.engine.train()
