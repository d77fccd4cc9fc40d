"""Every kind of runner takes a step as a plain loop over its rows would."""

from copy import deepcopy

import pytest
from evaluation.toys import Frequencies

import rillet
from rillet.compat.python_runner import as_runner
from rillet.formats import Purpose, ReadOptions
from rillet.rows.columns import Columns
from rillet.running.runner import Step
from rillet.streams.stream import reader_of
from rillet.tasks.classification import CLASSIFICATION

ROWS = [
    {"a": n % 9, "site": f"s{n // 20}", "y": None if n % 4 == 2 else f"c{n % 9 // 4}"}
    for n in range(120)
]


@pytest.fixture(params=["native", "neural", "python"])
def model(request):
    if request.param == "neural":
        pytest.importorskip("torch", reason="the neural extra is missing")
        made = rillet.neural.AttenMLP(epochs=1, hidden=4, width=4, segment_rows=32)
    else:
        made = rillet.HoeffdingTree() if request.param == "native" else Frequencies()
    made.learn_one({"a": 0, "site": "s0"}, "c0")
    return made


@pytest.mark.parametrize(
    ("tested", "learned"), [("first", "first"), ("first", None), (None, "first"), ("last", "first")]
)
def test_a_row_is_predicted_and_then_one_is_learned_if_it_has_a_label(model, tested, learned):
    (batch,) = reader_of(ROWS, ReadOptions(Columns(target="y"), purpose=Purpose.LEARN)).read()
    parts = {"first": batch.slice(0, 60), "last": batch.slice(60, 120), None: None}
    twin, expected = deepcopy(model), []
    rows = [({"a": row["a"], "site": row["site"]}, row["y"]) for row in ROWS]
    for n, (x, y) in enumerate(rows[:60]):
        expected.append(twin.predict_one(rows[n + 60 * (tested == "last")][0]))
        if learned and y:
            twin.learn_one(x, y)

    outcome = as_runner(model, CLASSIFICATION).run(Step(parts[tested], parts[learned]))

    assert not tested or outcome.predictions.tolist() == expected
    for x, _ in rows[::7]:
        assert model.predict_proba_one(x) == pytest.approx(twin.predict_proba_one(x), abs=1e-5)
