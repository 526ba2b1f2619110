"""What a plan says is what runs and what a person is shown. All else goes back to the planner."""

import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from forethought import ConfigurationError, create_plan_execute, create_react, create_rewoo
from forethought.parsing.unfinished import UnfinishedPlan
from forethought.plan.records import title
from forethought.testing import ScriptedModel, tool_call
from forethought.tools.toolbox import Toolbox
from tests.helpers import THREAD, goal, plan, question, run, step


@pytest.fixture
def sent():
    return []


@pytest.fixture
def tools(sent):
    def find():
        return {"rows": [1, 2, 3], "name": "Ada", "a|b (c)": 7}

    def send(text: str, where: str = ""):
        if text == "fail":
            raise ValueError("no")
        sent.append(text)

    return [find, send]


FIND, SEND = step(1, "find"), step(2, "send", text="hi")


def sending(text):
    return plan(FIND, step(2, "send", text=text))


def sent_back(reply, tools):
    """What the planner is told."""
    model = ScriptedModel([reply, plan(), "end"])
    assert run(create_rewoo(model, tools))["report"]["steps"] == []
    return model.requests[1].messages[-1].text


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (plan(FIND, {**SEND, "run_if": "#E1.eligible"}), "run_if"),
        (plan(FIND, {**SEND, "if": False}), "if"),
        (plan(FIND, {**step(2, "send", for_each="#E1.rows", text="#item"), "where": "x"}), "where"),
        (plan(FIND, {**SEND, "text": "other"}), "text"),
        (plan(FIND, {**SEND, "params": {"text": "other"}}), "params"),
        (plan(FIND, {**SEND, "needs": [], "after": ["E1"]}), "after"),
        (plan(FIND, {**SEND, "type": "conditional"}), "type"),
        (plan(FIND, {**SEND, "again": "twice"}), "again"),
        (plan(goal(1, "Write it", retries=2)), "retries"),
        (plan({"tool_call": {"name": "send", "arguments": {"text": "hi"}, "when": 1}}), "when"),
        (plan({"tool": "send", "text": "hi", "unless": "late"}), "unless"),
        (plan(SEND, dry_run=True), "dry_run"),
        (plan(SEND, tasks=[FIND]), "tasks"),
        ({"plan": plan(SEND), "confirm": True}, "confirm"),
        ({"keep": True, "skip": ["E2"]}, "skip"),
    ],
)
def test_an_unknown_key_goes_back_by_name(reply, named, tools):
    assert f'cannot have "{named}"' in sent_back(json.dumps(reply), tools)


@pytest.mark.parametrize(
    "reply",
    [
        "#E1 = find[]\n#E2 = send[hi] if #E1.eligible",
        "#E1 = find[]\n#E2 = send[hi]\n（仅当符合条件时）",
        "#E1 = find[]\nIf it is eligible: #E2 = send[hi]",
        "Once you confirm, I will run:\n#E1 = send[hi]",
        f"Once you confirm, I will run:\n```json\n{json.dumps(SEND)}\n```",
        f"The plan: {json.dumps(plan(FIND))}\nAnd then: {json.dumps(SEND)}",
        json.dumps(plan({"tool": "send(text='hi') if it is late"})),
        json.dumps(plan(FIND, goal(2, "Take the name from [E1]"))),
    ],
)
def test_a_plan_with_words_that_would_be_dropped_goes_back(reply, tools):
    assert "cannot be used" in sent_back(reply, tools)


@pytest.mark.parametrize(
    ("reply", "started"),
    [
        (json.dumps(plan(FIND)), 1),
        (json.dumps(plan({**FIND, "run_if": "late"})), 0),
        (json.dumps({"dry_run": True, **plan(FIND)}), 0),
        (f"I could run {json.dumps(plan(FIND))}", 0),
    ],
)
def test_only_what_is_understood_starts_early(reply, started, tools):
    reader = UnfinishedPlan(Toolbox(tools).specs, thinking=False)
    assert len([each for letter in reply for each in reader.feed(letter)]) == started


UNFOLLOWABLE = [
    *("#E1.rows[0:2]", "#E1.rows[?(@.age>50)]", "#E1.rows.length()", "#E1..name", "#E1.rows.*"),
    *("the first of #E1.rows[0, 1] only", "#E1.rows[#E1.n]", "#E1?.name", "#E1.rows | first"),
    *("{{E1.rows | first}}", "{{E1 | upper}}", "{{E1.rows[:2]}}", "{{E1 + 1}}", "{{E1"),
]


@pytest.mark.parametrize(
    "text",
    [*UNFOLLOWABLE, "{{E1.rows}}[0:2]", "{{E1.rows.length()}}", "{{E1.n * 2}}", "{{len(E1.rows)}}"],
)
def test_a_reference_that_cannot_be_followed_goes_back(text, tools):
    assert "cannot be followed" in sent_back(sending(text), tools)


@pytest.mark.parametrize("source", ["#E1.rows[1:]", "E1.rows[1:]"])
def test_nor_can_a_for_each_or_an_answer_have_one(source, tools):
    each = step(2, "send", for_each=source, text="#item")
    assert "cannot be followed" in sent_back(plan(FIND, each), tools)
    assert "cannot be followed" in sent_back(plan(FIND, answer=source), tools)


def run_saved(text, tools):
    given = {**question(), "saved_plan": {"version": 1, **sending(text)}}
    run(create_rewoo(ScriptedModel(["end"]), tools), given)


@pytest.mark.parametrize("text", UNFOLLOWABLE)
def test_a_saved_plan_with_one_is_refused(text, tools):
    with pytest.raises(ConfigurationError, match="cannot be followed"):
        run_saved(text, tools)


def test_a_stored_plan_can_have_any_key_and_any_text_after_a_reference(tools, sent):
    run_saved("print({{E1.rows}}[0:2], {{E1.a|b (c)}}) $E1 {E1} {{ len(E1) }}", tools)
    assert sent == ["print([1, 2, 3][0:2], 7) $E1 {E1} {{ len(E1) }}"]


@pytest.mark.parametrize(
    "text",
    [
        "$E1",
        "${1}",
        "[E1]",
        "{e1}",
        "<E1>",
        "Hi ${E1}",
        "Hi $E1.name",
        "Hi {E1}",
        "of [E1]",
        "#step1 x",
    ],
)
def test_an_ambiguous_spelling_goes_back_with_both_ways_to_write_it(text, tools):
    told = sent_back(sending(text), tools)
    assert "Write #E1 for the result" in told and "'}}" in told


TEXTS = [
    *('echo "${1}"', "=SUM($E1:$E9)", "SUM($E1:$E9)", "awk '{print $1}'", "$1"),
    *("print(f'{e1}')", "<E1>x</E1>", "Dear {{name}}", "{{item}}", "{{ item | upper }}", "$E7"),
]
SPLICED = {
    "#E1.name (the first), #E1.name... **#E1.name.**": "Ada (the first), Ada... **Ada.**",
    "#E1.name | #E1.rows[0] [sic]": "Ada | 1 [sic]",
    "#E1.rows [0:2]": "[1, 2, 3] [0:2]",
    "#E1/rows/0": '{"rows": [1, 2, 3], "name": "Ada", "a|b (c)": 7}/rows/0',
    "len(#E1.rows)": "len([1, 2, 3])",
    "echo #E1.name | wc -c": "echo Ada | wc -c",
    "{{E1.name}}(1).txt {{E1.name}}{{'['}}0]": "Ada(1).txt Ada[0]",
    "{{E1['a|b (c)']}}!": "7!",
    "{{'$'}}E1": "$E1",
    "{{'{'}}E1} {{'#'}}step1 {{'#'}}E1[0:2]": "{E1} #step1 #E1[0:2]",
}


@pytest.mark.parametrize(("text", "given"), [*zip(TEXTS, TEXTS, strict=True), *SPLICED.items()])
def test_text_stays_text(text, given, tools, sent):
    run(create_rewoo(ScriptedModel([sending(text), "end"]), tools))
    assert sent == [given]


def request_of(paused):
    return paused["__interrupt__"][0].value["action_requests"][0]


def edit(name, args):
    decision = {"type": "edit", "edited_action": {"name": name, "args": args}}
    return Command(resume={"decisions": [decision]})


TRICKY = "{{item}} {{E1.name}} {{'#'}}E1 #E1 {{input.a}}"


def test_a_call_is_shown_exactly_as_it_will_run(tools, sent):
    model = ScriptedModel([tool_call("send", text=TRICKY), "end"])
    graph = create_react(model, tools, approve_tools=["send"], checkpointer=InMemorySaver())
    request = request_of(run(graph, config=THREAD))
    assert request["description"].endswith(f'send {{"text": "{TRICKY}"}}')
    given = edit("send", request["args"])
    (started,) = [
        event
        for event in graph.stream(given, THREAD, stream_mode="custom")
        if event["type"] == "step_started"
    ]
    assert sent == [TRICKY] and TRICKY in title(started)


def test_a_plan_shows_which_text_is_a_reference_and_runs_the_same_when_sent_back(tools, sent):
    text = "#E1.name {{'#'}}E1 {{item}} {{E1.name}}.csv {{E1.a|b (c)}} {{'$'}}E1"
    given = {
        **question(),
        "saved_plan": {"version": 1, **sending(text.replace("{{i", "{{'{{'}}i"))},
    }
    graph = create_rewoo(
        ScriptedModel(["end"]), tools, approve_plan=True, checkpointer=InMemorySaver()
    )
    request = request_of(run(graph, given, THREAD))
    shown = "#E1.name {{'#'}}E1 {{item}} #E1.name{{'.'}}csv #E1['a|b (c)'] $E1"
    assert shown in request["description"] and "is plain text" in request["description"]
    steps = request["args"]["steps"]
    refused = run(graph, edit("plan", plan(steps[0], {**steps[1], "run_if": "x"})), THREAD)
    assert '"run_if"' in request_of(refused)["description"]
    run(graph, edit("plan", request["args"]), THREAD)
    assert sent == ["Ada #E1 {{item}} Ada.csv 7 $E1"]


def test_a_repeated_step_is_not_lost_when_its_plan_is_sent_back(tools, sent):
    first = plan(step(1, "send", text="hi"), step(2, "send", text="fail"))
    model = ScriptedModel([first, plan({**step(3, "send", text="hi"), "again": True}), "end"])
    graph = create_plan_execute(model, tools, approve_plan=True, checkpointer=InMemorySaver())
    result = run(graph, config=THREAD)
    for _ in range(2):
        result = run(graph, edit("plan", request_of(result)["args"]), THREAD)
    assert sent == ["hi", "hi"]
