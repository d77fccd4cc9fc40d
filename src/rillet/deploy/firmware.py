"""The harness for one model on one board: building it, measuring it and running it."""

import re
import shlex
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import cpu_count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rillet.deploy.boards import Board
from rillet.deploy.c_text import render
from rillet.deploy.device_model import DeviceModel
from rillet.deploy.sources import CORE, needed_files, public_functions

# As CMake builds an export under MinSizeRel with interprocedural optimisation.
FLAGS = "-std=c11 -Os -flto -ffp-contract=off -ffreestanding -ffunction-sections -fdata-sections"

_HARNESS = Path(__file__).with_name("harness")

# What every exported model's firmware calls.
_USUAL_CALLS = ("rillet_adopt", "rillet_predict", "rillet_learn")

# These follow the structs of harness.c.
_RESULT = np.dtype([("label", "<u4"), ("probabilities_digest", "<u4"), ("instructions", "<u4")])
_SUMMARY = np.dtype([("stack_bytes", "<u4"), ("known_answer", "<u4")])


@dataclass(frozen=True)
class Lessons:
    """Rows as the core takes them. The values are float32 or float64."""

    values: NDArray[np.floating]
    labels: NDArray[np.float64]
    weights: NDArray[np.float64]


@dataclass(frozen=True)
class Reply:
    results: NDArray[np.void]
    stack_bytes: int
    known_answer: int
    image: bytes


class Firmware:
    """It is built in `folder`, and holds no state between runs."""

    def __init__(self, device: DeviceModel, board: Board, folder: Path) -> None:
        self._board, self._folder, self._learner = board, folder, device.symbol
        self._flags = shlex.split(f"{FLAGS} {board.flags}")
        self._flags += [] if device.vocabulary.categories else ["-DRILLET_NO_CATEGORIES"]
        config = '#include "rillet.h"\n' + render("config.c.jinja", device=device, name="model")
        (folder / "config.c").write_text(config, encoding="ascii")
        core = [path for path in needed_files(device.symbol) if path.suffix == ".c"]
        own = [folder / "config.c", _HARNESS / "harness.c", _HARNESS / board.support]
        places = f"-Wl,--defsym=BOARD_FLASH={board.flash},--defsym=BOARD_RAM={board.ram}"
        with ThreadPoolExecutor(cpu_count()) as pool:
            self._core = list(pool.map(self._compile, core))
            # Optimised with the harness, the core could be specialised to its calls.
            harness = [self._compile(source, "-fno-lto") for source in own]
            usual = pool.submit(self._sizes, "usual.elf", _USUAL_CALLS)
            self._link("harness.elf", *harness, places, "-T", str(_HARNESS / "board.ld"))
        self.flash_bytes = usual.result()[0]
        self.full_flash_bytes, self.static_ram_bytes = self._sizes("full.elf", public_functions())

    def teach(self, image: bytes, lessons: Lessons) -> Reply:
        rows, features = lessons.values.shape
        kind = lessons.values.dtype.newbyteorder("<")
        packed = np.empty(
            rows, [("label", "<u4"), ("weight", "<f4"), ("values", kind, (features,))]
        )
        packed["label"], packed["weight"] = lessons.labels, lessons.weights
        packed["values"] = lessons.values
        return self._run(image, packed.tobytes(), rows, kind.itemsize, tries_the_rest=False)

    def try_the_rest(self, image: bytes) -> Reply:
        """Checkpoint, shrink and run the self-test."""
        return self._run(image, b"", 0, 4, tries_the_rest=True)

    def _run(
        self, image: bytes, lessons: bytes, rows: int, value_bytes: int, *, tries_the_rest: bool
    ) -> Reply:
        request = np.array([len(image), rows, value_bytes, tries_the_rest], "<u4").tobytes()
        (self._folder / "request").write_bytes(request + image + lessons)
        (self._folder / "reply").write_bytes(b"")
        self._call(*self._board.emulator_command("harness.elf"))
        reply = (self._folder / "reply").read_bytes()
        if len(reply) <= rows * _RESULT.itemsize + _SUMMARY.itemsize:
            raise self._failure(f"{self._board.emulator} stopped before the board had answered")
        results = np.frombuffer(reply, _RESULT, rows)
        summary = np.frombuffer(reply, _SUMMARY, 1, results.nbytes)
        stack_bytes, known_answer = summary.item()
        return Reply(results, stack_bytes, known_answer, reply[results.nbytes + summary.nbytes :])

    def _sizes(self, program: str, calls: Iterable[str]) -> tuple[int, int]:
        """The flash and static RAM that these functions take, with the compiler's helpers."""
        roots = [f"-Wl,--require-defined={name}" for name in calls]
        self._link(program, *roots, f"-Wl,--entry={self._learner}")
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
