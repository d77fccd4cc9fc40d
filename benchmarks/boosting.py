"""Boosted trees beside CapyMOA's, both unbounded with CapyMOA's defaults.

Needs Java, 20 GB of memory and 40 minutes, nearly all of it for CapyMOA on RBF.
"""

import argparse
import os
import time

import peers
from common import open_reference, percent, print_table

TITLES = ("Electricity", "Weather", "RBF")


def timed(one_pass: peers.Pass) -> tuple[peers.Outcome, float, float]:
    """Also the seconds by the clock and of all threads, since CapyMOA's uses every core."""
    began = time.perf_counter(), time.process_time()
    outcome = one_pass()
    return outcome, time.perf_counter() - began[0], time.process_time() - began[1]


def row(title: str) -> list[str]:
    stream = open_reference(title)
    ours, our_seconds, our_cpu = timed(peers.native("sgbt", stream))
    theirs, their_seconds, their_cpu = timed(peers.moa("sgbt", stream))
    return [
        title,
        percent(ours.accuracy),
        percent(theirs.accuracy),
        f"{our_seconds:.2f}",
        f"{their_seconds:.1f}",
        f"{their_seconds / our_seconds:.0f}",
        f"{their_cpu / our_cpu:.0f}",
        f"{ours.final_bytes / 2**20:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", nargs="*", default=TITLES)
    titles = parser.parse_args().streams
    # MOA asks for a full collection of garbage every 1,000 rows, which would take most of its time.
    os.environ.setdefault("CAPYMOA_JVM_ARGS", "-Xmx16g -Xss10M -XX:+DisableExplicitGC")
    header = ["", "Accuracy", "CapyMOA's", "Seconds", "CapyMOA's", "Times as fast", "In CPU time"]
    print_table([*header, "MiB"], map(row, titles))


if __name__ == "__main__":
    main()
