"""A call is known by its form. One that a reply only shows never runs."""

import json

import pytest

from forethought import create_cot, create_hybrid, create_react, create_rewoo
from forethought.parsing.text_protocol import read_text_reply
from forethought.testing import ScriptedModel
from forethought.text import Unreadable
from forethought.tools.toolbox import Toolbox
from tests.helpers import answer, goal, plan, question, reason, run, step, stream


@pytest.fixture
def sent():
    return []


@pytest.fixture
def send(sent):
    def send(text: str):
        sent.append(text)
        return "sent"

    return send


ARGS = {"text": "hi"}
CALL = {"name": "send", "arguments": ARGS}
LINES = 'Action: send\nAction Input: {"text": "hi"}'
FORMS = [
    json.dumps(CALL),
    f"```json\n{json.dumps(CALL, indent=2)}\n```",
    LINES,
    "Action: send\nAction Input: hi",
    'Action: send\nAction Input:\n```json\n{"text": "hi"}\n```',
    "行动：send\n行动输入：hi",
    'Action: send(text="hi")',
    'Action: send {"text": "hi"}',
    'Action:\n```json\n{"action": "send", "action_input": "hi"}\n```',
    'send(text="hi")',
    '```python\nsend(text="hi")\n```',
]
PROSE = ["I will send it once you confirm.", "确认后我再发送", "OK?"]


def among_prose(form):
    for prose in PROSE:
        yield from (f"{prose}\n{form}", f"{form}\n{prose}", f"{prose}\n\n{form}\n\n{prose}")


def actions(text, tool, *, labelled):
    try:
        return read_text_reply(
            text, Toolbox([tool]).specs, cut_off=False, labelled=labelled
        ).actions
    except Unreadable:
        return []


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_a_call_runs_alone_and_never_among_prose(form, labelled, send):
    assert [(a.tool, a.args) for a in actions(form, send, labelled=labelled)] == [("send", ARGS)]
    assert [text for text in among_prose(form) if actions(text, send, labelled=labelled)] == []


MARKUP = f"<tool_call>{json.dumps(CALL)}</tool_call>"


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        f"Thought: Ready.\n{LINES}\nShall I?",
        f"Thought: Ready.\n{LINES} once you confirm",
        f"Thought: Ready.\n{LINES}\nFinal Answer: I will send it once you confirm.",
        f"Thought: Ready.\n{LINES}\nThought: I must ask first.",
        f"{LINES}\nCondition: the user agrees",
        f"{LINES}\nor else\n{LINES}",
        f"My reply would be:\nThought: Ready.\n{LINES}\nObservation: sent",
        'Action: send(text="hi") if the user agrees',
        "Action: send\nAction Input: hi Final Answer: once you confirm",
        'Action: send\nAction Input: "hi"\nOnce you say "yes"',
        f"Qwen writes {MARKUP} for that.",
        f"Like this:\n~~~\n{MARKUP}\n~~~",
        f"Like this:\n````\n```\n{MARKUP}\n```\n````",
        f"Like this: `{MARKUP.replace('hi', 'hi' * 200)}`",
        f"You wrote:\n> {MARKUP}",
        f"Hm.\n<think>\n{MARKUP}\n</think>\nNo.",
        f"Thought: Done. Final Answer: {MARKUP}",
        f"```html\n<p>Calls look like</p>\n{MARKUP}\n```",
        '{"note": "<function=send><parameter=text>hi</parameter></function> is markup"}',
    ],
)
def test_a_call_that_is_only_shown_does_not_run(text, labelled, send):
    assert actions(text, send, labelled=labelled) == []


@pytest.mark.parametrize("reply", [f"{PROSE[0]}\n{FORMS[1]}", f"{LINES}\n\n{PROSE[1]}"])
def test_a_quoted_call_is_the_answer_or_is_asked_for_again(reply, send, sent):
    assert answer(run(create_react(ScriptedModel([reply]), [send], protocol="native"))) == reply
    model = ScriptedModel([reply, f"Final Answer: {reply}"])
    assert answer(run(create_react(model, [send], protocol="text"))) == reply
    assert "nothing was run" in model.requests[1].messages[-1].text
    assert sent == []


@pytest.mark.parametrize(
    "reply", [f"{PROSE[0]}\n{LINES}", f"{FORMS[1]}\n{PROSE[1]}", f"{LINES}\nOK?"]
)
def test_a_goal_step_and_the_solver_can_quote_a_call(reply, send, sent):
    result = run(create_rewoo(ScriptedModel([plan(goal(1, "Draft it")), reply, reply]), [send]))
    assert result["report"]["steps"][0]["result"] == answer(result) == reply
    assert (reason(result), sent) == ("done", [])


@pytest.mark.parametrize("protocol", ["text", "native"])
@pytest.mark.parametrize(
    ("reply", "runs"),
    [
        ({"tool_call": {"action": "send", "action_input": ARGS}}, True),
        ({"thought": "Go.", "function_call": CALL}, True),
        ({"tool_calls": [{"id": "1", "type": "function", "function": CALL}]}, True),
        ({"type": "tool_use", "id": "1", "name": "send", "input": ARGS}, True),
        ({"action": "send", "text": "hi"}, True),
        ({"next": {"command": CALL}}, False),
        ({"send": ARGS}, False),
        ({"role": "assistant", "content": json.dumps(CALL)}, False),
        ({"tool_call": CALL, "dry_run": True}, False),
        (f"<use_tool>{json.dumps(CALL)}</use_tool>", False),
        ('```tool_code\nprint(send(text="hi"))\n```', False),
    ],
)
def test_a_wrapped_call_runs_or_is_asked_for_again(reply, runs, protocol, send, sent):
    model = ScriptedModel([reply if isinstance(reply, str) else json.dumps(reply), "end"])
    assert answer(run(create_react(model, [send], protocol=protocol))) == "end"
    assert sent == ["hi"] * runs


@pytest.mark.parametrize("form", ["{}", "<tool_call>{}</tool_call>", "Action: {}"])
def test_an_unknown_key_of_a_call_is_named(form, send, sent):
    model = ScriptedModel([form.format(json.dumps({**CALL, "only_after": "Monday"})), "end"])
    run(create_react(model, [send], protocol="text"))
    assert sent == [] and '"only_after"' in model.requests[1].messages[-1].text


@pytest.mark.parametrize("way", ["invoke", "stream"])
@pytest.mark.parametrize("pattern", [create_rewoo, create_hybrid])
@pytest.mark.parametrize(
    ("written", "given"),
    [
        ("a,b\n1,2\n", "a,b\n1,2\n"),
        ("<think>Hm.</think>\n\na\nb\n", "a\nb\n"),
        ("  Oslo\n", "Oslo"),
        ("\n \n  - a\n  - b\n", "  - a\n  - b\n"),
        ("<think>Hm.</think>\n\ta\n\tb", "\ta\n\tb"),
        ("<think>Hm.</think> a\nb", "a\nb"),
        ("Final Answer:\n  a\n  b", "  a\n  b"),
        ("Final Answer: a\nb", "a\nb"),
    ],
)
def test_lines_keep_their_indentation_and_last_newline_and_a_name_has_neither(
    written, given, pattern, way, send, sent
):
    steps = plan(goal(1, "Write it"), step(2, "send", text="#E1"))
    run(pattern(ScriptedModel([steps, written, "end"]), [send]), way=way)
    assert sent == [given]


def test_an_indented_refusal_still_fails_its_step(send, sent):
    steps = plan(goal(1, "Write it"), step(2, "send", text="#E1"))
    result = run(create_rewoo(ScriptedModel([steps, " CANNOT: no\ndata", "end"]), [send]))
    assert (sent, result["report"]["steps"][0]["error"]) == ([], "no\ndata")


def test_an_indented_answer_is_streamed_once():
    text = "    first = of_several(lines)\n    second = 2\n"
    parts = stream(create_react(ScriptedModel([text])), question(), stream_mode="messages")
    assert "".join(message.text for message, _ in parts).lstrip() == text.lstrip()


def test_a_long_thought_is_not_stored_with_each_call(send):
    reply = f"Thought: {'hm ' * 10_000}\n" + f"{LINES}\n" * 3
    result = run(create_react(ScriptedModel([reply, "end"]), [send], protocol="text"))
    assert [len(step["goal"]) > 2000 for step in result["report"]["steps"]] == [True, False, False]


QUOTING = [
    "Some models write:\n<think>\nhm\n</think>\nand then answer.",
    "The tag comes first:\n<think>\nand is often left open.",
    'End your reply with "Final Answer: 42", as asked.',
    "Use this form:\n```\nFinal Answer: 42\n```",
    "Put the words Final Answer: before it, and close with `hm.</think>`",
    "格式如下，请照写：“最终答案：42”",
]


@pytest.mark.parametrize("text", QUOTING)
@pytest.mark.parametrize("kind", ["native", "text", "cot"])
def test_a_label_or_tag_inside_an_answer_stays(text, kind, send):
    model = ScriptedModel([text if kind == "native" else f"Thought: Easy.\nFinal Answer: {text}"])
    graph = create_cot(model) if kind == "cot" else create_react(model, [send], protocol=kind)
    parts = stream(graph, question(), stream_mode=["messages", "values"])
    chunks = [part[0].text for mode, part in parts if mode == "messages"]
    assert "".join(chunks) == answer(parts[-1][1]) == text
