"""What the adapters share. Each library's own tests are beside this file."""

import shlex
import subprocess
import sys

import pytest

import rillet
from rillet import AdaptiveRandomForest, Braid, OptionError
from rillet.compat import as_sklearn
from rillet.compat.settings import build, settings_of
from rillet.learners.registry import LEARNERS

WITHOUT = """
import sys
import rillet, rillet.compat
assert not {"river", "sklearn", "capymoa"} & set(sys.modules)
sys.modules.update(river=None, sklearn=None, capymoa=None)
for extra, rest in (("river", ()), ("sklearn", ()), ("capymoa", (None,))):
    try:
        getattr(rillet.compat, "as_" + extra)(rillet.Braid(), *rest)
    except rillet.RilletError as error:
        print(error)
"""


def test_a_library_is_imported_only_when_asked_for_and_a_missing_one_is_named():
    lines = subprocess.check_output([sys.executable, "-c", WITHOUT], text=True).splitlines()
    for extra, line in zip(("river", "sklearn", "capymoa"), lines, strict=True):
        assert line.startswith(f"as_{extra} needs")
        command = shlex.split(line.partition("Install it with: ")[2])
        assert command == [sys.executable, "-m", "pip", "install", f"rillet[{extra}]"]


@pytest.mark.parametrize("learner", LEARNERS.values())
def test_the_settings_of_a_trained_model_make_the_same_model_again(learner):
    rows, labels = [{"a": j % 7, "b": "xy"[j % 2]} for j in range(50)], [0, 1] * 25
    model = learner(budget="16KiB", seed=5, on_full="freeze")
    model.learn_many(rows, labels)
    again = build(learner, settings_of(model))
    assert again.rows_learned == 0
    again.learn_many(rows, labels)
    assert again.state_bytes() == model.state_bytes()


def test_an_option_that_the_budget_chose_is_not_a_setting():
    model = AdaptiveRandomForest(grace_period=10)
    model.learn_one({"a": 1}, 0)
    assert model.options["n_trees"] > 1
    assert set(settings_of(model)) == {"budget", "on_full", "seed", "schema", "grace_period"}


def test_what_is_not_a_model_or_an_option_is_explained():
    with pytest.raises(OptionError, match=r"rillet.Braid\(\), not the class Braid"):
        settings_of(Braid)
    with pytest.raises(OptionError, match="Give a class such as"):
        build("braid", {})
    with pytest.raises(OptionError, match=r"no option 'n_trees'\. Use budget"):
        build(Braid, {"n_trees": 3})


def test_a_subclass_may_offer_fewer_options():
    class Quick(rillet.HoeffdingTree):
        def __init__(self, *, budget="8KiB", on_full="adapt", seed=1, schema=None, grace_period=20):
            super().__init__(
                budget=budget, on_full=on_full, seed=seed, schema=schema, grace_period=grace_period
            )

    fitted = as_sklearn(Quick(grace_period=30)).fit([[0], [1]], [0, 1]).model_
    assert (type(fitted), fitted.options["grace_period"]) == (Quick, 30)
