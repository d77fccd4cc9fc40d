"""The harness for one model on one board: building it, measuring it and running it."""

import re
import shlex
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from os import cpu_count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.deploy.boards import Board
from rillet.deploy.c_text import render
from rillet.deploy.device_model import DeviceModel
from rillet.deploy.sources import CORE
from rillet.rows.batch import Terms

# As CMake builds an export under MinSizeRel with interprocedural optimisation.
FLAGS = "-std=c11 -Os -flto -ffp-contract=off -ffreestanding -ffunction-sections -fdata-sections"

_HARNESS = Path(__file__).with_name("harness")

# What every exported model's firmware calls, beside the function that teaches it.
_USUAL_CALLS = ("rillet_adopt", "rillet_predict")
_SIGNAL_CALLS = ("rillet_signal_start", "rillet_signal_push")

# These follow harness.c.
PREDICTION_ROWS = 17
_TEACH, _SAVE, _REBOOT = range(3)
_RESULT = np.dtype(
    [
        (name, "<u4")
        for name in (
            *("label", "answer_digest", "shares_digest", "instructions"),
            *("window_digest", "window_instructions", "predicting_instructions"),
        )
    ]
)
_SUMMARY = np.dtype([("stack_bytes", "<u4"), ("known_answer", "<u4")])


@dataclass(frozen=True)
class Lessons:
    """Rows as the core takes them. The values are float32 or float64.

    With ``samples``, those go to the board in their place: for each row, all since the row before.
    Any ``terms`` follow them.
    """

    values: NDArray[np.floating]
    targets: NDArray[np.float64]
    weights: NDArray[np.float64]
    samples: Sequence[NDArray[np.void]] = ()
    terms: Terms | None = None


def sample_type(channels: int) -> np.dtype[np.void]:
    """As harness.c has it."""
    return np.dtype([("label", "<u2"), ("starts", "<u2"), ("values", "<f4", (channels,))])


@dataclass(frozen=True)
class Reply:
    results: NDArray[np.void]
    stack_bytes: int
    known_answer: int
    ring: bytes
    image: bytes


class Firmware:
    """It is built in `folder`, and holds no state between runs."""

    def __init__(self, device: DeviceModel, board: Board, folder: Path) -> None:
        self._board, self._folder, self._learner = board, folder, device.symbol
        self._has_values = device.task.has_values
        self._flags = shlex.split(f"{FLAGS} {board.flags}")
        known = device.vocabulary
        if not (known.categories or known.may_have_terms()):
            self._flags.append("-DRILLET_NO_CATEGORIES")
        has_front_end, self._ring_bytes = bool(device.front_end), device.vocabulary.front_end_bytes
        signal_calls = _SIGNAL_CALLS * has_front_end
        config = '#include "rillet.h"\n' + render(["config.c.jinja"], device=device, name="model")
        (folder / "config.c").write_text(config, encoding="ascii")
        core = [path for path in device.core_files() if path.suffix == ".c"]
        own = [folder / "config.c", _HARNESS / "harness.c", _HARNESS / board.support]
        places = f"-Wl,--defsym=BOARD_FLASH={board.flash},--defsym=BOARD_RAM={board.ram}"
        with ThreadPoolExecutor(cpu_count()) as pool:
            self._core = list(pool.map(self._compile, core))
            # Optimised with the harness, the core could be specialised to its calls.
            options = ["-fno-lto", *["-DHAS_FRONT_END"] * has_front_end]
            options += ["-DHAS_VALUES"] * self._has_values
            harness = [self._compile(source, *options) for source in own]
            calls = [self._learner, *_USUAL_CALLS, device.task.learn, *signal_calls]
            usual = pool.submit(self._sizes, "usual.elf", calls)
            self._link("harness.elf", *harness, places, "-T", str(_HARNESS / "board.ld"))
        self.flash_bytes = usual.result()[0]
        everything = [self._learner, *device.functions()]
        self.full_flash_bytes, self.static_ram_bytes = self._sizes("full.elf", everything)
        self.front_end_flash_bytes = (
            self._sizes("signal.elf", signal_calls)[0] if has_front_end else 0
        )

    def teach(self, image: bytes, ring: bytes, lessons: Lessons) -> Reply:
        """``ring`` is the front end's buffer, if there is one."""
        rows, features = lessons.values.shape
        kind = lessons.values.dtype.newbyteorder("<")
        fields = [
            ("target", kind if self._has_values else "<u4"),
            ("weight", "<f4"),
            ("further", "<u4"),
        ]
        values = [] if lessons.samples else [("values", kind, (features,))]
        packed = np.zeros(rows, [*fields, *values])
        packed["target"], packed["weight"] = lessons.targets, lessons.weights
        further: Sequence[NDArray[Any]] = lessons.samples
        if not lessons.samples:
            packed["values"] = lessons.values
        if terms := lessons.terms:
            further = np.split(terms.values.astype(kind), terms.starts[1:-1])
        sent = packed.tobytes()
        if further:
            packed["further"] = list(map(len, further))
            parts = chain.from_iterable(zip(packed, further, strict=True))
            sent = b"".join(part.tobytes() for part in parts)
        return self._run(image, ring + sent, rows, kind.itemsize, _TEACH)

    def reboot(self, image: bytes) -> Reply:
        """Save a checkpoint, and load it in a new emulator. Then shrink, and run the self-test."""
        saved = self._run(image, bytes(self._ring_bytes), 0, 4, _SAVE)
        loaded = self._run(saved.image, bytes(self._ring_bytes), 0, 4, _REBOOT)
        return replace(loaded, stack_bytes=max(saved.stack_bytes, loaded.stack_bytes))

    def _run(self, image: bytes, lessons: bytes, rows: int, value_bytes: int, errand: int) -> Reply:
        request = np.array([len(image), rows, value_bytes, errand], "<u4").tobytes()
        (self._folder / "request").write_bytes(request + image + lessons)
        (self._folder / "reply").write_bytes(b"")
        self._call(*self._board.emulator_command("harness.elf"))
        reply = (self._folder / "reply").read_bytes()
        if len(reply) <= rows * _RESULT.itemsize + _SUMMARY.itemsize:
            raise self._failure(f"{self._board.emulator} stopped before the board had answered")
        results = np.frombuffer(reply, _RESULT, rows)
        summary = np.frombuffer(reply, _SUMMARY, 1, len(reply) - _SUMMARY.itemsize)
        stack_bytes, known_answer = summary.item()
        rest = reply[results.nbytes : -summary.nbytes]
        ring, image = rest[: self._ring_bytes], rest[self._ring_bytes :]
        return Reply(results, stack_bytes, known_answer, ring, image)

    def _sizes(self, program: str, calls: Sequence[str]) -> tuple[int, int]:
        """The flash and static RAM that these functions take, with the compiler's helpers."""
        roots = [f"-Wl,--require-defined={name}" for name in calls]
        self._link(program, *roots, f"-Wl,--entry={calls[0]}")
        sizes = re.findall(r"\d+", self._call(self._board.tool("size"), program))
        if len(sizes) < 3:
            raise self._failure(f"{self._board.tool('size')} gave no sizes")
        text, data, zeroed = map(int, sizes[:3])
        return text + data, data + zeroed

    def _compile(self, source: Path, *options: str) -> str:
        made = f"{source.parent.name}-{source.stem}.o"
        self._gcc(*options, "-I", str(CORE / "include"), "-c", str(source), "-o", made)
        return made

    def _link(self, program: str, *options: str) -> None:
        self._gcc("-nostdlib", "-Wl,--gc-sections", *options, *self._core, "-lgcc", "-o", program)

    def _gcc(self, *arguments: str) -> None:
        self._call(self._board.tool("gcc"), *self._flags, *arguments)

    def _call(self, *command: str) -> str:
        done = subprocess.run(
            command,
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            said = " ".join(done.stderr.split())[-1000:]
            raise self._failure(f"{command[0]} ended with status {done.returncode} ({said})")
        return done.stdout

    def _failure(self, cause: str) -> ChildProcessError:
        return ChildProcessError(
            f"{cause}. The board {self._board.name} is known to work with Debian's packages "
            f"{self._board.packages}."
        )
