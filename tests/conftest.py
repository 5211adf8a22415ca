import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_plan_cache(tmp_path_factory):
    """So that tests see the planner of this checkout, and leave nothing in the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLAIMCOURT_CACHE", str(tmp_path_factory.mktemp("plans")))
        yield


@pytest.fixture
def fp32(monkeypatch):
    """For exact comparisons, on processors that would otherwise choose bf16."""
    monkeypatch.setenv("CLAIMCOURT_DTYPE", "float32")
