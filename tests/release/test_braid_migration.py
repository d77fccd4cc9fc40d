"""A Braid of release 0.1.0 opens with what it knew, and goes on as today's."""

import json

import numpy as np
import pytest
from modelfiles import put_together, take_apart
from release.pin_braids import FOLDER, LEARNED, SHAPES, rows

import rillet

SCORES = json.loads((FOLDER / "scores.json").read_text())


def score(model, name):
    X, y = rows(name)
    return np.mean(model.predict_many(X[LEARNED:]) == y[LEARNED:])


@pytest.mark.parametrize("name", SHAPES)
def test_it_knows_what_it_knew_and_goes_on(name):
    model, (X, y) = rillet.load(FOLDER / f"{name}.rillet"), rows(name)
    assert (model.classes, model.rows_learned) == (list(dict.fromkeys(y[:LEARNED])), LEARNED)
    assert (
        model.resource_usage().budget_bytes
        == take_apart(FOLDER / f"{name}.rillet")[0]["budget_bytes"]
    )
    assert score(model, name) > SCORES[name] - 0.03
    if name != "least":
        for count in (1, 500):
            model.learn_many(X[:count], y[:count])
            assert score(model, name) > SCORES[name] - 0.03


@pytest.mark.parametrize("name", ["small", "skewed", "trees"])
def test_its_old_classes_outlast_a_long_run_of_one(name):
    model, (X, y) = rillet.load(FOLDER / f"{name}.rillet"), rows(name)
    ones = np.tile(np.flatnonzero(y[:LEARNED] == 0), 10)
    model.learn_many(X[ones], y[ones])
    assert score(model, name) > SCORES[name] - 0.06


def test_classes_that_it_had_forgotten_can_be_taught_again():
    model, (X, y) = rillet.load(FOLDER / "forgotten.rillet"), rows("small")
    in_turn = np.argsort(y[:LEARNED], kind="stable")
    model.learn_many(X[in_turn], y[in_turn])
    assert score(model, "small") > SCORES["small"] - 0.06


@pytest.mark.parametrize("dump", ["flash.bin", "arena.bin"])
@pytest.mark.filterwarnings("ignore:The dump is a bare image")
def test_a_dump_from_a_device_opens_as_the_file_does(dump):
    model = rillet.load(FOLDER / dump, like=FOLDER / "small.rillet")
    assert model.state_bytes() == rillet.load(FOLDER / "small.rillet").state_bytes()


@pytest.mark.parametrize("name", ["small", "skewed", "trees"])
def test_a_damaged_image_is_refused_or_works(name, tmp_path):
    (metadata, image), (X, y) = take_apart(FOLDER / f"{name}.rillet"), rows(name)
    random, refused = np.random.default_rng(0), 0
    for place in [*range(0, 520, 3), *random.integers(0, len(image), 30)]:
        damaged = image.copy()
        damaged[place] = random.choice([0, 127, 255, damaged[place] ^ 1])
        put_together(tmp_path / "damaged.rillet", metadata, damaged)
        try:
            model = rillet.load(tmp_path / "damaged.rillet")
        except rillet.ModelFileError:
            refused += 1
        else:
            model.learn_many(X[:20], y[:20])
            assert np.isfinite(model.predict_proba_many(X[:20])).all()
    assert 20 < refused < 180
