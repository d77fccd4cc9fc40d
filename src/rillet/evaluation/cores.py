"""Using more than one core in an evaluation."""

import os
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from threading import Thread

from rillet.rows.batch import Batch


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def read_ahead(batches: Iterator[Batch]) -> Generator[Batch, None, None]:
    """Read each batch on another thread while the one before is in use."""
    batch = next(batches, None)
    while batch is not None:
        # A pool would refuse to work for a thread that outlives the main one.
        coming: Future[Batch | None] = Future()
        reader = Thread(target=_read_next, args=(batches, coming), name="rillet-reader")
        reader.start()
        try:
            yield batch
        finally:
            reader.join()
        batch = coming.result()


def _read_next(batches: Iterator[Batch], coming: Future[Batch | None]) -> None:
    try:
        coming.set_result(next(batches, None))
    except BaseException as error:
        coming.set_exception(error)
