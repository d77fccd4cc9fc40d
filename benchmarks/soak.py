"""Whether a learner wears out: 100 million drifting rows, or 10 million, in 32 KiB.

Each makes ten passes over the same rows, so that passes differ only in the model's age. Its row
counters pass 2^32 halfway. Takes most of an hour.
"""

import argparse
import copy
import pickle
from statistics import median

import numpy as np
from common import percent, print_table
from scaling import per_row_in_turns

import rillet
from rillet.learners.device_images import model_from_image
from rillet.learners.native import NativeLearner
from rillet.learners.registry import LEARNERS
from rillet.streams.stream import reader_of

BUDGET = 32 * 1024
PASSES = 10
LONGEST = ("braid", "ht", "hat", "arf")
TIMED_ROWS = 250_000
# Unlike any size or offset, so that the counters can be found in the image by their value.
FIRST_ROWS = 4_999


def with_counters_at(count: int, learner: str, stream: str) -> NativeLearner:
    model = LEARNERS[learner](budget=BUDGET)
    rillet.evaluate(model, stream, max_rows=FIRST_ROWS)
    words = np.frombuffer(model.state_bytes(), "<u4").copy()
    words[words == FIRST_ROWS] = count
    model = model_from_image(words.tobytes(), model)
    assert model.rows_learned == count
    return model


def soak(learner: str, stream: str) -> list[str]:
    rows = 10_000_000 if learner in LONGEST else 1_000_000
    model = with_counters_at(2**32 - rows * PASSES // 2, learner, stream)
    scores, peak = [], 0
    for done in range(PASSES):
        result = rillet.evaluate(model, stream, max_rows=rows)
        assert result.compliant
        assert np.isfinite(result.log_loss)
        scores.append(result.accuracy)
        peak = max(peak, result.peak_bytes)
        # Loading refuses an image with a float that is not finite.
        model = pickle.loads(pickle.dumps(model))
        if done == 0:
            young = copy.deepcopy(model)
    assert model.rows_learned == 2**32 + rows * PASSES // 2
    batches = list(reader_of(rillet.open_stream(stream, max_rows=TIMED_ROWS)).batches())
    times = [per_row_in_turns(((young, batches), (model, batches))) for _ in range(5)]
    return [
        f"`{learner}`",
        f"{rows * PASSES // 10**6}",
        *map(percent, (scores[0], scores[1], scores[-1], min(scores))),
        f"{median(last / first for first, last in times):.2f}",
        f"{peak:,}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", default=list(LEARNERS))
    parser.add_argument("--streams", nargs="+", default=["agr-abrupt", "rbf-moderate"])
    given = parser.parse_args()
    header = ["Million rows", "First pass", "Second", "Last", "Worst", "Slowdown", "Peak bytes"]
    for stream in given.streams:
        print_table([f"`{stream}`", *header], (soak(each, stream) for each in given.learners))


if __name__ == "__main__":
    main()
