import gc

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest files first, so that parallel workers end together."""
    items.sort(key=lambda item: item.path.parent.name not in ("training", "web"))


def pytest_collection_finish():
    gc.freeze()  # or each full collection, and every trainer asks for one, walks all that the suite imports


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """So that tests see this checkout's planner, and neither the user's cache nor their token."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLAIMCOURT_CACHE", str(tmp_path_factory.mktemp("plans")))
        patch.delenv("CLAIMCOURT_TOKEN", raising=False)
        yield


@pytest.fixture
def fp32(monkeypatch):
    """For exact comparisons, on processors that would otherwise choose bf16."""
    monkeypatch.setenv("CLAIMCOURT_DTYPE", "float32")
