"""For a signal: what the front end and the winner cost on a board, and how each class looks."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rillet.deploy.boards import BOARDS
from rillet.deploy.device_model import native
from rillet.deploy.devices import footprint_of
from rillet.deploy.emulation import LARGEST_BUDGET, emulation_on
from rillet.errors import RilletWarning
from rillet.learners.spec import Plan
from rillet.model.model import runner_of
from rillet.recommendation.candidates import model_of
from rillet.recommendation.sample import Sample
from rillet.rows.windows import channel_values
from rillet.streams.window_reader import WindowReader

BOARD = BOARDS["cortex-m4f"]

# A learner's work grows until its budget is full.
_ROWS_TO_FILL, _ROWS_EMULATED = 5_000, 100
_MOST_CLASSES_SHOWN = 12


@dataclass(frozen=True)
class Chain:
    """From samples to a learned window. Without an emulator, there are no instructions.

    The flash and the stack are then those of the learner's usual build.
    """

    board: str
    ram_bytes: int
    front_end_ram_bytes: int
    flash_bytes: int
    stack_bytes: int
    instructions_per_window: float | None = None
    front_end_instructions_per_window: float | None = None


def chain_of(plan: Plan, reader: WindowReader, sample: Sample) -> Chain:
    assert plan.budget_bytes is not None
    sizes = BOARD.name, plan.budget_bytes, reader.front_end.nbytes
    if not BOARD.missing_tools() and plan.budget_bytes <= LARGEST_BUDGET:
        model, rows = native(model_of(plan, reader.schema)), reader.limited(_ROWS_EMULATED)
        runner_of(model).train(sample.about(_ROWS_TO_FILL))
        try:
            with emulation_on(BOARD, model, rows, budget=None, doubles=False) as emulation:
                emulation.run(rows)
                report = emulation.report()
            counts = report["instructions_per_row"], report["front_end"]["instructions_per_window"]
            means = (each["mean"] for each in counts)
            return Chain(*sizes, report["flash_bytes"], report["stack_bytes"], *means)
        except ChildProcessError as error:
            warnings.warn(f"No instructions were counted: {error}", RilletWarning, stacklevel=2)
    usual = footprint_of(plan.learner, has_front_end=True)[BOARD.name]
    return Chain(*sizes, usual["flash_bytes"], usual["stack_bytes"])


def examples_of(reader: WindowReader, sample: Sample) -> dict[Hashable, NDArray[np.float64]]:
    """The samples of the middle window of each of the commonest classes."""
    targets, positions = sample.rows.targets, np.asarray(sample.rows.positions)
    counts, window = np.bincount(targets.values), reader.front_end.window
    shown = [code for code in np.argsort(-counts, kind="stable") if counts[code]]
    ends = {
        targets.classes[code]: int(positions[targets.values == code][counts[code] // 2]) + 1
        for code in sorted(shown[:_MOST_CLASSES_SHOWN])
    }
    parts: dict[Hashable, list[NDArray[np.float64]]] = {label: [] for label in ends}
    for batch in reader.samples.batches():
        first = int(batch.positions[0])
        for label, end in ends.items():
            if len(part := batch.slice(max(end - window - first, 0), max(end - first, 0))):
                parts[label].append(channel_values(part, reader.front_end).copy())
        if first + len(batch) >= max(ends.values()):
            break
    return {label: np.concatenate(each) for label, each in parts.items()}
