"""Models that LangChain has wrapped, and models by name."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from langchain.chat_models import init_chat_model
from langchain_core.runnables import ConfigurableField

from forethought import PATTERNS, ModelAccessError, ProviderError, Settings, create_react
from forethought.cli.main import main
from forethought.models import catalog, providers
from forethought.models.providers import PROVIDERS, default_model
from forethought.testing import ScriptedModel, tool_call
from tests.apis import Anthropic, Bedrock, Completions, Gemini, Responses, tool_names
from tests.endpoint import Fail, Say
from tests.helpers import MAIN, ROOT, answer, reason, results, run
from tests.mishaps import ARGS, PRICE, competent, role_of


def price(item: str):
    """Look up an item's price."""
    return PRICE


def theirs(query: str):
    """A tool that the user has bound."""


WRAPPERS = {
    "bare": lambda model: model,
    "with_config": lambda model: model.with_config(tags=["own"]),
    "with_retry": lambda model: model.with_retry(),
    "with_fallbacks": lambda model: model.with_fallbacks([model]).with_config(tags=["own"]),
}
CONFIGURABLE = {
    "fields": lambda endpoint: endpoint.model("default").configurable_fields(
        model_name=ConfigurableField(id="model")
    ),
    "alternatives": lambda endpoint: endpoint.model("default").configurable_alternatives(
        ConfigurableField(id="model"), chosen=lambda: endpoint.model("chosen")
    ),
    "init_chat_model": lambda endpoint: init_chat_model(
        "default",
        model_provider="openai",
        configurable_fields=["model"],
        base_url=endpoint.url,
        api_key="k",
    ),
}
CHOSEN = {"configurable": {"model": "chosen"}}


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("kind", CONFIGURABLE)
def test_the_configured_model_is_the_one_asked(endpoint, kind, wrapper, mode):
    endpoint.script = competent
    graph = PATTERNS["hybrid"](WRAPPERS[wrapper](CONFIGURABLE[kind](endpoint)), [price])
    for config, name in ((CHOSEN, "chosen"), (None, "default"), (CHOSEN, "chosen")):
        endpoint.requests.clear()
        assert PRICE in answer(run(graph, config=config, way=mode))
        assert {body["model"] for body in endpoint.requests} == {name}
        assert any(body.get("tools") for body in endpoint.requests)


@pytest.mark.parametrize("kind", CONFIGURABLE)
def test_a_choice_made_on_the_model_holds(endpoint, kind):
    endpoint.script = competent
    run(create_react(CONFIGURABLE[kind](endpoint).with_config(CHOSEN), [price]))
    assert {body["model"] for body in endpoint.requests} == {"chosen"}


def test_the_configured_model_is_the_one_priced(endpoint):
    endpoint.script = lambda body: "hi"
    graph = create_react(CONFIGURABLE["fields"](endpoint))
    usages = [
        run(graph, config={"configurable": {"model": name}})["report"]["usage"]
        for name in ("gpt-6-luna", "unlisted")
    ]
    assert usages[0]["cost_usd"] > 0 and usages[1]["cost_usd"] is None


def test_a_choice_that_does_not_exist_is_named(endpoint):
    graph = create_react(CONFIGURABLE["alternatives"](endpoint))
    with pytest.raises(ModelAccessError, match="nonesuch"):
        run(graph, config={"configurable": {"model": "nonesuch"}})


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("pattern", MAIN)
def test_agents_get_both_sets_of_tools_and_other_roles_none(endpoint, pattern, wrapper):
    endpoint.script = competent
    model = WRAPPERS[wrapper](endpoint.model().bind_tools([theirs, price], tool_choice="auto"))
    assert reason(run(PATTERNS[pattern](model, [price]))) == "done"
    agents = [body for body in endpoint.requests if "tools" in body or "tool_choice" in body]
    assert len(agents) == (2 if pattern in ("react", "hybrid") else 0)
    assert all(role_of(body) == "agent" for body in agents)
    assert all(tool_names(body)[:2] == ["theirs", "price"] for body in agents)
    assert all(tool_names(body).count("price") == 1 for body in agents)


@pytest.mark.parametrize(
    ("kind", "own", "name"),
    [
        (Responses, {"type": "web_search"}, "web_search"),
        (Anthropic, {"type": "web_search_20250305", "name": "web_search"}, "web_search"),
        (Gemini, theirs, "theirs"),
        (Bedrock, "nova_grounding", "nova_grounding"),
    ],
)
def test_a_providers_own_tool_stays_beside_ours(kind, own, name):
    with kind(lambda body: "hi") as api:
        model = api.model().bind_tools([own])
        run(create_react(model, [price]))
        run(create_react(model))
        run(PATTERNS["direct"](model))
    assert [set(tool_names(body)) for body in api.requests] == [{name, "price"}, {name}, set()]


def test_any_model_keeps_its_bound_tools():
    model = ScriptedModel(["hi"])
    run(
        create_react(ScriptedModel([]), [price]), context=Settings(model=model.bind_tools([theirs]))
    )
    assert list(model.requests[0].tools) == ["theirs", "price"]


def test_a_fallback_is_spoken_to_in_its_own_dialect(endpoint):
    endpoint.script = competent
    with Anthropic(lambda body: Fail(529, "Overloaded", "overloaded_error")) as first:
        result = run(create_react(first.model().with_fallbacks([endpoint.model()]), [price]))
    assert (results(result), len(first.requests)) == ({"E1": PRICE}, 2)
    assert "cache_control" not in str(endpoint.requests)


def test_a_rule_that_can_be_met_sends_nothing_to_the_fallback(endpoint, mode):
    with Completions(competent) as first:
        graph = create_react(first.model().with_fallbacks([endpoint.model()]), [price])
        assert PRICE in answer(run(graph, way=mode))
    assert (len(first.broken), endpoint.requests) == (1, [])


def test_nothing_of_a_failed_stream_joins_the_fallbacks_reply(endpoint):
    class Breaking(ScriptedModel):
        def _stream(self, *args, **kwargs):
            yield from super()._stream(*args, **kwargs)
            raise ConnectionError

    endpoint.script = [Say(calls=[("price", ARGS)]), "end"]
    first = Breaking(lambda request: tool_call("price", item="plum"))
    result = run(create_react(first.with_fallbacks([endpoint.model()]), [price]), way="stream")
    assert [step["args"] for step in result["report"]["steps"]] == [ARGS]


def test_with_retry_is_the_only_layer_of_retries(endpoint):
    endpoint.script = lambda body: Fail(503)
    model = endpoint.model().with_retry(stop_after_attempt=2, wait_exponential_jitter=False)
    with pytest.raises(ProviderError):
        run(create_react(model))
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize(
    ("kind", "prefix", "variable", "header"),
    [
        (Anthropic, "anthropic", "ANTHROPIC_API_KEY", "authorization"),
        (Gemini, "gemini", "GEMINI_API_KEY", "x-goog-api-key"),
        (Gemini, "google_genai", "GOOGLE_API_KEY", "x-goog-api-key"),
    ],
)
def test_a_provider_with_its_own_client_is_found_by_its_key(
    kind, prefix, variable, header, monkeypatch
):
    with kind(lambda body: "hi") as api:
        monkeypatch.setenv(PROVIDERS[prefix].url_variables[0], api.host)
        with pytest.raises(ModelAccessError, match="API_KEY"):
            run(create_react(f"{prefix}:some-model"))
        monkeypatch.setenv(variable, "own")
        name = f"{prefix}:{default_model()[0].partition(':')[2]}"
        assert run(create_react(name))["report"]["usage"]["cost_usd"] > 0
        assert [headers[header].removeprefix("Bearer ") for headers in api.headers] == ["own"]
        for module in (catalog, providers):
            monkeypatch.setattr(module, "find_spec", lambda name: None)
        assert default_model()[0] == "local" and "pip install" in default_model()[1]
        with pytest.raises(ModelAccessError, match=r"pip install .*\[(anthropic|gemini)\]"):
            run(create_react(name))


def test_openais_own_endpoint_is_asked_through_responses(monkeypatch):
    with Responses(competent) as api:
        monkeypatch.setitem(PROVIDERS, "openai", replace(PROVIDERS["openai"], base_url=api.url))
        monkeypatch.setenv("OPENAI_API_KEY", "k")
        assert PRICE in answer(run(PATTERNS["hybrid"](default_model()[0], [price])))
    assert {headers["path"] for headers in api.headers} == {"/v1/responses"}


@pytest.mark.parametrize("name", ["openai:gpt-5-mini", "openai:o3-2025-04-16", "gpt-5-mini"])
def test_a_retired_model_is_refused_with_a_way_on(name, endpoint, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "openai", replace(PROVIDERS["openai"], base_url=endpoint.url))
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    with pytest.raises(ModelAccessError, match=f"retired.*--model.*{providers.EXAMPLE}"):
        run(create_react(name))
    assert endpoint.requests == []


def test_a_proxy_may_serve_a_retired_name(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    endpoint.script = ["hi", Fail(404, "no", "model_not_found")]
    graph = create_react("openai:gpt-5-mini")
    assert answer(run(graph)) == "hi"
    with pytest.raises(ModelAccessError, match="has been retired"):
        run(graph)


def test_a_thread_of_a_retired_model_goes_on_with_another(endpoint, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    endpoint.script = ["one", "two"]
    ask = ["run", "--thread=t", "--pattern=react", "Hello"]
    assert main([*ask, "--model=openai:gpt-5-mini"]) == 0
    monkeypatch.setitem(PROVIDERS, "openai", replace(PROVIDERS["openai"], base_url=endpoint.url))
    assert main(ask) != 0 and "retired" in capsys.readouterr().err
    monkeypatch.setenv("VLLM_BASE_URL", endpoint.url)
    assert main([*ask, "--model=vllm:other"]) == 0
    asked, said = (message["content"] for message in endpoint.requests[1]["messages"][1:3])
    assert asked.startswith("Hello") and said == "one"


def test_no_retired_model_is_recommended():
    patterns = ("README*.md", "docs/**/*.md", "serve/*.*", "examples/*.py", "forethought/**/*.py")
    for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
        words = set(re.findall(r"[\w.-]*\w", path.read_text(encoding="utf-8")))
        named = {w for w in words if "-" in w and any(p.has_retired(w) for p in PROVIDERS.values())}
        assert not named or path == Path(providers.__file__), path
    assert not any(p.has_retired(p.small_model or "") for p in PROVIDERS.values())
