"""WAV and FLAC files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from rillet.errors import NoRows, StreamError
from rillet.formats import ReadOptions
from rillet.formats.compression import damaged
from rillet.formats.file_source import FileSource, Pieces
from rillet.rows.table import Table, count_from, rows_per_table

# Samples of any depth are counts of a 16-bit converter, which is what firmware usually has.
_FULL_SCALE = 1 << 15
_DEEPER = ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")


class WavSource(FileSource):
    """Its channels are ch1, ch2 and so on, or a model's if that has as many."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path = path
        with self._opened() as file:
            self.sample_rate, self.is_16_bit = file.samplerate, file.subtype not in _DEEPER
            self._names = tuple(f"ch{number + 1}" for number in range(file.channels))
            if not file.frames:
                raise NoRows("it has no samples. Record it again.")
        known = options.stored.feature_names
        if len(known) == len(self._names) and set(known).isdisjoint(self._names):
            self._names = known
        self.remarks = (f"{self.sample_rate} samples a second",)
        self._start(self._read(), options, guessed_header=False)

    def _read(self) -> Pieces:
        with self._opened() as file:
            passed = 0
            while len(block := file.read(rows_per_table(file.channels), always_2d=True)):
                with np.errstate(over="ignore"):
                    block *= _FULL_SCALE
                yield Table(self._names, list(block.T), len(block), count_from(passed + 1))
                passed += len(block)
                self._share_read = passed / max(file.frames, passed)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with self._path.open("rb") as raw, soundfile.SoundFile(raw) as file:
                yield file
        except soundfile.LibsndfileError as error:
            raise StreamError(damaged(StreamError(error.error_string.rstrip(".")))) from None
        except OSError as error:
            raise StreamError(damaged(error)) from None
