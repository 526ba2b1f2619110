import os

import pytest
from hypothesis import settings

from forethought.models import door as model_door
from forethought.models.providers import PROVIDERS
from forethought.tools import door as tool_door
from tests.endpoint import Endpoint
from tests.helpers import WAYS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ.update(LANGSMITH_TRACING="false", HF_HUB_DISABLE_TELEMETRY="1")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the developer's keys or threads, or waits out a real back-off."""
    for provider in PROVIDERS.values():
        for name in (*provider.key_variables, *provider.url_variables):
            monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("FORETHOUGHT_MODEL", raising=False)
    monkeypatch.setenv("FORETHOUGHT_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(model_door, "_FIRST_PAUSE", 0.001)
    monkeypatch.setattr(tool_door, "_FIRST_PAUSE", 0.001)


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


@pytest.fixture(params=["invoke", "ainvoke"])
def mode(request):
    return request.param
