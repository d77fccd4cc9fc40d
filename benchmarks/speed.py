"""Rows per second of rillet, MOA and River, in turn on the same rows.

Needs the river and capymoa extras, and Java. Takes about ten minutes.
"""

import argparse
from collections.abc import Iterator
from statistics import geometric_mean

import peers
from common import FOREST_ROWS, STREAMS, open_reference, print_table, unbounded

import rillet
from rillet.streams.stream import Stream

# Each contender repeats its pass for this long, and the fastest counts.
SECONDS_EACH = 4.0


def native(learner: str, stream: Stream) -> peers.Pass:
    def one_pass() -> tuple[float, float]:
        result = rillet.evaluate(unbounded(learner), stream)
        return result.seconds, result.accuracy

    return one_pass


def best_of(one_pass: peers.Pass) -> tuple[float, float]:
    passes = [one_pass()]
    while sum(seconds for seconds, _ in passes) < SECONDS_EACH and len(passes) < 10:
        passes.append(one_pass())
    return min(passes)


def compare(learner: str, max_rows: int | None) -> Iterator[list[str]]:
    peers.moa(learner, open_reference("Electricity", 20_000))()  # Warms the JVM.
    ratios = []
    for title in STREAMS:
        stream = open_reference(title, max_rows)
        rows = rillet.evaluate(rillet.NaiveBayes(), stream).to_dict()["stream"]["rows"]
        timings = [best_of(each(learner, stream)) for each in (native, peers.moa, peers.river)]
        ratios.append(min(seconds for seconds, _ in timings[1:]) / timings[0][0])
        cells = [f"{rows / seconds:,.0f} ({accuracy:.1%})" for seconds, accuracy in timings]
        yield [title, *cells, f"{ratios[-1]:.1f}"]
    yield ["Geometric mean", "", "", "", f"{geometric_mean(ratios):.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forest-rows", type=int, default=FOREST_ROWS)
    for learner, max_rows in (("ht", None), ("arf", parser.parse_args().forest_rows)):
        header = [f"`{learner}`", "rillet", "MOA", "River", "Times the faster peer"]
        print_table(header, compare(learner, max_rows))


if __name__ == "__main__":
    main()
