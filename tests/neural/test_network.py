"""The network beside the paper's equations, written out for one row at a time."""

import math

import numpy as np
import pytest

from rillet.neural.shape import Shape

torch = pytest.importorskip("torch", reason="the neural extra is missing")
network = pytest.importorskip("rillet.neural.network")


def plain_context(w, x, memory):
    query = w["query"] @ x + w["query_bias"]  # (2)
    keys = memory @ w["key"].T + w["key_bias"]  # (3)
    scores = keys @ query  # (4)
    scaled = scores / math.sqrt(len(query))  # (5)
    attention = scaled.exp() / scaled.exp().sum()  # (6)
    return attention @ keys  # (7)


def plain_logits(w, x, memory):
    context = x.new_zeros(len(w["key"])) if memory is None else plain_context(w, x, memory)
    first_layer = torch.cat([w["input"], w["context"]], dim=1)
    first = (first_layer @ torch.cat([x, context]) + w["input_bias"]).relu()
    second = (w["feature"] @ first + w["feature_bias"]).relu()
    return w["classifier"] @ second + w["classifier_bias"]


@pytest.mark.parametrize("window", [0, 1, 2, 15])
@pytest.mark.parametrize("rows", [1, 4, 20])
@pytest.mark.parametrize("shared", [False, True])
def test_outputs_and_gradients_follow_equations_2_to_7(window, rows, shared):
    random = np.random.default_rng([window, rows])
    shape = Shape(8, 12, window, rows, "snapshots", columns=5, inputs=5, classes=3)
    weights = {
        name: (3 * tensor.double()).requires_grad_()
        for name, tensor in network.initial_weights(shape, random, "cpu").items()
    }
    x, y = torch.tensor(random.normal(size=(rows, 5))), torch.tensor(random.integers(3, size=rows))
    memory = torch.tensor(random.normal(size=(1 if shared else rows, window, 8)))

    def outputs_and_gradients(logits):
        loss = torch.nn.functional.cross_entropy(logits, y)
        return [logits, *torch.autograd.grad(loss, list(weights.values()), materialize_grads=True)]

    quick = network.logits(weights, x, memory if window else None)
    plain = [
        plain_logits(weights, row, own if window else None)
        for row, own in zip(x, memory.expand(rows, -1, -1), strict=True)
    ]

    found, expected = outputs_and_gradients(quick), outputs_and_gradients(torch.stack(plain))
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-12)
    query_gradient = found[1 + list(weights).index("query")]
    assert query_gradient.any() == (window > 1)
