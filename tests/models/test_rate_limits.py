"""A rate limit is waited out, by all the runs of a model together."""

import asyncio
import time

import pytest

from forethought import Limits, ProviderError, Settings, create_react
from forethought.models import backoff
from tests.endpoint import Fail
from tests.helpers import answer, question, reason, run


@pytest.mark.parametrize("says_how_long", [True, False])
def test_all_runs_finish_under_a_limit(endpoint, monkeypatch, says_how_long):
    monkeypatch.setattr(backoff, "PATIENCE", 30)
    monkeypatch.setattr(backoff, "FIRST_PAUSE", 0.02)
    admitted = []

    def four_in_a_quarter_second(body):
        with endpoint.lock:
            left = admitted[-4] + 0.25 - time.monotonic() if admitted[3:] else 0
            if left > 0:
                return Fail(429, headers={"Retry-After": f"{left:.3f}"} if says_how_long else {})
            admitted.append(time.monotonic())
        return "hi"

    endpoint.script, graph = four_in_a_quarter_second, create_react(endpoint.model())
    results = asyncio.run(graph.abatch([question()] * 28))
    assert [answer(result) for result in results] == ["hi"] * 28


@pytest.mark.parametrize("given_by", ["argument", "settings"])
def test_another_graph_on_the_model_does_not_call_during_the_pause(endpoint, given_by):
    endpoint.script = [Fail(429, headers={"Retry-After": "60"})]
    model, limits = endpoint.model(), Limits(max_seconds=20)
    first, second = (create_react(model, limits=limits) for _ in range(2))
    context = Settings(model=model) if given_by == "settings" else None
    assert reason(run(first, context=context)) == "max_seconds"
    assert reason(run(second, context=context)) == "max_seconds"
    assert len(endpoint.requests) == 1


def test_a_limit_that_never_lifts_is_named(endpoint, mode):
    endpoint.script = lambda body: Fail(429, "too many tokens a minute")
    with pytest.raises(ProviderError, match=r"rate limit.*tokens a minute"):
        run(create_react(endpoint.model()), way=mode)


def test_pauses_grow_spread_and_start_anew_after_an_answer(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(backoff, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    monkeypatch.setattr(backoff, "FIRST_PAUSE", 1)
    monkeypatch.setattr(backoff, "PATIENCE", 90)
    shared = backoff.Backoff()
    for pause in (1, 2, 4, 8, 15, 15):
        assert shared.refused(None, 100) and shared.refused(None, 100)
        delays = {shared.delay() for _ in range(5)}
        assert len(delays) == 5 and all(pause <= delay <= 1.25 * pause for delay in delays)
        now[0] += pause + 1
    shared.answered()
    assert shared.refused(None, now[0]) and shared.delay() <= 1.25
    now[0] += 91
    assert not shared.refused(None, 100)
