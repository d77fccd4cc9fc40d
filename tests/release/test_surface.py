"""Whatever is public is kept for good, so nothing may go, and nothing may come by accident."""

import pytest
from exported import need
from release.surface import present, released

import rillet
from rillet.learners.registry import LEARNERS

SLOW_PARTS = [pytest.param(part, marks=pytest.mark.slow) for part in ("board", "neural")]


@pytest.mark.parametrize("part", ["python", "c", "flag", "name", "json", *SLOW_PARTS])
def test_the_surface_is_the_released_one(part):
    if part == "board":
        need("arm-none-eabi-gcc", "qemu-system-arm")
    if part == "neural":
        pytest.importorskip("torch", reason="the neural extra is missing")
    now, before = present(part), released(part)
    assert not sorted(before - now), "users' programs may rest on these, so they must stay"
    assert not sorted(now - before), "to keep these for good, run python tests/release/surface.py"


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_the_package_shows_its_names_and_two_submodules():
    assert public(rillet) == {*rillet.__all__, "compat", "neural"}


@pytest.mark.parametrize("learner", LEARNERS.values())
def test_every_learner_has_the_same_members(learner):
    assert public(learner()) - {"novelty_one", "novelty_many"} == public(rillet.NaiveBayes())
