"""Calling a model, through the real OpenAI client."""

import itertools
import json
import time

import pytest
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver

from forethought import (
    PATTERNS,
    ModelAccessError,
    ProviderError,
    calculator,
    create_react,
    create_rewoo,
)
from forethought.models import catalog, portable
from forethought.models.providers import PROVIDERS, default_model
from tests.endpoint import SILENCE, Fail, Say, text_of
from tests.helpers import THREAD, WITH_TOOLS, answer, plan, reason, results, run, step
from tests.mishaps import PRICE, competent


@pytest.mark.parametrize("prefix", [p for p in PROVIDERS if not PROVIDERS[p].package])
def test_each_name_uses_its_own_key_and_chat_completions(prefix, endpoint, monkeypatch):
    provider = PROVIDERS[prefix]
    monkeypatch.setenv("OPENAI_API_KEY", "not for others")
    monkeypatch.setenv(provider.url_variables[0], endpoint.url)
    if not provider.self_hosted:
        monkeypatch.setenv(provider.key_variables[0], "own")
    endpoint.script = ["hi"]
    assert answer(run(create_react(f"{prefix}:gpt-5-pro:8b"))) == "hi"
    assert endpoint.requests[0]["model"] == "gpt-5-pro:8b"
    assert endpoint.headers[0]["path"] == "/v1/chat/completions"
    sent = {name.lower(): value for name, value in endpoint.headers[0].items()}["authorization"]
    assert sent == ("Bearer none" if provider.self_hosted else "Bearer own")


def test_a_missing_key_or_unknown_prefix_is_named_at_first_use(monkeypatch):
    graph = create_react("deepseek:deepseek-flash")
    with pytest.raises(ModelAccessError, match="DEEPSEEK_API_KEY"):
        run(graph)
    with pytest.raises(ModelAccessError, match="langchain-cohere"):
        run(create_react("cohere:some-model"))
    monkeypatch.setattr(catalog, "find_spec", lambda name: None)
    with pytest.raises(ModelAccessError, match="install langchain"):
        run(create_react("cohere:some-model"))


def test_the_default_model(monkeypatch):
    assert default_model()[0] == "local"
    monkeypatch.setenv("DASHSCOPE_API_KEY", "k")
    assert default_model()[0] == "qwen:qwen-flash"
    monkeypatch.setenv("FORETHOUGHT_MODEL", "ollama:x")
    assert default_model()[0] == "ollama:x"


def test_requests_ask_for_nothing_that_an_endpoint_may_lack(endpoint):
    endpoint.script = [plan(), "end", "Final Answer: end", "end"]
    model = endpoint.model(max_tokens=50)
    run(create_rewoo(model, [calculator]))
    run(create_react(model, [calculator], protocol="text"))
    run(create_react(model, [calculator]))
    for body in endpoint.requests:
        assert set(body) - {"tools", "stream_options"} == {
            "model",
            "messages",
            "stream",
            "max_tokens",
        }
    assert "strict" not in json.dumps(endpoint.requests[-1]["tools"])
    assert model.root_client.max_retries == 2


@pytest.mark.parametrize(
    ("client", "words", "parameter"),
    [
        (
            {"stop": ["x"]},
            "Unsupported parameter: 'stop' is not supported with this model.",
            "stop",
        ),
        ({"max_tokens": 9}, "Unsupported parameter: 'max_tokens'. Use the other.", "max_tokens"),
        ({"streaming": True}, "Unknown field: stream_options", "stream_options"),
    ],
)
def test_a_rejected_parameter_is_left_out_from_then_on(endpoint, client, words, parameter):
    endpoint.script = lambda body: Fail(400, words) if parameter in body else "hi"
    graph = create_react(endpoint.model(**client))
    assert [answer(run(graph)), answer(run(graph)), len(endpoint.requests)] == ["hi", "hi", 3]


def test_an_endpoint_without_tools_gets_the_text_protocol(endpoint):
    refusal = Fail(400, "library/gemma does not support tools")
    endpoint.script = [refusal, "Action: calculator[2+2]", "Final Answer: 4", refusal]
    assert results(run(create_react(endpoint.model(), [calculator]))) == {"E1": 4}
    with pytest.raises(ProviderError, match='protocol="text"'):
        run(create_react(endpoint.model(), [calculator], protocol="native"))


@pytest.mark.parametrize(
    ("reply", "tokens"),
    [
        (Say("a few words"), 100),
        (Say("a few words", running_usage=True), 100),
        (Say("a", usage=None), None),
    ],
)
def test_usage_is_true_or_unknown(endpoint, reply, tokens, way):
    endpoint.script = [reply]
    assert run(create_react(endpoint.model()), way=way)["report"]["usage"]["input_tokens"] == tokens


def test_streamed_calls_without_an_index_are_told_apart(endpoint):
    calls = [("calculator", {"expression": text}, None) for text in ("1+1", "2+2")]
    endpoint.script = [Say(calls=calls, call_index=False), "end"]
    assert results(run(create_react(endpoint.model(), [calculator]), way="stream")) == {
        "E1": 2,
        "E2": 4,
    }


@pytest.mark.parametrize(
    ("reply", "kind", "words", "requests"),
    [
        (Fail(401, "bad key"), ModelAccessError, "refused the key", 1),
        (Fail(404, "no", "model_not_found"), ModelAccessError, "does not know", 1),
        (Fail(400, "Model Not Exist"), ModelAccessError, "does not know", 1),
        (Fail(429, "no", "insufficient_quota"), ModelAccessError, "no credit", 1),
        (Fail(400, "something odd"), ProviderError, "something odd", 1),
        (Fail(500), ProviderError, "unavailable", 4),
        (Fail(429, headers={"Retry-After": "3600"}), ProviderError, "unavailable", 1),
    ],
)
def test_what_an_operator_must_fix_raises(endpoint, reply, kind, words, requests, mode):
    endpoint.script = lambda body: reply
    with pytest.raises(kind, match=words):
        run(create_react(endpoint.model()), way=mode)
    assert len(endpoint.requests) == requests


def test_retry_after_is_honoured(endpoint):
    times = []

    def script(body):
        times.append(time.monotonic())
        return "hi" if times[1:] else Fail(429, headers={"Retry-After": "0.3"})

    endpoint.script = script
    run(create_react(endpoint.model()))
    assert times[1] - times[0] >= 0.3


def test_a_client_with_no_timeout_gets_one(endpoint, monkeypatch):
    monkeypatch.setattr(portable, "SILENCE_SECONDS", 0.5)
    endpoint.script = [SILENCE, "hi"]
    assert answer(run(create_react(endpoint.model()))) == "hi"


@pytest.mark.parametrize("pattern", WITH_TOOLS)
def test_a_run_resumes_after_an_outage(endpoint, pattern, mode):
    made = []

    def price(item: str):
        made.append(item)
        return PRICE

    endpoint.script = lambda body: Fail(503) if made else competent(body, pattern)
    graph = PATTERNS[pattern](endpoint.model(), [price], checkpointer=InMemorySaver())
    with pytest.raises(ProviderError):
        run(graph, config=THREAD, way=mode)
    endpoint.script = lambda body: competent(body, pattern)
    result = run(graph, None, THREAD, mode)
    assert (PRICE in answer(result), reason(result), made) == (True, "done", ["kiwi"])


def test_an_outage_in_mid_plan_loses_no_step(endpoint, mode):
    steps = plan(
        step(1, "calculator", expression="1"),
        {"id": "E2", "goal": "Double #E1"},
        step(3, "calculator", expression="#E2 + 1"),
    )
    endpoint.script = [steps, Fail(401), "2", "end"]
    graph = create_rewoo(endpoint.model(), [calculator], checkpointer=InMemorySaver())
    with pytest.raises(ModelAccessError):
        run(graph, config=THREAD, way=mode)
    result = run(graph, None, THREAD, mode)
    assert results(result) == {"E1": 1, "E2": "2", "E3": 3}
    assert result["report"]["usage"]["tool_calls"] == 2


def long_history():
    messages = [("user", "Earlier.")]
    for number in range(12):
        call = {"name": "calculator", "args": {}, "id": f"c{number}"}
        messages += [
            AIMessage("", tool_calls=[call]),
            ToolMessage("x" * 4000, tool_call_id=call["id"]),
        ]
    return [*messages, ("user", "The request, " + "whole. " * 50)]


@pytest.mark.parametrize(
    "error",
    [
        Fail(400, "too big", "context_length_exceeded"),
        Fail(400, "too big", "exceed_context_size_error"),
        Fail(400, "This model's maximum context length is 4096 tokens."),
        Fail(400, "Range of input length should be [1, 6000]"),
        Fail(500, "the request exceeds the available context size"),
        Fail(400, "Your request exceeded model token limit: 8192"),
        Fail(400, "Prompt 超长"),
        Fail(413, "no"),
    ],
)
def test_overflow_halves_what_is_sent_three_times(endpoint, error):
    endpoint.script = lambda body: error
    result = run(create_react(endpoint.model(), [calculator]), {"messages": long_history()})
    sizes = [len(json.dumps(body["messages"])) for body in endpoint.requests]
    assert (reason(result), len(sizes)) == ("context_overflow", 4)
    assert all(after <= before / 2 for before, after in itertools.pairwise(sizes))
    assert all(long_history()[-1][1] in text_of(body) for body in endpoint.requests)
    assert [len(m.text) for m in result["messages"] if m.type == "tool"] == [4000] * 12


def test_a_broken_history_is_mended_for_sending_only(endpoint):
    calls = [{"name": "calculator", "args": {}, "id": name} for name in ("a", "b")]
    history = [
        ToolMessage("orphan", tool_call_id="z"),
        ("user", "One."),
        AIMessage("", tool_calls=calls, invalid_tool_calls=[{"name": "x", "args": "{", "id": "c"}]),
        ("user", "Two."),
        ToolMessage("late", tool_call_id="b"),
        ("user", "Three."),
    ]
    endpoint.script = ["hi"]
    result = run(create_react(endpoint.model(), [calculator]), {"messages": history})
    assert len(result["messages"]) == len(history) + 1
    assert "late" in text_of(endpoint.requests[0]) and "orphan" not in text_of(endpoint.requests[0])


@pytest.mark.parametrize(
    "first",
    [
        Fail(504, "context deadline exceeded"),
        Fail(503, "the moderation service is unavailable"),
        Fail(502, "model x not found on this worker"),
        Fail(429, "You exceeded your current quota a minute", headers={"Retry-After": "0"}),
        Say("The answer is", finish="model_context_window_exceeded"),
    ],
    ids=str,
)
def test_a_passing_fault_in_misleading_words_is_tried_again(endpoint, first):
    endpoint.script = [first, "hi"]
    result = run(create_react(endpoint.model().with_config(tags=["own"]), [calculator]))
    assert (answer(result), reason(result)) == ("hi", "done")


@pytest.mark.parametrize(
    "first",
    [
        Fail(400, "Failed to call a function", "tool_use_failed"),
        Say("Let me check.", finish="tool_calls"),
    ],
    ids=["refused", "left out"],
)
@pytest.mark.parametrize("calls_again", [True, False])
def test_a_call_that_the_provider_lost_is_asked_for_again(endpoint, first, calls_again):
    again = [Say(calls=[("calculator", {"expression": "1"})])] * calls_again
    endpoint.script = [first, *again, "hi"]
    result = run(create_react(endpoint.model(), [calculator]))
    assert (answer(result), reason(result)) == ("hi", "done" if calls_again else "incomplete")
