import json
import sys

import pytest
from ddgs.engines import ENGINES
from ddgs.engines.duckduckgo import Duckduckgo
from langchain_core.tools import ToolException

from forethought import ConfigurationError, TransientToolError, create_rewoo, create_weather
from forethought.comparison.identity import fingerprint
from forethought.runtime.faults import retry_after
from forethought.testing import ScriptedModel
from forethought.tools.builtin.web import create_read_page, create_web_search
from forethought.tools.toolbox import Tool
from tests.helpers import plan, results, run, step
from tests.website import Drip, Reply

KEY = "tvly-test"
HIT = {"title": "绿茶", "url": "https://tea.test/", "snippet": "Green tea is 68."}
RESULT_PAGE = (
    '<div class="result__body"><h2>绿茶</h2><a href="https://tea.test/">Green <b>tea</b> is 68.</a>'
)


def tavily(*results):
    return {"query": "tea", "answer": None, "images": [], "results": results, "response_time": 1.2}


@pytest.fixture(autouse=True)
def one_engine(site, monkeypatch):
    """ddgs itself runs, with one engine, and that is the stand-in."""
    monkeypatch.delenv("DDGS_PROXY", raising=False)
    monkeypatch.setattr(Duckduckgo, "search_url", f"{site.url}/html/")
    monkeypatch.setitem(ENGINES, "text", {"duckduckgo": Duckduckgo})


def test_tavily_is_used_when_the_environment_has_a_key(site, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", f"{KEY}\n")
    first = {"title": "绿茶", "url": HIT["url"], "content": "Green tea\nis 68.", "score": 0.9}
    second = {"title": None, "url": "https://long.test/", "content": "x" * 5000}
    site.pages["/search"] = tavily(first, {"title": "No address"}, second, first)
    best, long = create_web_search(base_url=site.url, max_results=2).invoke(" 绿茶\nprice")
    assert best == HIT and (long["title"], len(long["snippet"])) == ("", 1001)
    (request,) = site.requests
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert json.loads(request.body) == {"query": "绿茶 price", "max_results": 2}


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (tavily(), ToolException, "nothing for 'tea'. Try"),
        (Reply({"detail": {"error": "Too long."}}, 400), ToolException, "400: Too long"),
        (Reply({"detail": {"error": f"Bad {KEY}"}}, 401), ToolException, "TAVILY_API_KEY"),
        (Reply({"detail": [{"msg": "Missing"}]}, 422), ToolException, "Missing"),
        (Reply({"detail": {"error": "Plan"}}, 432), ToolException, "credit"),
        (Reply({"detail": {"error": "Slow down"}}, 429), TransientToolError, "Slow down"),
        (Reply("<h1>Down</h1>", 500), TransientToolError, "500"),
        (Drip(b"HTTP/1.0 200 OK\r\n\r\n"), TransientToolError, "within"),
        ({"results": None}, ToolException, "documented"),
        (Reply("[]"), ToolException, "documented"),
    ],
)
def test_tavilys_failures(site, reply, kind, words):
    site.pages["/search"] = reply
    timeout = 0.1 if isinstance(reply, Drip) else 20
    with pytest.raises(kind, match=words) as failure:
        create_web_search(api_key=KEY, base_url=site.url, timeout=timeout).invoke("tea")
    assert KEY not in str(failure.value)


def test_the_pause_that_a_service_asks_for_reaches_the_retry(site):
    site.pages["/search"] = Reply(status=429, headers={"Retry-After": 7})
    with pytest.raises(TransientToolError) as failure:
        create_web_search(api_key=KEY, base_url=site.url).invoke("tea")
    assert retry_after(failure.value) == 7


@pytest.mark.parametrize("own_server", [False, True])
def test_without_a_key(site, own_server):
    search = create_web_search(base_url=f"{site.url}/own" if own_server else None)
    path = "/own/html/" if own_server else "/html/"
    site.pages[path] = RESULT_PAGE
    assert search.invoke("绿茶") == [HIT]
    sent = site.requests[0]  # by GET or POST, with the version of the client
    assert "l=cn-zh" in sent.target + sent.body.decode()
    for reply in ("<p>No results.</p>", Reply(status=202)):
        site.pages[path] = reply
        with pytest.raises(ToolException, match=r"nothing .* or its engines refused"):
            search.invoke("tea")
    site.pages[path] = None
    with pytest.raises(TransientToolError, match="keyless"):
        search.invoke("tea")
    with pytest.raises(ToolException, match="empty"):
        search.invoke(" ")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_results": 21}, "max_results"),
        ({"timeout": -1}, "timeout"),
        ({"base_url": "a.test"}, "base_url"),
        ({"api_key": "“tvly”"}, "ASCII"),
    ],
)
def test_a_wrong_option_is_named(options, words):
    with pytest.raises(ConfigurationError, match=words):
        create_web_search(**options)


def test_only_the_keyless_engine_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ddgs", None)
    assert create_web_search(api_key=KEY).name == "web_search"
    with pytest.raises(ConfigurationError, match=r"forethought\[web\]"):
        create_web_search()


def test_a_plan_reads_the_page_that_a_search_found(site, mode):
    site.pages["/search"] = tavily({"title": "Tea", "url": f"{site.url}/tea", "content": "..."})
    site.pages["/tea"] = "<p>Tea is 68."
    tools = create_web_search(api_key=KEY, base_url=site.url), create_read_page(allow_private=True)
    steps = step(1, "web_search", query="tea"), step(2, "read_page", url="#E1[0].url")
    model = ScriptedModel([plan(*steps), "68"])
    assert results(run(create_rewoo(model, tools), way=mode))["E2"]["text"] == "Tea is 68."
    assert "snippet" in model.requests[0].text
    assert all(Tool(tool).spec.read_only for tool in (*tools, create_weather()))


def test_options_make_another_graph_and_a_new_key_does_not():
    def of(tool):
        return fingerprint(create_rewoo(ScriptedModel([]), [tool]))

    assert of(create_web_search(api_key=KEY)) == of(create_web_search(api_key="rotated"))
    tools = [
        *(create_web_search(), create_web_search(api_key=KEY), create_web_search(max_results=1)),
        *(create_read_page(), create_read_page(allow_private=["wiki.test"])),
        *(create_weather(), create_weather(language="pl")),
    ]
    assert len(set(map(of, tools))) == len(tools)
