"""Teaching the same rows to a model on the host and on an emulated board."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.budget import format_size
from rillet.deploy.boards import RAM_BYTES, Board
from rillet.deploy.device_model import DeviceModel
from rillet.deploy.firmware import Firmware, Lessons
from rillet.errors import BudgetError
from rillet.learners.batches import run_batch
from rillet.rows.batch import Batch
from rillet.streams.stream import Stream

# A board also holds two checkpoints and the rows.
LARGEST_BUDGET = RAM_BYTES // 4

# The emulator is started for each step, so that a run can show progress and be interrupted.
_STEP_ROWS = 2500
_STEP_VALUES = 2**20

_NO_LABEL = 0xFFFF


class Emulation:
    """The board goes on from its own image, so one difference would never be mended.

    With `float32`, both are given the rows rounded to that.
    """

    def __init__(self, device: DeviceModel, board: Board, folder: Path, *, float32: bool) -> None:
        if device.budget_bytes > LARGEST_BUDGET:
            raise BudgetError(
                f"The budget of {format_size(device.budget_bytes)} is over the "
                f"{format_size(LARGEST_BUDGET)} that a board has room for. Give a lower --budget."
            )
        self._device, self._board, self._float32 = device, board, float32
        self._firmware = Firmware(device, board, folder)
        self.image = device.model.state_bytes()
        self.rows = 0
        self._first_difference: int | None = None
        self._stack_bytes = self._instructions = 0
        self._worst: tuple[int, int | None] = 0, None

    def steps(self, stream: Stream) -> Iterator[Batch]:
        for batch in stream._batches():
            widest = max(self._device.coding.width, self._most_classes(batch))
            rows = min(_STEP_ROWS, _STEP_VALUES // widest)
            for start in range(0, len(batch), rows):
                yield batch.slice(start, start + rows)

    def feed(self, batch: Batch) -> None:
        lessons, labels, digests = self._teach_host(_rounded(batch) if self._float32 else batch)
        reply = self._firmware.teach(self.image, lessons)
        results = reply.results
        differing = (results["label"] != labels) | (results["probabilities_digest"] != digests)
        if self._first_difference is None and differing.any():
            self._first_difference = self.rows + int(differing.argmax()) + 1
        instructions = results["instructions"]
        if instructions.max() > self._worst[0]:
            self._worst = int(instructions.max()), self.rows + int(instructions.argmax()) + 1
        self._instructions += int(instructions.sum(dtype=np.uint64))
        self._stack_bytes = max(self._stack_bytes, reply.stack_bytes)
        self.image = reply.image
        self.rows += len(batch)

    def report(self) -> dict[str, Any]:
        """The keys of ``emulate --json``, for the rows so far."""
        device, firmware = self._device, self._firmware
        rest = firmware.try_the_rest(self.image)
        same_image = self.image == device.model.state_bytes()
        passed = rest.known_answer == device.config.known_answer()
        return {
            "board": self._board.name,
            "learner": device.model.name,
            "rows": self.rows,
            "values": "float32" if self._float32 else "float64",
            "identical": self._first_difference is None and same_image and passed,
            "first_different_row": self._first_difference,
            "same_image": same_image,
            "self_test_passed": passed,
            "budget_bytes": device.budget_bytes,
            "exhausted_at_row": device.model.exhausted_at_row,
            "flash_bytes": firmware.flash_bytes,
            "ram_bytes": device.budget_bytes + firmware.static_ram_bytes,
            "static_ram_bytes": firmware.static_ram_bytes,
            "stack_bytes": max(self._stack_bytes, rest.stack_bytes),
            "instructions_per_row": {
                "mean": self._instructions / max(self.rows, 1),
                "max": self._worst[0],
                "max_at_row": self._worst[1],
            },
        }

    def _most_classes(self, batch: Batch) -> int:
        return len(self._device.coding.labels) + min(len(batch.classes), len(batch))

    def _teach_host(self, batch: Batch) -> tuple[Lessons, NDArray[Any], NDArray[np.uint32]]:
        """What the core was given, the labels that it predicted, and its probabilities' digests."""
        assert self._device.model._state
        core, coding = self._device.model._state
        shares = np.zeros((len(batch), self._most_classes(batch)), np.float32)
        given = np.empty((len(batch), coding.width + 2))
        predicted = run_batch(core, coding, batch, shares, given).predictions
        values = given[:, :-2].astype(np.float32 if self._float32 else np.float64)
        lessons = Lessons(values, given[:, -2].astype(np.uint32), given[:, -1].astype(np.float32))
        digests = shares.view(np.uint32) @ np.arange(1, 2 * shares.shape[1], 2, dtype=np.uint32)
        return lessons, np.where(predicted < 0, _NO_LABEL, predicted), digests


def _rounded(batch: Batch) -> Batch:
    with np.errstate(over="ignore"):
        return replace(batch, values=batch.values.astype(np.float32).astype(np.float64))
