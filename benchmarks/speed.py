"""Rows per second of rillet and its peers, in turn on the same rows.

Needs the river and capymoa extras, and Java. Takes about 15 minutes.
"""

import argparse
from statistics import geometric_mean

import peers
from common import FORESTS, STREAMS, TREES, open_reference, print_table, unbounded

import rillet
from rillet.streams.stream import Stream

# The other streams are too short to time.
TITLES = list(STREAMS)[:7]

# Each contender repeats its pass for this long, and the fastest counts.
SECONDS_EACH = 4.0


def native(learner: str, stream: Stream) -> peers.Pass:
    def one_pass() -> tuple[float, float]:
        model = rillet.Braid(budget="128KiB") if learner == "braid" else unbounded(learner)
        result = rillet.evaluate(model, stream)
        return result.seconds, result.accuracy

    return one_pass


def least_seconds(one_pass: peers.Pass) -> float:
    passes = [one_pass()[0]]
    while sum(passes) < SECONDS_EACH and len(passes) < 10:
        passes.append(one_pass()[0])
    return min(passes)


def compare(learner: str, max_rows: int) -> list[list[str]]:
    """A row of rillet's speeds, and a row for each peer of how many times slower it is."""
    rivals = peers.for_learner(learner)
    for rival in rivals.values():  # Warms the JVM.
        rival(learner, open_reference("Electricity", max_rows // 5))()
    speeds, ratios = [], {name: [] for name in rivals}
    for title in TITLES:
        stream = open_reference(title, max_rows)
        seconds = least_seconds(native(learner, stream))
        speeds.append(rillet.evaluate(rillet.NaiveBayes(), stream).stream.rows / seconds / 1000)
        for name, rival in rivals.items():
            ratios[name].append(least_seconds(rival(learner, stream)) / seconds)
    return [[f"`{learner}`", *(f"{each:,.0f}" for each in [*speeds, geometric_mean(speeds)])]] + [
        [f"times {name}", *(f"{each:.1f}" for each in [*times, geometric_mean(times)])]
        for name, times in ratios.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", default=["braid", *TREES, *FORESTS])
    parser.add_argument("--tree-rows", type=int, default=100_000)
    parser.add_argument("--forest-rows", type=int, default=20_000)
    given = parser.parse_args()
    rows = (
        row
        for learner in given.learners
        for row in compare(learner, given.tree_rows if learner in TREES else given.forest_rows)
    )
    print_table(["", *TITLES, "Geometric mean"], rows)


if __name__ == "__main__":
    main()
