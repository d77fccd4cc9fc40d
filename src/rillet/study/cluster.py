"""Handing a study's runs to Dask."""

import logging
import signal
import tempfile
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import dask.config
from distributed import Client, Future, KilledWorker, LocalCluster, wait

from rillet.errors import OptionError
from rillet.study.jobs import NeedsRows, Parsed, RunRequest, Unsuitable, failure
from rillet.study.plan import RunSpec
from rillet.study.queue import RunQueue
from rillet.study.supervising import receive_rows, supervise

_CONNECT_SECONDS = 10
_PIECE_BYTES = 16 * 1024**2
# Sampling stacks a hundred times a second would take time from the runs.
_SETTINGS = {"distributed.worker.profile.enabled": False}


@contextmanager
def connected(scheduler: str | None, workers: int) -> Iterator[Client]:
    """A client of the scheduler, or of a new cluster that listens on 127.0.0.1 alone."""
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_SETTINGS))
        address = scheduler or _local_cluster(workers, stack)
        try:
            client = Client(address, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise OptionError(
                f"--scheduler {scheduler} cannot be reached: {error}. Give the address that "
                "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
            ) from error
        stack.callback(client.close)
        yield client


def _local_cluster(workers: int, stack: ExitStack) -> Any:
    # A terminal sends Ctrl-C to the workers too. They inherit this, and the driver closes them.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
            local_directory=stack.enter_context(tempfile.TemporaryDirectory()),
        )
        return stack.enter_context(cluster)
    finally:
        signal.signal(signal.SIGINT, handler)


def work_through(
    queue: RunQueue,
    client: Client,
    job_of: Callable[[RunSpec], RunRequest],
    show: Callable[[int], None],
) -> None:
    """Until no run is left. ``show`` is given the number of cores, about once a second.

    No run queues on a worker, where it would share the blame for one that kills the worker.
    """
    running: dict[Future, tuple[RunSpec, RunRequest]] = {}

    def submit(run: RunSpec, job: RunRequest, **placement: Any) -> None:
        key = f"run-{uuid.uuid4().hex}"
        running[client.submit(supervise, job, key=key, **placement)] = run, job

    while queue.ready or running:
        with _scheduler_watched(client):
            cores = sum(client.nthreads().values())
            while queue.ready and len(running) < max(cores, 1):
                submit(run := queue.ready.popleft(), job_of(run))
            show(cores)
            with suppress(TimeoutError):
                wait(list(running), timeout=1, return_when="FIRST_COMPLETED")
            answers = {future: _answer(future) for future in running if future.done()}
        for future, answer in answers.items():
            run, job = running.pop(future)
            if isinstance(answer, NeedsRows):
                assert isinstance(job.source, Parsed)
                _send_rows(client, job.source.path, answer.worker)
                submit(run, job, workers=[answer.worker], allow_other_workers=True)
            elif isinstance(answer, Unsuitable):
                raise OptionError(
                    f"A worker cannot run this study: {answer.reason} Workers need the packages "
                    "and code that the driver started with. Run the study again to resume it."
                )
            elif answer is not None:
                queue.settle(run, answer)
            else:
                running[future] = run, job


def _answer(future: Future) -> Any:
    """None if the answer was lost with its worker, which makes Dask run it again."""
    try:
        return future.result(timeout=_CONNECT_SECONDS)
    except TimeoutError:
        return None
    except KilledWorker as error:
        return failure("crashed", f"Its worker died {error.allowed_failures + 1} times.")
    except CancelledError:
        raise
    except Exception as error:  # A run's own errors are answers, so this is the worker's.
        return Unsuitable(f"{type(error).__name__}: {error}.")


@contextmanager
def _scheduler_watched(client: Client) -> Iterator[None]:
    try:
        yield
    except (Exception, CancelledError) as error:
        if client.status == "running" and not isinstance(error, CancelledError):
            raise
        raise ConnectionError(
            "The scheduler was lost. Finished results are kept: run the study again to resume it."
        ) from error


def _send_rows(client: Client, path: Path, worker: str) -> None:
    with path.open("rb") as file:
        while True:
            start, piece = file.tell(), file.read(_PIECE_BYTES)
            try:
                client.run(receive_rows, path.name, start, piece, workers=[worker])
            except OSError as error:
                if worker not in client.nthreads():  # The next one to get the run will ask.
                    return
                raise OSError(f"The rows could not be copied to {worker}: {error}") from error
            if not piece:
                return
