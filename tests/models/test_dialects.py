"""Each provider's real client, against a stand-in that enforces the provider's rules."""

import json
import time

import pytest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver

from forethought import PATTERNS, Limits, ModelAccessError, ProviderError, Settings, create_react
from forethought.models.failures import Failure, classify
from forethought.models.tool_names import alias
from tests.apis import (
    APIS,
    BOUND,
    NEEDS_NO_REASONING,
    Anthropic,
    Bedrock,
    Completions,
    Gemini,
    Ollama,
    Responses,
    tool_names,
)
from tests.endpoint import Fail, Say, text_of
from tests.helpers import MAIN, THREAD, answer, reason, results, run, stream
from tests.mishaps import ARGS, PRICE, competent, role_of

pytestmark = pytest.mark.filterwarnings("ignore:Tool messages were passed without toolConfig")

CALL = Say("I need the price.", [("price", ARGS)])
PICTURE = {"type": "image", "base64": "UElDVFVSRSEh", "mime_type": "image/png"}
# Only the server can tell that these apply, so each is broken once.
LEARNED = {NEEDS_NO_REASONING, BOUND}


def price(item: str):
    """Look up an item's price."""
    return PRICE


def named(name, result=PRICE):
    return StructuredTool.from_function(lambda item="": result, name=name, description="Look up.")


@pytest.fixture(params=APIS, ids=lambda kind: kind.__name__)
def api(request):
    with request.param() as server:
        yield server
    assert set(server.broken) <= LEARNED and len(server.broken) <= 2


@pytest.fixture(params=["invoke", "astream"])
def way(request):
    return request.param


@pytest.mark.parametrize("pattern", MAIN)
def test_two_turns_in_each_main_pattern(api, pattern):
    def script(body):
        """An agent looks the price up anew in each turn."""
        if role_of(body) == "agent" and body["messages"][-1]["role"] == "user":
            return CALL
        return competent(body)

    api.script = script
    graph = PATTERNS[pattern](api.model(), [price], checkpointer=InMemorySaver())
    for ways in (("invoke", "ainvoke"), ("stream", "astream")):
        for way in ways:
            result = run(
                graph, "What does a kiwi cost?", {"configurable": {"thread_id": ways[0]}}, way
            )
            usage = result["report"]["usage"]
            assert (answer(result), reason(result)) == (f"It costs {PRICE}.", "done")
            assert (usage["tool_calls"], usage["output_tokens"]) == (1, 10 * usage["model_calls"])
    assert BOUND not in api.broken  # an ordinary conversation only grows


def test_any_tool_name_is_taken_and_an_invented_one_spoils_no_turn(api, way):
    names = ["files.read", "files_read", "查询价格", "查询天气", "x" * 70]
    api.script = [
        Say(calls=[("no such.工具", {})]),
        Say(calls=[(alias(name), {}) for name in names]),
        "end",
        "again",
    ]
    graph = create_react(api.model(), [named(n, n) for n in names], checkpointer=InMemorySaver())
    result = run(graph, config=THREAD, way=way)
    assert list(results(result).values())[1:] == names
    assert [call["name"] for call in result["messages"][3].tool_calls] == names
    assert tool_names(api.requests[0]) == list(map(alias, names))
    assert answer(run(graph, config=THREAD, way=way)) == "again"


def test_a_picture_in_a_result_reaches_the_model_in_this_turn_and_the_next(api):
    odd = {"type": "file", "base64": "AAAA", "mime_type": "application/zip"}
    chart = named("chart", [{"type": "text", "text": "A chart"}, PICTURE, odd])
    api.script = [Say(calls=[("chart", {}), ("price", ARGS)]), "end", "again"]
    graph = create_react(api.model(), [chart, price], checkpointer=InMemorySaver())
    assert [answer(run(graph, config=THREAD)) for _ in range(2)] == ["end", "again"]
    for sent in map(json.dumps, api.sent[-2:]):
        assert PICTURE["base64"] in sent and "A chart" in sent and "application/zip content" in sent


def test_a_model_without_eyes_is_told_of_the_picture(endpoint):
    def script(body):
        if "image_url" in text_of(body):
            return Fail(400, "messages[4]: unknown variant `image_url`, expected `text`")
        return "end" if "cannot be shown" in text_of(body) else Say(calls=[("chart", {})])

    endpoint.script = script
    assert answer(run(create_react(endpoint.model(), [named("chart", [PICTURE])]))) == "end"


def test_the_closing_call_follows_a_turn_with_thinking(api, way):
    api.script = [CALL, "So far."]
    result = run(create_react(api.model(), [price], limits=Limits(max_iterations=1)), way=way)
    assert (answer(result), reason(result)) == ("So far.", "max_iterations")


@pytest.mark.parametrize("kind", [Completions, Responses, Anthropic, Gemini, Bedrock])
def test_signatures_stay_whole_under_halving(kind, way):
    long = Say("Let me see. " * 500, [("price", {"item": "kiwi " * 1000})])
    with kind([long, Fail(400, "prompt is too long"), "end"]) as api:
        assert answer(run(create_react(api.model(), [price]), way=way)) == "end"
    assert len(json.dumps(api.requests[2])) < len(json.dumps(api.requests[1])) * 0.6
    assert kind is not Gemini or Gemini.signature in json.dumps(api.sent[-1])


@pytest.mark.parametrize("first", [Responses, Anthropic, Gemini, Bedrock])
def test_a_thread_goes_on_with_another_provider(first):
    with first([CALL, "end"]) as api:
        messages = run(create_react(api.model(), [price]))["messages"]
    for other in (kind for kind in APIS if kind is not first):
        with other(["again"]) as api:
            result = run(create_react(api.model(), [price]), {"messages": [*messages, "And now?"]})
        assert answer(result) == "again" and PRICE in text_of(api.requests[0])


def test_a_fault_is_tried_four_times_and_not_again_by_the_client(api):
    api.script = lambda body: Fail(503, "down", "ServiceUnavailableException")
    with pytest.raises(ProviderError, match="unavailable"):
        run(create_react(api.model()))
    assert len(api.requests) == 4


def test_langchains_other_bedrock_class_is_not_retried_twice_either(monkeypatch):
    with Bedrock([Fail(503)] * 4 + [CALL, "end"]) as api:
        for name, value in {
            "ACCESS_KEY_ID": "k",
            "SECRET_ACCESS_KEY": "k",
            "ENDPOINT_URL": api.host,
            "DEFAULT_REGION": "us-east-1",
        }.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        graph = create_react("bedrock:amazon.nova-lite-v1:0", [price])
        with pytest.raises(ProviderError):
            run(graph)
        assert results(run(graph)) == {"E1": PRICE}


def test_the_users_own_client_still_retries(monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda seconds: None)
    with Bedrock(["hi", Fail(503), "again"]) as api:
        model = api.model()
        run(create_react(model))
        assert model.invoke([("system", "Be brief."), ("user", "Hello")]).text == "again"


QUOTA = "You exceeded your current quota, please check your plan and billing details."
THROTTLED = "Too many tokens, please wait before trying again."


@pytest.mark.parametrize(
    ("kind", "fail", "failure"),
    [
        (Anthropic, Fail(429, "slow", "rate_limit_error"), Failure.RATE_LIMIT),
        (Anthropic, Fail(0, "slow", "rate_limit_error", in_stream=True), Failure.RATE_LIMIT),
        (Anthropic, Fail(0, "Overloaded", "overloaded_error", in_stream=True), Failure.TRANSIENT),
        (Anthropic, Fail(400, "Your credit balance is too low"), Failure.CREDIT),
        (Gemini, Fail(429, QUOTA, "RESOURCE_EXHAUSTED"), Failure.RATE_LIMIT),
        (Gemini, Fail(400, "API key not valid.", "INVALID_ARGUMENT"), Failure.KEY),
        (Gemini, Fail(404, "It is gone.", "NOT_FOUND"), Failure.UNKNOWN_MODEL),
        (Bedrock, Fail(429, THROTTLED, "ThrottlingException"), Failure.RATE_LIMIT),
        (Bedrock, Fail(0, THROTTLED, "throttlingException", in_stream=True), Failure.RATE_LIMIT),
        (Bedrock, Fail(0, "Sorry", "internalServerException", in_stream=True), Failure.TRANSIENT),
        (Bedrock, Fail(400, "Input is too long for requested model."), Failure.OVERFLOW),
        (Completions, Fail(429, QUOTA, "insufficient_quota"), Failure.CREDIT),
        (Ollama, Fail(500, "no user query found in messages"), Failure.OVERFLOW),
    ],
)
def test_what_each_clients_errors_mean(kind, fail, failure):
    with kind([fail, fail, "hi"]) as api:
        attempts = {} if kind is Ollama else {"max_retries": int(kind is Gemini)}
        model, messages = api.model(**attempts), [("system", "Be brief."), ("user", "Hi")]
        with pytest.raises(Exception) as raised:
            list(model.stream(messages)) if fail.in_stream else model.invoke(messages)
        assert classify(raised.value) is failure
        if failure in (Failure.TRANSIENT, Failure.RATE_LIMIT):
            way = "stream" if fail.in_stream else "invoke"
            assert answer(run(create_react(api.model()), way=way)) == "hi"


def test_geminis_retry_delay_is_waited_out():
    times = []

    def script(body):
        times.append(time.monotonic())
        return "hi" if times[1:] else Fail(429, QUOTA, "RESOURCE_EXHAUSTED", {"delay": "0.3s"})

    with Gemini(script) as api:
        run(create_react(api.model()))
    assert times[1] - times[0] >= 0.3


def test_qwens_quota_is_per_minute(endpoint, monkeypatch):
    monkeypatch.setenv("DASHSCOPE_BASE_URL", endpoint.url)
    monkeypatch.setenv("DASHSCOPE_API_KEY", "k")
    endpoint.script = [Fail(429, QUOTA, "insufficient_quota"), "hi", Fail(400, "no", "Arrearage")]
    assert answer(run(create_react("qwen:qwen-flash"))) == "hi"
    with pytest.raises(ModelAccessError, match="no credit"):
        run(create_react("qwen:qwen-flash"))


@pytest.mark.parametrize(
    ("kind", "finish"),
    [
        (Gemini, "MALFORMED_FUNCTION_CALL"),
        (Gemini, "UNEXPECTED_TOOL_CALL"),
        (Bedrock, "malformed_tool_use"),
    ],
)
def test_a_malformed_call_is_asked_for_again_and_none_of_it_runs(kind, finish, way):
    with kind(lambda body: Say("Well.", [("price", ARGS)], finish)) as api:
        result = run(create_react(api.model(), [price]), way=way)
    assert (reason(result), results(result)) == ("bad_model_output", {})
    assert "malformed" in text_of(api.requests[1])


@pytest.mark.parametrize("finish", ["BLOCKED", "SAFETY", "MODEL_ARMOR"])
def test_what_gemini_blocks_is_a_refusal(finish, way):
    with Gemini([Say(finish=finish)]) as api:
        assert reason(run(create_react(api.model()), way=way)) == "refused"


def test_a_reply_that_gemini_breaks_off_is_no_answer(way):
    with Gemini([Say("It is", finish="OTHER"), "It is 4."]) as api:
        assert answer(run(create_react(api.model()), way=way)) == "It is 4."


def test_a_paused_turn_goes_on_within_the_budget(way):
    with Anthropic([Say("It is ", finish="pause_turn"), "four."]) as api:
        result = run(create_react(api.model()), way=way)
        assert (answer(result), result["report"]["usage"]["model_calls"]) == ("It is four.", 2)
        assert api.sent[1]["messages"][-1]["role"] == "assistant"
        api.script = lambda body: Say("More. ", finish="pause_turn")
        result = run(create_react(api.model(), limits=Limits(max_model_calls=4)), way=way)
        assert (reason(result), result["report"]["usage"]["model_calls"]) == ("max_model_calls", 4)


@pytest.mark.parametrize("kind", [Anthropic, Bedrock])
def test_thinking_outlives_a_changed_prompt(kind):
    with kind([CALL, "one", "two", "three"]) as api:
        graph = create_react(api.model(), [price], checkpointer=InMemorySaver())
        for prompt in ("Be kind.", "Be brief.", "Be exact."):
            result = run(graph, config=THREAD, context=Settings(system_prompt=prompt))
    assert (answer(result), api.broken) == ("three", [BOUND])
    assert "drop_block" in json.dumps(api.sent[-1]) and "Hm." in json.dumps(api.sent[-1])


def test_thinking_is_left_out_where_a_proxy_drops_the_beta_header():
    class Proxy(Anthropic):
        def read(self, path, body, headers):
            return super().read(path, body, {})

    with Proxy([CALL, "So far."]) as api:
        result = run(create_react(api.model(), [price], limits=Limits(max_iterations=1)))
    assert answer(result) == "So far." and "thinking" not in json.dumps(api.sent[-1])


def test_claude_caches_what_is_sent_again_and_writes_cost_more(way):
    def cost(cache):
        api.script = lambda body: Say("hi", usage=(10_000 - sum(cache), 1), cache=cache)
        return run(create_react(api.model(), [price]), way=way)["report"]["usage"]["cost_usd"]

    with Anthropic() as api:
        assert cost((9000, 0)) < cost((0, 0)) < cost((0, 9000))
        assert "cache_control" in api.sent[0] and "cache_control" in api.sent[0]["system"][0]
        run(PATTERNS["direct"](api.model()), way=way)
        assert "cache_control" not in api.sent[-1] and "cache_control" in api.sent[-1]["system"][0]
        own = {"type": "ephemeral", "ttl": "1h"}
        run(create_react(api.model().bind(cache_control=own), [price]), way=way)
        assert api.sent[-1]["cache_control"] == own and isinstance(api.sent[-1]["system"], str)


def test_tools_on_chat_completions_give_up_reasoning_unless_it_was_chosen(way):
    with Completions(lambda body: "hi") as api:
        run(create_react(api.model(), [price]), way=way)
        assert api.sent[-1]["reasoning_effort"] == "none"
        run(create_react(api.model(reasoning_effort="high"), [price]), way=way)
        assert api.sent[-1]["reasoning"] == {"effort": "high"}
        always = Fail(400, "Unsupported value: 'reasoning_effort' does not support 'none'.")
        api.script = lambda body: always if "reasoning_effort" in body else "hi"
        assert answer(run(create_react(api.model(), [price]), way=way)) == "hi"
        assert api.headers[-1]["path"] == "/v1/responses"


@pytest.mark.parametrize("count", [128, 140])
def test_no_request_declares_more_than_128_tools(count):
    tools = [named(f"tool_{number}", number) for number in range(count)]

    def script(body):
        if body["messages"][-1]["role"] == "tool":
            return "end"
        return Say(calls=[(tools[-1].name, {}), (tools[-2].name, {})])

    with Responses(script) as api:
        result = run(create_react(api.model(), tools))
    assert (list(results(result).values()), api.broken) == ([count - 1, count - 2], [])
    assert {len(tool_names(body)) for body in api.requests} == {128}
    assert ("load_tools" in tool_names(api.requests[0])) == (count > 128)


def test_a_steps_agent_keeps_within_128_tools_and_the_planner_sees_all():
    tools = [price, *(named(f"tool_{number}") for number in range(127))]
    with Responses(competent) as api:
        result = run(PATTERNS["hybrid"](api.model(), tools), "What is a kiwi's price?")
    assert (reason(result), api.broken) == ("done", [])
    assert "More tools" not in text_of(api.requests[0])


def test_reasoning_details_come_back_whole(endpoint):
    same = {"type": "reasoning.text", "format": "v1", "index": 0}
    sealed = {"type": "reasoning.encrypted", "data": "abc", "format": "v1", "index": 0}
    pieces = [{**same, "text": "Let "}, {**same, "text": "me."}, {**same, "signature": "s"}, sealed]
    joined = [{**same, "text": "Let me.", "signature": "s"}, sealed]
    for way, sent in (("invoke", [joined]), ("stream", [[piece] for piece in pieces])):
        call = Say(calls=CALL.calls, fields=[{"reasoning_details": some} for some in sent])
        endpoint.script = lambda body, call=call: "end" if PRICE in text_of(body) else call
        run(create_react(endpoint.model(), [price]), way=way)
        assert endpoint.requests[-1]["messages"][2]["reasoning_details"] == joined


def test_reasoning_goes_back_under_the_name_that_it_came_by(endpoint, way):
    endpoint.script = [Say(calls=CALL.calls, fields=[{"reasoning": "Hm."}]), "end"]
    result = run(create_react(endpoint.model(), [price]), way=way)
    assert result["report"]["steps"][0]["goal"] == "Hm."
    assert endpoint.requests[1]["messages"][2]["reasoning"] == "Hm."


@pytest.mark.parametrize("by_name", [True, False])
def test_deepseek_gets_reasoning_on_every_turn(endpoint, monkeypatch, by_name):
    def script(body):
        turns = [m for m in body["messages"] if m["role"] == "assistant"]
        if all(turn.get("reasoning_content") for turn in turns):
            return Say("hi", reasoning="Hm.")
        return Fail(400, "The `reasoning_content` must be passed back.", "invalid_request_error")

    monkeypatch.setenv("DEEPSEEK_BASE_URL", endpoint.url)
    monkeypatch.setenv("DEEPSEEK_API_KEY", "k")
    endpoint.script = script
    model = "deepseek:deepseek-flash" if by_name else endpoint.model()
    graph = create_react(model, [price], checkpointer=InMemorySaver())
    run(graph, {"messages": ["Hello.", AIMessage("Written elsewhere."), "Well?"]}, THREAD)
    run(graph, config=THREAD)
    assert len(endpoint.requests) == (2 if by_name else 3)
    assert endpoint.requests[-1]["messages"][-2]["reasoning_content"] == "Hm."


@pytest.mark.parametrize(
    ("how", "count"), [("client", 6), ("name", 6), ("name, behind a proxy", 14)]
)
def test_ollama_never_answers_without_the_question(how, count, monkeypatch, way):
    messages = [("user", "The question.")]
    for number in range(count):
        call = {"name": "price", "args": {}, "id": f"c{number}"}
        messages += [
            AIMessage("", tool_calls=[call]),
            ToolMessage("x" * 2800, tool_call_id=call["id"]),
        ]
    with Ollama(lambda body: "seen" if "The question." in text_of(body) else "unseen") as api:
        api.tells_context = "proxy" not in how
        monkeypatch.setenv("OLLAMA_BASE_URL", api.url)
        graph = create_react(api.model() if how == "client" else "ollama:small", [price])
        assert answer(run(graph, {"messages": messages}, way=way)) == "seen"
        api.context, before = 32768, len(api.sent)
        run(graph, {"messages": messages}, way=way)
        assert len(api.sent) == before + 1


def test_an_answer_streams_token_by_token(api):
    api.script = ["An answer of several words."]
    parts = stream(create_react(api.model()), {"messages": "Hi"}, stream_mode="messages")
    texts = [message.text for message, _ in parts]
    assert "".join(texts) == "An answer of several words." and len(texts) > 3
