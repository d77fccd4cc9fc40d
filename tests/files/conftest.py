import pytest
from awkward import Case, hasty

import rillet


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.rillet"


@pytest.fixture
def model(path):
    """A small tree that has been saved to `path`."""
    tree = hasty(rillet.HoeffdingTree, Case(), 3000)
    tree.learn_many(*Case().generate())
    tree.save(path)
    return tree
