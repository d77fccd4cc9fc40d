"""Teaching the same rows to a model on the host and on an emulated board."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.budget import Budget, format_size
from rillet.deploy.boards import RAM_BYTES, Board, board_named
from rillet.deploy.device_model import DeviceModel, for_device
from rillet.deploy.firmware import PREDICTION_ROWS, Firmware, Lessons, sample_type
from rillet.deploy.tasks import DeviceTask
from rillet.errors import BudgetError, StreamError
from rillet.formats import naming
from rillet.learners.device_images import model_from_image
from rillet.learners.native import NativeLearner
from rillet.model.model import runner_of
from rillet.rows.batch import Batch, Positions, joined
from rillet.rows.windows import Samples
from rillet.running.loop import Loop, Sink
from rillet.running.runner import Outcome, Step, Want, vouching
from rillet.running.schedule import Schedule
from rillet.streams.reader import Reader, Tally
from rillet.streams.stream import Stream, reader_of
from rillet.streams.window_reader import WindowReader

# A board also holds two checkpoints and the rows.
LARGEST_BUDGET = RAM_BYTES // 4

# The emulator is started for each step, so that a run can show progress and be interrupted.
_STEP_ROWS = 5000
_STEP_VALUES = 2**20
_FEWEST_STEP_ROWS = 200

_MOST_TERMS = RAM_BYTES // 32
_NO_LABEL = 0xFFFF


@dataclass(frozen=True)
class _Tally:
    """The run so far. It is replaced whole, so that an interrupted step leaves no trace."""

    board_image: bytes
    board_ring: bytes
    same_image: bool = True
    rows: int = 0
    position: int = 0
    rows_refused: int = 0
    exhausted_at_row: int | None = None
    first_different_row: int | None = None
    stack_bytes: int = 0
    instructions: int = 0
    most_instructions: int = 0
    worst_row: int | None = None
    window_instructions: int = 0
    most_window_instructions: int = 0
    predictions: int = 0
    predicting_instructions: int = 0
    most_predicting_instructions: int = 0


class _Samples:
    """The raw samples of a signal, until the board has had them."""

    def __init__(self, reader: WindowReader, task: DeviceTask) -> None:
        self._type, self._runs = sample_type(len(reader.front_end.channels)), 0
        self._has_labels = reader.task.needs_labels and not task.has_values
        self._waiting = deque[tuple[NDArray[np.intp], NDArray[np.void]]]()
        reader.on_samples = self._add

    def up_to(self, ends: Positions) -> list[NDArray[np.void]]:
        """Those up to each of these positions, and after the one before."""
        positions, samples = map(np.concatenate, zip(*self._waiting, strict=True))
        cuts = np.searchsorted(positions, ends, side="right")
        *parts, rest = np.split(samples, cuts)
        self._waiting = deque([(positions[cuts[-1] :], rest)])
        return parts

    def _add(self, batch: Batch, samples: Samples) -> None:
        packed = np.empty(len(batch), self._type)
        # The front end has only to tell each run of a label from the one before.
        runs = self._runs + np.cumsum(samples.changes)
        is_labelled = batch.targets.known & self._has_labels
        packed["label"], self._runs = np.where(is_labelled, runs % 2, _NO_LABEL), runs[-1]
        with np.errstate(over="ignore"):
            packed["starts"], packed["values"] = samples.starts, samples.values
        self._waiting.append((np.asarray(batch.positions), packed))


class Emulation(Sink):
    """The board always goes on from its own image, so no difference is ever mended."""

    def __init__(self, device: DeviceModel, board: Board, folder: Path, *, doubles: bool) -> None:
        self._device, self._board = device, board
        # A window's features are floats, but its target need not be.
        doubles = doubles and (device.task.has_values or not device.front_end)
        self._samples: _Samples | None = None
        self._precision = np.dtype(np.float64 if doubles else np.float32)
        self.want = device.task.compared | Want.INPUTS | (Want.NOTHING if doubles else Want.FLOATS)
        self._firmware = Firmware(device, board, folder)
        model = device.model
        self._refused_before = model.rows_refused
        ring = bytes(device.vocabulary.front_end_bytes)
        self._tally = _Tally(device.image(), ring, exhausted_at_row=model.exhausted_at_row)

    @property
    def rows(self) -> int:
        return self._tally.rows

    @property
    def position(self) -> int:
        """Where the stream would be resumed."""
        return self._tally.position

    @property
    def bytes_for_all_classes(self) -> int | None:
        return runner_of(self._device.model).bytes_for_all_classes()

    def run(self, reader: Reader, *sinks: Sink, normal: bool = False) -> None:
        batches = reader.batches(Tally())
        if isinstance(reader, WindowReader) and self._device.front_end:
            self._samples = _Samples(reader, self._device.task)
        loop = Loop(Schedule(_gathered(batches) if reader.can_repeat else batches), paced=False)
        runners = [runner_of(self._device.model)]
        with naming(reader.name), vouching(runners, normal):
            loop.run(runners, [self, *sinks])
        self._tally = replace(self._tally, position=reader.tally.rows_passed)

    def most_rows(self, coming: Batch) -> int:
        vocabulary = self._device.vocabulary
        classes = len(vocabulary.labels) + min(len(coming.targets.classes), len(coming))
        return min(_STEP_ROWS, _STEP_VALUES // max(vocabulary.width, classes))

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        """Teach the board what the host's core was given, and compare their answers."""
        before, host = self._tally, self._device.model
        inputs = outcomes[0].inputs
        assert inputs is not None
        assert step.tested is not None
        values, terms = inputs[:, :-2].astype(self._precision), outcomes[0].terms
        lessons = Lessons(values, inputs[:, -2], inputs[:, -1], terms=terms)
        if terms and terms.most > _MOST_TERMS:
            raise StreamError(
                f"A board has no room for a row of over {_MOST_TERMS:,} words. Shorten it."
            )
        if self._samples:
            lessons = replace(lessons, samples=self._samples.up_to(step.tested.positions))
        reply = self._firmware.teach(before.board_image, before.board_ring, lessons)
        results, of_windows = reply.results, reply.results["window_instructions"]
        counts = results["instructions"] + of_windows
        alone = (results["predicting_instructions"] + of_windows)[::PREDICTION_ROWS]
        differs = _answers_differ(results, outcomes[0], has_shares=self._precision == np.float32)
        if self._samples:
            differs |= results["window_digest"] != _digests(step.tested.values.astype(np.float32))
        difference = before.rows + int(differs.argmax()) + 1 if differs.any() else None
        is_worst = counts.max() > before.most_instructions
        self._tally = _Tally(
            board_image=reply.image,
            board_ring=reply.ring,
            same_image=reply.image == self._device.image(),
            rows=before.rows + len(step),
            position=int(step.tested.positions[-1]) + 1,
            rows_refused=host.rows_refused - self._refused_before,
            exhausted_at_row=host.exhausted_at_row,
            first_different_row=before.first_different_row or difference,
            stack_bytes=max(before.stack_bytes, reply.stack_bytes),
            instructions=before.instructions + int(counts.sum(dtype=np.uint64)),
            most_instructions=max(before.most_instructions, int(counts.max())),
            worst_row=before.rows + int(counts.argmax()) + 1 if is_worst else before.worst_row,
            window_instructions=before.window_instructions + int(of_windows.sum(dtype=np.uint64)),
            most_window_instructions=max(before.most_window_instructions, int(of_windows.max())),
            predictions=before.predictions + len(alone),
            predicting_instructions=before.predicting_instructions
            + int(alone.sum(dtype=np.uint64)),
            most_predicting_instructions=max(before.most_predicting_instructions, int(alone.max())),
        )

    def report(self) -> dict[str, Any]:
        """The keys of ``emulate --json``, for the rows so far."""
        device, firmware, tally = self._device, self._firmware, self._tally
        rest = firmware.reboot(tally.board_image)
        survives = rest.image == tally.board_image
        passed = rest.known_answer == device.known_answer()
        front_end = {
            "ram_bytes": device.vocabulary.front_end_bytes,
            "flash_bytes": firmware.front_end_flash_bytes,
            "instructions_per_window": {
                "mean": tally.window_instructions / max(tally.rows, 1),
                "max": tally.most_window_instructions,
            },
        }
        return {
            "learner": device.model.name,
            "board": self._board.name,
            "rows": tally.rows,
            "rows_refused": tally.rows_refused,
            "values": self._precision.name,
            "identical": not tally.first_different_row and tally.same_image and passed and survives,
            "first_different_row": tally.first_different_row,
            "same_image": tally.same_image,
            "self_test_passed": passed,
            "survives_reboot": survives,
            "budget_bytes": device.budget_bytes,
            "exhausted_at_row": tally.exhausted_at_row,
            "flash_bytes": firmware.flash_bytes,
            "full_flash_bytes": firmware.full_flash_bytes,
            "ram_bytes": device.budget_bytes + firmware.static_ram_bytes,
            "static_ram_bytes": firmware.static_ram_bytes,
            "stack_bytes": max(tally.stack_bytes, rest.stack_bytes),
            "instructions_per_row": {
                "mean": tally.instructions / max(tally.rows, 1),
                "max": tally.most_instructions,
                "max_at_row": tally.worst_row,
            },
            "instructions_per_prediction": {
                "mean": tally.predicting_instructions / max(tally.predictions, 1),
                "max": tally.most_predicting_instructions,
            },
            "front_end": front_end if device.front_end else None,
        }

    def board_model(self) -> NativeLearner:
        """The board's image, under the names that the host has learned."""
        return model_from_image(self._tally.board_image, self._device.model)


def _answers_differ(
    results: NDArray[np.void], host: Outcome, *, has_shares: bool
) -> NDArray[np.bool_]:
    """For each row. A board ``has_shares`` only for the rows of floats that it predicts apart."""
    known, codes = host.predictions.known, host.predictions.values
    labels = np.where(known, codes if host.intervals is None else 0, _NO_LABEL)
    answers = np.zeros(len(labels), np.uint32)
    if host.intervals is not None:
        numbers = np.column_stack([host.predictions.values, host.intervals])
        answers += known * _digests(numbers.view(np.float32))
    if host.probabilities is not None:
        answers += _digests(host.probabilities)
    if host.scores is not None:
        answers += _digests(host.scores[:, None])
    differs: NDArray[np.bool_] = results["label"] != labels
    differs |= results["answer_digest"] != answers
    if host.feature_shares is not None and has_shares:
        apart = slice(None, None, PREDICTION_ROWS)
        differs[apart] |= results["shares_digest"][apart] != _digests(host.feature_shares)[apart]
    return differs


def _digests(rows: NDArray[np.float32]) -> NDArray[np.uint32]:
    """As harness.c makes them."""
    return rows.view(np.uint32) @ np.arange(1, 2 * rows.shape[1], 2, dtype=np.uint32)


def _gathered(batches: Iterator[Batch]) -> Iterator[Batch]:
    """A folder may give a few rows at a time, and each step starts the emulator."""
    parts: list[Batch] = []
    for batch in batches:
        parts.append(batch)
        if sum(map(len, parts)) >= _FEWEST_STEP_ROWS:
            yield joined(parts) if len(parts) > 1 else batch
            parts = []
    if parts:
        yield joined(parts)


@contextmanager
def emulation_on(
    board: Board, model: NativeLearner, reader: Reader, *, budget: Budget, doubles: bool
) -> Iterator[Emulation]:
    """Build firmware for a copy of the model. One that has no schema takes the stream's."""
    board.check_tools()
    device = for_device(model, budget, reader.schema)
    if device.budget_bytes > LARGEST_BUDGET:
        raise BudgetError(
            f"The budget of {format_size(device.budget_bytes)} is over the "
            f"{format_size(LARGEST_BUDGET)} that a board has room for. Give a lower --budget."
        )
    with TemporaryDirectory(prefix="rillet-") as folder:
        yield Emulation(device, board, Path(folder), doubles=doubles)


def emulate(model: NativeLearner, stream: Stream, board: str) -> dict[str, Any]:
    """Run a whole stream of floats, and report."""
    reader = reader_of(stream)
    with emulation_on(board_named(board), model, reader, budget=None, doubles=False) as emulation:
        emulation.run(reader)
        return emulation.report()
