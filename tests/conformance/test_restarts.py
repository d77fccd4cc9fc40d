"""A model that is saved, pickled or copied goes on bit for bit, and a damaged one does no harm."""

import copy
import json
import pickle
import random
from contextlib import suppress

import numpy as np
import pytest
from awkward import Case, cases, hasty, opinions, policies, slacks, teach
from hypothesis import given, settings
from hypothesis import strategies as st
from modelfiles import facts, put_together, take_apart

import rillet
from rillet.learners.anatomy import describe_model
from rillet.model.model import runner_of
from rillet.report.inspection import inspection_lines


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.rillet"


@pytest.fixture(scope="module", params=["file", "pickle", "copy", "deepcopy"])
def restart(request, path):
    def through_a_file(model):
        model.save(path)
        return rillet.load(path)

    def through_a_pickle(model):
        return pickle.loads(pickle.dumps(model))

    ways = {"file": through_a_file, "pickle": through_a_pickle}
    return ways.get(request.param) or getattr(copy, request.param)


def assert_they_go_on_alike(original, resumed, *rows):
    before = facts(original)
    assert facts(resumed) == before
    predicted = teach(resumed, *rows)
    assert facts(original) == before
    assert teach(original, *rows) == predicted
    assert facts(resumed) == facts(original)


# A copy is made as a pickle is.
@pytest.mark.parametrize("restart", ["file", "pickle"], indirect=True)
@settings(max_examples=12)
@given(case=cases, slack=slacks | st.none(), on_full=policies, cut=st.integers(0, 699))
def test_a_restart_at_any_row_changes_nothing(learner, restart, case, slack, on_full, cut):
    rows = case.generate()
    cut %= case.rows
    model = hasty(learner, case, slack, on_full=on_full, seed=case.seed)
    if cut:
        teach(model, *(part[:cut] for part in rows))
    before = facts(model)
    resumed = restart(model)
    assert facts(model) == before
    assert_they_go_on_alike(model, resumed, *(part[cut:] for part in rows))


@pytest.mark.parametrize("schema", [None, Case().schema])
def test_an_untrained_model_restarts(learner, restart, schema):
    model = learner(budget="20KiB", seed=7, schema=schema)
    model.set_budget("24KiB")
    assert_they_go_on_alike(model, restart(model), *Case().generate())


def test_late_features_buckets_and_refused_rows_are_kept(learner, restart):
    kinds = {"x0": "numeric", "c0": "hashed", "c1": ["v1", "unseen"]}
    schema = rillet.Schema(kinds, classes=["class 1", "class 0"], spare_features=3, target="y")
    rows, labels, _ = Case(nominal=2).generate()
    rows[5]["c1"] = "long" * 300
    model = learner(budget="32KiB", schema=schema)
    teach(model, rows, labels)
    model.rows_read, model.user_data = 600, {"site": ["é", 1.5, None]}
    assert (model.rows_refused > 0) == (model.task == "classification")
    later = [row | {"a": row["x0"]} for row in rows]
    assert_they_go_on_alike(model, restart(model), later, labels)


def test_a_restarted_model_shrinks_and_grows_alike(learner, restart):
    rows = Case().generate()
    model = hasty(learner, Case(), 30_000)
    teach(model, *rows)
    for budget in (hasty(learner, Case(), 2000).resource_usage().budget_bytes, "1MiB"):
        resumed = restart(model)
        model.set_budget(budget)
        resumed.set_budget(budget)
        assert_they_go_on_alike(model, resumed, *rows)


@settings(max_examples=10)
@given(case=cases, slack=slacks | st.none())
def test_the_parts_add_up_to_the_used_bytes(learner, case, slack):
    model = hasty(learner, case, slack)
    teach(model, *case.generate())
    parts = describe_model(model)["parts"]
    assert sum(parts.values()) == len(model.state_bytes())
    assert parts["other"] == 0


def test_a_damaged_image_is_refused_or_harmless(learner, path):
    case = Case(rows=400, junk=0.02)
    rows = [part[:60] for part in case.generate()]
    model = hasty(learner, case, 3000)
    teach(model, *case.generate())
    model.save(path)
    metadata, image = take_apart(path)
    generator, loaded = random.Random(1), 0
    for _ in range(120):
        damaged, start = image.copy(), 4 * generator.randrange(len(image) // 4)
        other = 4 * generator.randrange(len(image) // 4)
        words = [generator.randbytes(4), bytes(4), b"\xff" * 4, image[other : other + 4]]
        damaged[start : start + 4] = generator.choice(words)
        put_together(path, metadata, damaged)
        with suppress(rillet.ModelFileError):
            survivor = rillet.load(path)
            loaded += 1
            described = describe_model(survivor) | {"release": "", "format_version": 1}
            assert json.dumps(described, allow_nan=False)
            assert list(inspection_lines(described, 40))
            assert np.isfinite(opinions(survivor, rows[0][:1])).all()
            teach(survivor, *rows)
            survivor.set_budget(least := runner_of(survivor).state.engine.least_budget())
            teach(survivor, *rows)
            assert len(survivor.state_bytes()) <= least
    assert 0 < loaded < 120
