from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.embeddings import Embeddings

from forethought.plan.tool_spec import ToolSpec
from forethought.tools.ranking import Ranker


def fields(*names):
    return {"properties": {name: {"type": "string"} for name in names}, "required": list(names)}


def specs(*tools):
    def spec(name, description="", parameters=None, returns=None):
        return ToolSpec(name, description, parameters or {}, returns, True, lambda args: [])

    return {tool[0]: spec(*tool) for tool in tools}


TOOLS = specs(
    ("send_mail", "Send a letter.", fields("to")),
    ("harbour.getTideTable", "High and low water."),
    ("convert", "Change one unit to another.", {"properties": {"to": {"enum": ["knots"]}}}),
    ("census", "Statistics.", fields("town"), fields("population")),
    ("查询", "查一个城市的天气预报"),
    ("book", "Reserve a cabin."),
    ("forum", "Read GullNet."),
)


@pytest.mark.parametrize(
    ("request_", "best"),
    [
        ("When are the tides?", "harbour.getTideTable"),
        ("I am reserving two cabins", "book"),
        ("Get me the latest from gullnet", "forum"),
        ("30 km/h in knots", "convert"),
        ("What is Bergen's population?", "census"),
        ("明天杭州天气怎么样", "查询"),
    ],
)
def test_every_part_of_a_tool_is_matched(request_, best):
    ranking = Ranker(TOOLS).rank(request_)
    assert ranking == [best, *(name for name in TOOLS if name != best)]


@pytest.mark.parametrize("request_", ["", "?!", 'NEAR(" OR *', "zzz " * 50_000, "\ud800"])
def test_ties_keep_the_given_order(request_):
    assert Ranker(TOOLS).rank(request_) == list(TOOLS)
    assert Ranker({}).rank(request_) == []


def test_a_wordy_intent_does_not_crowd_out_a_brief_one():
    ferries = [
        (f"ferry_{name}", "Overnight island car ferry crossings.") for name in ("a", "b", "c")
    ]
    tools = specs(
        ("ferry_timetable", "The winter timetable of overnight island car ferry departures."),
        *ferries,
        ("weather", "Rain or sun."),
    )
    request = "Show the winter timetable of overnight island car ferry departures, and the weather"
    assert Ranker(tools).rank(request)[:2] == ["ferry_timetable", "weather"]


@pytest.mark.parametrize("given", ["shipId", "id"])
def test_the_tool_that_supplies_an_input_follows_the_one_that_needs_it(given):
    tools = TOOLS | specs(
        ("paint", "Colour a hull.", fields("ship_id"), fields("ship_id")),
        ("find_ships", "Search the register.", fields("name"), fields(given)),
        ("cargo", "What is on board.", fields("ship_id")),
    )
    assert Ranker(tools).rank("What cargo has the Kestrel?")[:2] == ["cargo", "find_ships"]


class Synonyms(Embeddings):
    def __init__(self, failures=0):
        self.calls, self.failures = [], failures

    def embed_documents(self, texts):
        self.calls.append("documents")
        if len(self.calls) <= self.failures:
            raise ConnectionError("down")
        return [[float("cabin" in text), 1.0] for text in texts]

    def embed_query(self, text):
        self.calls.append("query")
        return [float("berth" in text), 1.0]


def test_tools_are_embedded_once_at_first_use():
    embeddings = Synonyms()
    ranker = Ranker(TOOLS, embeddings)
    assert embeddings.calls == []
    with ThreadPoolExecutor(8) as pool:
        rankings = list(pool.map(ranker.rank, [f"berth {n}" for n in range(8)]))
    ranker.rank("berth 0")
    assert {ranking[0] for ranking in rankings} == {"book"}
    assert embeddings.calls == ["documents", *["query"] * 8]


def test_words_stand_in_while_the_embeddings_fail(caplog):
    ranker = Ranker(TOOLS, Synonyms(failures=1))
    assert ranker.rank("berth") == list(TOOLS)
    assert "down" in caplog.text
    assert ranker.rank("berth")[0] == "book"
