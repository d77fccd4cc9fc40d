"""The ``rillet`` program's process. This lies outside the package, which loads NumPy at once."""

import gc
import os
import sys


def main() -> None:
    """Run the command line, and exit."""
    # OpenBLAS starts a thread on each core, which spins for 2^28 cycles before it first sleeps.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # PyArrow's own allocator holds 6 to 20 MiB more, for a few percent of its speed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # What imports make lasts until the end, so the collector need never look at it.
    gc.disable()
    from rillet.cli.app import program, run

    command = program(*sys.argv[1:2])
    gc.freeze()
    gc.enable()
    run(command, None)
