import os
from contextlib import suppress

import pytest
import trustme
from hypothesis import settings

from forethought.models import backoff
from forethought.models import call as model_calling
from forethought.models.providers import PROVIDERS
from forethought.runtime.folders import cache_folder
from forethought.tools import call as tool_calling
from tests.endpoint import Endpoint
from tests.helpers import WAYS
from tests.website import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ.update(
    LANGSMITH_TRACING="false", HF_HUB_DISABLE_TELEMETRY="1", AWS_EC2_METADATA_DISABLED="true"
)


@pytest.fixture(autouse=True, scope="session")
def scratch_cache(tmp_path_factory):
    """Indexes of documents go to a scratch folder. Downloaded models stay in the real cache."""
    scratch, models = tmp_path_factory.mktemp("cache"), cache_folder().absolute() / "models"
    with suppress(OSError):  # where links are not allowed, the test model is fetched again
        models.mkdir(parents=True, exist_ok=True)
        (scratch / "models").symlink_to(models, target_is_directory=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FORETHOUGHT_CACHE", str(scratch))
        yield


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the developer's keys or threads, or waits out a real back-off."""
    for provider in PROVIDERS.values():
        for name in (*provider.key_variables, *provider.url_variables):
            monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("FORETHOUGHT_MODEL", raising=False)
    monkeypatch.delenv("TAVILY_API_KEY", raising=False)
    monkeypatch.setenv("FORETHOUGHT_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(model_calling, "_FIRST_PAUSE", 0.001)
    monkeypatch.setattr(backoff, "FIRST_PAUSE", 0.001)
    monkeypatch.setattr(backoff, "PATIENCE", 0.5)
    monkeypatch.setattr(tool_calling, "_FIRST_PAUSE", 0.001)


@pytest.fixture(scope="session")
def small_bundle(tmp_path_factory):
    file = tmp_path_factory.mktemp("certificates") / "bundle.pem"
    trustme.CA().cert_pem.write_to_path(file)
    return file


@pytest.fixture
def one_certificate(monkeypatch, small_bundle):
    """Each new HTTP client reads the trusted ones. The system's take a third of a test's time."""
    monkeypatch.setenv("SSL_CERT_FILE", str(small_bundle))


@pytest.fixture
def endpoint(one_certificate):
    with Endpoint() as server:
        yield server


@pytest.fixture
def site(monkeypatch, one_certificate):
    monkeypatch.setenv("no_proxy", "*")
    with Site() as server:
        yield server


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


@pytest.fixture(params=["invoke", "ainvoke"])
def mode(request):
    return request.param
