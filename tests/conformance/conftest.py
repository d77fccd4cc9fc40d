"""Every test here runs for every registered learner. There is a file for each promise."""

import pytest

from rillet.learners.registry import LEARNERS


@pytest.fixture(scope="session", params=LEARNERS)
def learner(request):
    return LEARNERS[request.param]
