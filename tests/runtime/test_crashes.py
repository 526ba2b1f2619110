"""A few seeded kills. benchmarks/kill_runs.py measures how soon a result is safe."""

import os

import pytest

from tests.postgres import postgres, programs_folder

pytestmark = pytest.mark.skipif(os.name != "posix", reason="forks and kills processes")


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def database(request, tmp_path_factory):
    if request.param == "sqlite":
        yield str(tmp_path_factory.mktemp("crashes") / "threads.sqlite")
        return
    if programs_folder() is None and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed")
    with postgres() as address:
        yield address


@pytest.mark.parametrize("seed", range(8))
def test_a_killed_run_resumes_with_the_right_results(seed, database, tmp_path, monkeypatch):
    from tests import crashes

    monkeypatch.setattr(crashes, "SETTLED_SECONDS", 0.5)
    verdict = crashes.kill_and_resume(seed, database, tmp_path)
    assert (verdict.wrong_results, verdict.settled_calls_repeated, verdict.wrong_usage) == (
        0,
        0,
        False,
    )
