"""Every test here runs for every learner that it can. There is a file for each promise."""

import pytest

from rillet.learners.registry import LEARNERS, NATIVE_LEARNERS


@pytest.fixture(scope="session", params=NATIVE_LEARNERS)
def learner(request):
    return NATIVE_LEARNERS[request.param]


@pytest.fixture(scope="session", params=LEARNERS)
def classifier(request):
    return LEARNERS[request.param]
