"""Replies as models write them. The rows in replies/ are model-written and model-labelled."""

import json
from pathlib import Path

import pytest

from forethought import create_react, create_rewoo
from forethought.testing import ScriptedModel
from tests.helpers import answer, plan, reason, run, step


def rows(name):
    lines = (Path(__file__).parent / "replies" / name).read_text(encoding="utf-8").splitlines()
    return [
        pytest.param(row["reply"], row["expect"], id=row["id"]) for row in map(json.loads, lines)
    ]


def calls(*pairs):
    return {"calls": [{"tool": tool, "args": args} for tool, args in pairs]}


def searches(*queries):
    return calls(*(("search", {"query": query}) for query in queries))


OSLO = calls(("weather", {"city": "Oslo"}))
RETRY = {"retry": True}


def two_searches(second):
    return json.dumps(plan(step(1, "search", query="a"), step(2, "search", query=second)))


@pytest.fixture
def tools():
    made = []

    def note(tool, **args):
        made.append({"tool": tool, "args": args})
        return 700 + len(made)

    def search(query: str):
        return note("search", query=query)

    def calculator(expression: str):
        return note("calculator", expression=expression)

    def weather(city: str, days: int = 1):
        return note("weather", city=city, days=days)

    return [search, calculator, weather], made


def check_calls(result, made, expected):
    """`<<N>>` is the Nth call's result."""
    steps = result["report"]["steps"]
    text = json.dumps(expected)
    for number, done in enumerate(steps, 1):
        text = text.replace(f'"days": "<<{number}>>"', f'"days": {done["result"]}')
        text = text.replace(f"<<{number}>>", str(done["result"]))
    assert [{"tool": s["tool"], "args": s["args"]} for s in steps] == json.loads(text)
    assert len(made) == len(expected)
    assert reason(result) == "done"


AGENT_NEIGHBOURS = [
    ("### Thought\nLook.\n### Action\nweather\n### Action Input\nOslo", OSLO),
    ("- **Action**: `weather`\n- **Action Input**: `Oslo`", OSLO),
    ("```\nThought: look\nAction: weather\nAction Input: Oslo\n```", OSLO),
    ("Thought: look.\r\nAction: weather\r\nAction Input: \"Oslo\"\r\n", OSLO),
    ('Thought: look. Action: weather Action Input: {"city": "Oslo"}', OSLO),
    ('Action: weather {"city": "Oslo"}', OSLO),
    ("Action: weather('Oslo')", OSLO),
    ("Action: functions.weather\nAction Input: city='Oslo'", OSLO),
    ("【思考】查天气\n【行动】weather\n【行动输入】{“city”：“Oslo”}", OSLO),
    ("Action: search\nAction Input: rain\n</think>\nAction: weather\nAction Input: Oslo", OSLO),
    ('{"thought": "look", "action": "weather", "action_input": "Oslo"}', OSLO),
    ("<function=weather>\n<parameter=city>\nOslo\n</parameter>\n</function>", OSLO),
    ("<tool_call>weather\n<arg_key>city</arg_key><arg_value>Oslo</arg_value></tool_call>", OSLO),
    ('[TOOL_CALLS][{"name": "weather", "arguments": {"city": "Oslo"}}]', OSLO),
    ("Action: weather\nAction Input: Oslo\n\nI will wait for the result.", RETRY),
    ("Action: weather\nAction Input: Oslo\n观察：晴\nAction: search\nAction Input: x", OSLO),
    ("Action: search\nAction Input: a\nAction: search\nAction Input: b", searches("a", "b")),
    ("Action: Search[list[int] in Python]", searches("list[int] in Python")),
    ('Action: search\nAction Input: "a b" OR "c"', searches('"a b" OR "c"')),
    ('Action: search\nAction Input: {"query": "Final Answer: <think>"}', searches("Final Answer: <think>")),
    ('Action: search\nAction Input: {"query": "C:\\new\\data"}', searches("C:\\new\\data")),
    ("Action: search\nAction Input: Observatory hours", searches("Observatory hours")),
    ("Action: calculator\nAction Input: {expression: 2*3}", calls(("calculator", {"expression": "2*3"}))),
    ("Action: calculator((1+2)*3)", calls(("calculator", {"expression": "(1+2)*3"}))),
    ('Action: weather\nAction Input: {"city": "Oslo"}\nResult: 5\nAction: search\nAction Input: 5', OSLO),
    ("Action: weather Action Input: Oslo Observation: 5 Final Answer: 5", OSLO),
    ("Action: weather\nAction Input: Oslo\nI will wait for the result.", RETRY),
    ("Action: weather(Oslo, days=3)", calls(("weather", {"city": "Oslo", "days": 3}))),
    ("Action: weather\nAction Input: city: Oslo\ndays: 3", calls(("weather", {"city": "Oslo", "days": 3}))),
    ('Action: weather\nAction Input: ["Oslo", 3]', calls(("weather", {"city": "Oslo", "days": 3}))),
    ('{"action": "Final Answer", "action_input": "5"}', {"answer": "5"}),
    ("Hello! How can I help?", {"answer": "Hello! How can I help?"}),
    ("Thought: Done. Final Answer: 5", {"answer": "5"}),
    ("**最终答案：** **5** 个", {"answer": "**5** 个"}),
    ("Final Answer: Use <think> and </think> tags.", {"answer": "Use <think> and </think> tags."}),
    ("Final Answer: Notes\nObservation: a\nAction: b", {"answer": "Notes\nObservation: a\nAction: b"}),
    ('Action: {"action": "Final Answer", "action_input": "5"}', {"answer": "5"}),
    ("<think>\nAction: search\nAction Input: never closed", RETRY),
    ("Thought: easy\nObservation: 19 degrees\nFinal Answer: 19", RETRY),
    ('<tool_call>{"name": "weather", "arguments": {"city": "Os', RETRY),
    ("Action: Search[opening hours of the nat", RETRY),
    ('Action: search\nAction Input: "opening hours of the nat', RETRY),
    ('Action: search\nAction Input: {"query": "a", "query": "b"}', RETRY),
    ("Final Answer:", RETRY),
]  # fmt: skip


@pytest.mark.parametrize(("reply", "expect"), [*rows("react.jsonl"), *AGENT_NEIGHBOURS])
def test_text_protocol(reply, expect, tools):
    model = ScriptedModel([reply, "Final Answer: end"])
    result = run(create_react(model, tools[0], protocol="text"))
    assert answer(result) == expect.get("answer", "end")
    if "calls" in expect:
        check_calls(result, tools[1], expect["calls"])
    else:
        assert tools[1] == []
    if "retry" in expect:
        told = model.requests[1].messages[-1].text
        assert "cannot be used" in told or told.startswith("Observation: Error")


@pytest.mark.parametrize(
    "reply",
    [
        "Minutes\nAction: search the archive\nOwner: Ada",
        "Answer: yes",
        "Steps:\nAction: search (the web)\nOwner: Bob",
        'A call looks like this:\n```json\n{"name": "search", "arguments": {"query": "a"}}\n```',
        '{"name": "weather", "rain": true}',
        '{"name": "Ada", "arguments": {"for": 2}}',
        'Send this:\n```\n<tool_call>{"name": "weather", "arguments": {"city": "X"}}</tool_call>\n```',
        "Qwen wraps calls in `<tool_call>` tags, as in <tool_call> and so on.",
        "```python\nprint(1)\n```",
    ],
)
def test_a_native_answer_that_resembles_a_call_stays_an_answer(reply, tools):
    assert answer(run(create_react(ScriptedModel([reply]), tools[0]))) == reply


@pytest.mark.parametrize(
    "reply",
    [
        'Let me look.\n<tool_call>{"name": "weather", "arguments": "{\\"city\\": \\"Oslo\\"}"}',
        '```json\n{"name": "weather", "parameters": {"city": "Oslo"}}\n```',
        "Thought: look\nAction: weather\nAction Input: Oslo",
        '[weather(city="Oslo")]',
        '<|channel|>commentary to=functions.weather <|constrain|>json<|message|>{"city": "Oslo"}',
        '<｜tool▁call▁begin｜>function<｜tool▁sep｜>weather\n```json\n{"city": "Oslo"}\n```',
        '<|tool_call_begin|>functions.weather:0<|tool_call_argument_begin|>{"city": "Oslo"}',
    ],
)
def test_a_native_call_left_in_the_text_is_run(reply, tools):
    check_calls(run(create_react(ScriptedModel([reply, "end"]), tools[0])), tools[1], OSLO["calls"])


PLAN_NEIGHBOURS = [
    *((two_searches(f"of {s} now"), searches("a", "of <<1>> now"))
      for s in ("#1E#", "{{ E1 }}", "{{#E1}}")),
    (two_searches("#E1的人口"), searches("a", "<<1>>的人口")),
    (two_searches("{{E1}}.csv"), searches("a", "<<1>>.csv")),
    (two_searches("C:\\out\\#E1"), searches("a", "C:\\out\\<<1>>")),
    (two_searches("about #E1."), searches("a", "about <<1>>.")),
    (two_searches("{{'#'}}E1 {{'{{'}}E1}}"), searches("a", "#E1 {{E1}}")),
    *((two_searches(text), searches("a", text)) for text in (
        "colours #E1E1E1 #E10600 #E00", "issue #1", "vitamin [E7]", "cells[E1]", "${HOME} ${9}",
        "{{name}} {{1}}", "https://example.org/page#E1", "#item and #items", "E1", "[E1](link)",
    )),
    ('{"steps": [{"id": "find", "tool": "search", "args": "a"}, {"tool": "search", "args": "#find"}]}',
     searches("a", "<<1>>")),
    ('{"steps": [{"step": 1, "action": "Weather", "city": "Oslo"}]}', OSLO),
    ('{"steps": [{"function": {"name": "weather", "arguments": "{\\"city\\": \\"Oslo\\"}"}}]}', OSLO),
    ('{"steps": [ // one\n{"tool": "weather", "args": {"city": "Oslo"}}]}', OSLO),
    ('{"plan": {"E1": {"tool": "weather", "args": {"city": "Oslo"}}}}', OSLO),
    ('{"tool": "search", "args": "a"}\n{"tool": "search", "args": "b"}', searches("a", "b")),
    ("**Plan:** look. #E1 = search[a]\n**Plan:** more. #E2 = search[#E1 b]", searches("a", "<<1>> b")),
    ('{"steps": [{"tool": "calculator", "args": {"expression": 10 // 3\n}}]}',
     calls(("calculator", {"expression": "10 // 3"}))),
    ('{"steps": [{"id": "E1", "tool": "search", "args": {"query": "a"}}', RETRY),
    ('{"steps": [{"id": "E1", "tool": "search", "args": {"query": "a"}}, ...]}', RETRY),
    ('{"steps": [{"tool": "search", "args": {"query": "say "hi""}}, {"tool": "search", "args": "b"}]}', RETRY),
    ('{"steps": [{"tool": "search", "args": "a", "if": "it rains"}]}', RETRY),
    ('{"steps": [{"tool": "weather", "args": {"city": "Oslo", "days": "many"}}]}', RETRY),
    ('{"steps": [{"tool": "weather", "args": {"city": "Oslo", "dais": 2}}]}', RETRY),
    (two_searches("b") + " or " + two_searches("c"), RETRY),
    ('{"steps": [{"goal": "look", "tool_call": {"name": "weather", "arguments": "Oslo"}}]}', OSLO),
    ('[{"id": "E01", "tool": "search", "args": "a"}, {"id": "E02", "tool": "search", "args": "#E01"}]',
     searches("a", "<<1>>")),
    (two_searches("#S1 season, cell $E1"), searches("a", "#S1 season, cell $E1")),
    ("#E1 := search[a]\nStep 2: E2 = search[b]", searches("a", "b")),
    ("#E1 = calculator[2+3] * 4", RETRY),
    (two_searches("b") + '\n{"id": "E3", "tool": "search", "args": "c"}', RETRY),
    (two_searches("#item"), RETRY),
    (two_searches("#E2"), RETRY),
    ("#E1 = search[a]\n#E2 = search[b", RETRY),
    ("#E1 = search[a]\n#E1 = Lima", RETRY),
    ('{"steps": ' + "[" * 10_000, RETRY),
]  # fmt: skip


@pytest.mark.parametrize(
    ("reply", "expect"), [*rows("plans.jsonl"), *PLAN_NEIGHBOURS], ids=lambda v: str(v)[:60]
)
def test_plans(reply, expect, tools):
    planner = ScriptedModel([reply, plan()])
    result = run(create_rewoo(ScriptedModel(["end"]), tools[0], models={"planner": planner}))
    check_calls(result, tools[1], expect.get("calls", []))
    assert len(planner.requests) == (2 if "retry" in expect else 1)
