"""How many cores there are to work on."""

import os
import sys


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def predicting_cores(most: int = sys.maxsize) -> int:
    """For one model. Pools such as joblib's and Dask's tell each worker its share in this way."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(min(most, usable_cores(), int(share) if share.isdecimal() else most), 1)
