import os
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public streams, which is not part of the repository."""
    if not (SHARED / "data").is_dir():
        pytest.skip("../shared/data is missing")
    return SHARED / "data"


@pytest.fixture(autouse=True, scope="session")
def _no_real_energy_counters():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RILLET_POWERCAP", os.devnull)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr}"
    return report
