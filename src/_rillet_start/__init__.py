"""The ``rillet`` program's process. This lies outside the package, which loads NumPy at once."""

import gc
import os
import sys


def main() -> None:
    """Run the command line, and exit."""
    # OpenBLAS starts a thread on each core, which spins for 2^28 cycles before it first sleeps.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # Or else PyArrow's allocator takes huge pages, which add 6 to 15 MiB and no speed. The system's
    # allocator is no choice: it lets a long feed's memory fragment.
    os.environ.setdefault("MIMALLOC_ARENA_EAGER_COMMIT", "0")
    # What imports make lasts until the end, so the collector need never look at it.
    gc.disable()
    from rillet.cli.app import program, run

    command = program(*sys.argv[1:2])
    gc.freeze()
    gc.enable()
    run(command, None)
