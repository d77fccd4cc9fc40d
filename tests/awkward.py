"""Seeded streams with all that real ones have: drift, gaps, junk, late classes and categories."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

import rillet
from rillet.model.model import option_defaults

JUNK = [None, float("nan"), float("inf"), -1e300, 1e30, 1e-310, -0.0]


@dataclass(frozen=True)
class Case:
    seed: int = 0
    rows: int = 600
    numeric: int = 3
    nominal: int = 1
    classes: int = 3
    categories: int = 4
    junk: float = 0.0
    weighted: bool = False

    @property
    def schema(self):
        nominal = [f"c{j}" for j in range(self.nominal)]
        return rillet.Schema([f"x{j}" for j in range(self.numeric)] + nominal, nominal=nominal)

    def generate(self):
        """Dict rows, labels and weights. The concept changes halfway."""
        random = np.random.default_rng(self.seed)
        units = 10.0 ** random.integers(-6, 9, self.numeric)
        order = np.arange(self.rows)
        drawn = random.integers(np.minimum(self.classes, 2 + order * 2 * self.classes // self.rows))
        centres = np.where(2 * order < self.rows, drawn, self.classes - drawn)[:, None]
        numbers = (centres + random.normal(0, 0.7, (self.rows, self.numeric))) * units
        steps = random.geometric(2 / self.categories, (self.rows, self.nominal))
        codes = np.char.add("v", ((centres + steps) % self.categories).astype(str))
        cells = np.hstack([numbers.astype(object), codes.astype(object)])
        spoilt = (random.random((self.rows, 1)) < self.junk) & (random.random(cells.shape) < 0.5)
        cells[spoilt] = random.choice(np.array(JUNK, object), spoilt.sum())
        names = [feature.name for feature in self.schema.features]
        rows = [dict(zip(names, row, strict=True)) for row in cells.tolist()]
        labels = [f"class {label}" for label in drawn.tolist()]
        weights = random.choice([0, 0.25, 1, 30], self.rows) if self.weighted else [1] * self.rows
        return rows, labels, [float(weight) for weight in weights]


cases = st.builds(
    Case,
    seed=st.integers(0, 2**16),
    rows=st.integers(1, 700),
    numeric=st.integers(1, 9),
    nominal=st.integers(0, 3),
    classes=st.integers(2, 9),
    categories=st.sampled_from([2, 5, 900]),
    junk=st.sampled_from([0.0, 0.02, 0.5]),
    weighted=st.booleans(),
)

policies = st.sampled_from(["adapt", "freeze"])

# Bytes above a learner's minimum.
slacks = st.sampled_from([0, 1, 8]) | st.integers(0, 3000) | st.integers(0, 40_000)

# Options that make a few hundred rows enough to grow and shed.
HASTY = {"grace_period": 10, "confidence": 0.3, "tie_threshold": 0.5}


def minimum_bytes(learner, **arguments):
    try:
        learner(budget=1, **arguments)
    except rillet.BudgetError as error:
        return error.required_bytes
    raise AssertionError("a budget of one byte was accepted")


def hasty(learner, case, slack, **arguments):
    """A fast-growing model with `slack` bytes over its minimum; unbounded if that is None."""
    options = {name: HASTY[name] for name in HASTY.keys() & option_defaults(learner)}
    arguments = options | {"schema": case.schema} | arguments
    budget = None if slack is None else minimum_bytes(learner, **arguments) + slack
    return learner(budget=budget, **arguments)


def two_blobs(rows, features=3, seed=0):
    """Two classes that the first feature alone tells apart, 97.7% of the time."""
    random = np.random.default_rng(seed)
    y = random.integers(0, 2, rows)
    X = random.normal(size=(rows, features))
    X[:, 0] += 4 * y
    return X, y


def accuracy(model, X, y, last=None):
    return np.mean((model.test_then_train(X, y) == y)[-(last or len(y)) :])


# The rest do the same for a learner of any task. A detector is not shown the labels.


def target_for(model, label):
    """A regressor gets a number of its own for each text."""
    is_text = model.task == "regression" and isinstance(label, str)
    return sum(label.encode()) / 8 if is_text else label


def teach(model, rows, labels, weights=None):
    """The answers from just before each row was learned."""
    if model.task == "anomaly":
        return model.score_then_train(rows, weights=weights).tolist()
    return model.test_then_train(rows, [target_for(model, y) for y in labels], weights).tolist()


def teach_one(model, x, y, weight=1.0):
    if model.task == "anomaly":
        return model.learn_one(x, weight=weight)
    return model.learn_one(x, target_for(model, y), weight)


def answer_one(model, x):
    return model.score_one(x) if model.task == "anomaly" else model.predict_one(x)


def opinions(model, rows):
    """All that it can say of each row, in numbers."""
    if model.task == "anomaly":
        return np.column_stack([model.score_many(rows), model.explain_many(rows)])
    if model.task == "regression":
        return np.column_stack([model.predict_many(rows), model.predict_interval_many(rows)])
    return model.predict_proba_many(rows)
