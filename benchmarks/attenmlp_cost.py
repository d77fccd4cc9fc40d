"""What AttenMLP costs on one core: a step beside the plain equations, and a long stream."""

import math
from time import process_time
from timeit import Timer
from unittest.mock import patch

import numpy as np
import torch
from common import print_table
from torch.nn.functional import cross_entropy, linear

import rillet
from rillet.neural import network, training
from rillet.neural.shape import Shape

BATCH = 256


def plain_context(weights, x, memory):
    query = linear(x, weights["query"], weights["query_bias"])
    keys = linear(memory, weights["key"], weights["key_bias"])
    attention = torch.softmax(query[:, None] @ keys.mT / math.sqrt(query.shape[1]), dim=2)
    return (attention @ keys)[:, 0]


def step_times(hidden: int, window: int) -> list[str]:
    shape = Shape(hidden, 512, window, BATCH, "snapshots", columns=33, inputs=33, classes=6)
    weights = network.initial_weights(shape, np.random.default_rng(1), "cpu")
    optimiser = training._AdamW(list(weights.values()), training.FitOptions())
    x, y = torch.randn(BATCH, 33), torch.randint(6, (BATCH,))
    memory = torch.randn(BATCH, window, hidden)

    def loss(batch):
        return cross_entropy(network.logits(weights, x[batch], memory[batch]), y[batch])

    timer = Timer(lambda: optimiser.step(loss, torch.arange(BATCH)), timer=process_time)
    ours = plain = math.inf
    for _ in range(15):  # In turns, as machines vary.
        ours = min(ours, timer.timeit(1))
        with patch.object(network, "context", plain_context):
            plain = min(plain, timer.timeit(1))
    times = f"{1000 * plain:.1f}", f"{1000 * ours:.1f}", f"{plain / ours:.1f}"
    return [str(hidden), str(window), *times]


def long_stream() -> list[list[str]]:
    found = rillet.evaluate_segments("attenmlp", "rbf-moderate", max_rows=250_000, look_back=0)
    (run,) = found.runs
    joules = np.cumsum([each.joules for each in run.segments])
    return [
        [str(n), f"{run.segments[n - 1].used_bytes:,}", f"{joules[n - 1]:,.0f}"]
        for n in (25, 50, 100, 150, 200, 250)
    ]


def main() -> None:
    torch.set_num_threads(1)
    steps = (step_times(*sizes) for sizes in [(64, 5), (256, 5), (1024, 1), (1024, 5), (1024, 15)])
    print_table(["d_h", "W", "Plain, ms", "rillet, ms", "Times faster"], steps)
    print_table(["Segment", "Bytes", "Joules so far"], long_stream())


if __name__ == "__main__":
    main()
