"""Citations, reasoning, pictures and artifacts, on their way to models and to the caller."""

import json

import pytest
from langchain.agents.middleware import PIIMiddleware
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool

from forethought import PATTERNS, as_tool, create_react, create_rewoo
from forethought.models.content import content_with
from forethought.testing import ScriptedModel
from tests.endpoint import Fail
from tests.engine.middleware.scripts import STYLES, build, in_turn
from tests.helpers import (
    MAIN,
    TRAITS,
    answer,
    code,
    goal,
    no_call,
    one_call,
    plan,
    reason,
    run,
    step,
)

PICTURE = {"type": "image", "base64": "QUJD" * 3000, "mime_type": "image/png"}
CITED = {"type": "text", "text": "It is so.", "annotations": [{"type": "citation", "url": "u"}]}
THOUGHT = {"type": "reasoning", "reasoning": "Hm."}
styles = pytest.mark.parametrize("style", STYLES)


def photo() -> list:
    """Take a photo."""
    return [{"type": "text", "text": "The door."}, PICTURE]


@tool(response_format="content_and_artifact")
def retrieve():
    """Find notes."""
    return "Ask ada@example.org.", [Document("Ask ada@example.org.", metadata={"page": 3})]


def blocks(message):
    return [{k: v for k, v in block.items() if k != "index"} for block in message.content]


def pictures_in(request):
    lists = (m.content for m in request.messages if isinstance(m.content, list))
    return [block for content in lists for block in content if block["type"] == "image"]


@pytest.mark.parametrize("pattern", TRAITS)
@pytest.mark.parametrize("content", [[THOUGHT, CITED, PICTURE], [PICTURE]], ids=["all", "picture"])
@pytest.mark.parametrize("way", ["invoke", "astream"])
def test_an_answer_keeps_what_the_model_wrote(pattern, content, way):
    written = AIMessage(content, id="own", name="ann", additional_kwargs={"extra": 1})
    result = run(PATTERNS[pattern](ScriptedModel(no_call(pattern, written))), way=way)
    last = result["messages"][-1]
    assert (blocks(last), last.id, reason(result)) == (content, "own", "done")
    assert last.name == "ann" or way == "astream"  # LangChain joins chunks without their name
    assert last.additional_kwargs == {"extra": 1}


def test_a_label_is_cut_from_the_blocks_and_bare_text_stays_a_string():
    first = {"type": "text", "text": "Thought: Enough.\nFinal Answer: Yes. "}
    kept = content_with(AIMessage([THOUGHT, first, CITED]), "Yes. It is so.")
    assert kept == [THOUGHT, {"type": "text", "text": "Yes. "}, CITED]
    assert content_with(AIMessage([{**CITED, "annotations": []}]), "It is so.") == "It is so."


@styles
def test_a_tools_picture_reaches_the_last_model_as_a_picture(style, mode):
    graph, model = build(style, in_turn(style, ("photo", {})), [photo])
    result = run(graph, way=mode)
    assert pictures_in(model.requests[-1]) == [PICTURE]
    assert not any("QUJD" in request.text for request in model.requests)
    assert "QUJD" not in str(result["messages"][-1])


@pytest.mark.parametrize("pattern", ["rewoo", "hybrid"])
def test_a_step_sees_the_picture_that_it_refers_to(pattern):
    model = ScriptedModel([plan(step(1, "photo"), goal(2, "Describe #E1")), "A door.", "end"])
    run(PATTERNS[pattern](model, [photo]))
    assert pictures_in(model.requests[1]) == [PICTURE] and "The door." in model.requests[1].text


def test_a_program_asks_about_a_picture():
    program = code(1, "result = ask('What is it?', photo())")
    model = ScriptedModel([plan(program), "A door.", "end"])
    run(create_rewoo(model, [photo]))
    assert pictures_in(model.requests[1]) == [PICTURE] and "QUJD" not in model.requests[1].text


def test_the_text_protocol_shows_a_picture():
    model = ScriptedModel(["Action: photo\nAction Input: {}", "Final Answer: A door."])
    run(create_react(model, [photo], protocol="text"))
    assert pictures_in(model.requests[1]) == [PICTURE]


def test_a_model_without_vision_answers_without_the_picture(endpoint):
    def reply(body):
        if "image_url" in json.dumps(body):
            return Fail(500, "image input is not supported")
        return "end" if len(endpoint.requests) > 1 else plan(step(1, "photo"))

    endpoint.script = reply
    assert answer(run(create_rewoo(endpoint.model(), [photo]))) == "end"
    sent = [request["messages"][-1]["content"] for request in endpoint.requests]
    assert "forethought" not in str(sent[1]) and "cannot be shown" in sent[2]


@pytest.mark.parametrize("pattern", TRAITS)
def test_an_earlier_turns_picture_is_still_seen(pattern):
    model = ScriptedModel(no_call(pattern))
    history = [HumanMessage(photo()), AIMessage("Nice."), HumanMessage("What colour is it?")]
    run(PATTERNS[pattern](model), {"messages": history})
    assert all(pictures_in(request) == [PICTURE] for request in model.requests)


@pytest.mark.parametrize("style", STYLES[1:])
@pytest.mark.parametrize("redacted", [False, True])
def test_a_plans_artifact_is_in_the_report_unless_its_result_was_redacted(style, redacted):
    middleware = [PIIMiddleware("email", apply_to_tool_results=True)] * redacted
    graph, _ = build(style, in_turn(style, ("retrieve", {})), [retrieve], middleware=middleware)
    report = json.loads(json.dumps(run(graph)["report"]))
    (first,) = report["steps"]
    call = (first["steps"] or [first])[0]
    assert [note["metadata"] for note in call.get("artifact", ())] == [{"page": 3}] * (not redacted)
    assert ("example.org" in str(report)) != redacted


@pytest.mark.parametrize("pattern", MAIN)
def test_a_direct_result_is_the_answer_with_its_picture(pattern, mode):
    model = ScriptedModel(one_call(pattern, "photo")[: 2 if pattern == "hybrid" else 1])
    result = run(PATTERNS[pattern](model, [tool(photo, return_direct=True)]), way=mode)
    assert (result["messages"][-1].content, reason(result)) == (photo(), "done")


@pytest.mark.parametrize("by", ["worker", "tool", "goal"])
def test_a_picture_alone_is_a_steps_result(by):
    painted = AIMessage([PICTURE])
    painter = create_react(ScriptedModel([painted]))
    script = {
        "worker": [plan(goal(1, "Paint", worker="painter"))],
        "tool": [plan(step(1, "painter", request="Paint"))],
        "goal": [plan(goal(1, "Paint")), painted],
    }[by]
    model = ScriptedModel([*script, "end"])
    if by == "worker":
        graph = PATTERNS["hybrid"](model, workers={"painter": painter})
    else:
        graph = create_rewoo(model, [as_tool(painter, name="painter", description="Paints.")])
    assert reason(run(graph)) == "done" and pictures_in(model.requests[-1]) == [PICTURE]
