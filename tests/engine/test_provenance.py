"""The guard against made-up ids and addresses in a change."""

import pytest
from langchain_core.tools import ToolException
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from forethought import create_hybrid, create_react, create_rewoo, tool_options
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import THREAD, code, goal, plan, reason, run, step


@tool_options(read_only=True)
def find_person(name: str) -> dict:
    """A person's id and email address."""
    return {"id": 731, "email": "ada@example.org", "orders": ["K-31"], "rating": 7.5}


@tool_options(read_only=True)
def get_order(order_id: str) -> str:
    """An order."""
    if order_id == "K-98":
        raise ToolException("No order K-98.")
    return f"Nothing is known of {order_id}."


@pytest.fixture
def made():
    return []


@pytest.fixture
def tools(made):
    def act(to: str | list[str] = "", person_id: int = 0, email: str = "", text: str = "") -> str:
        """Act. The desk is help@example.org. Name an order, e.g. K-11.

        Examples:
            >>> act(to="sam@example.org")
        """
        made.append(to or person_id or email or text)
        return "Done."

    return [find_person, get_order, act]


def acts(tools, args, request="Do it for Ada Lund, and Bo@Example.org.", **options):
    looks = [tool_call("get_order", order_id=name) for name in ("K-98", "K-99")]
    script = [[tool_call("find_person", name="Ada"), *looks], tool_call("act", **args), "End."]
    model = ScriptedModel(script)
    return run(create_react(model, tools, **{"guard_values": True, **options}), request), model


@pytest.mark.parametrize(
    "args",
    [
        {"to": "ada@example.org"},
        {"to": "bo@example.org, ada@example.org"},
        {"to": "help@example.org"},
        {"to": ["K-31"]},
        {"person_id": 731},
        {"email": "Ada <ada@example.org>"},
        {"text": "Version A12 is due on 2026-01-05"},
        {"text": "2026-01-05"},
    ],
)
def test_a_value_that_was_given_passes(tools, made, args):
    assert reason(acts(tools, args)[0]) == "done" and len(made) == 1


@pytest.mark.parametrize(
    "args",
    [
        {"to": "ada.lund@example.org"},
        {"to": "da@example.org"},
        {"to": ["ada@example.org", "cy@example.org"]},
        {"to": "sam@example.org"},
        {"to": "https://example.org/hook"},
        *({"to": name} for name in ("K-3", "K-11", "K-98", "K-99")),
        {"person_id": 7},
        {"email": "Ada Lund"},
    ],
)
def test_a_made_up_value_is_refused(tools, made, args):
    assert reason(acts(tools, args)[0]) == "incomplete" and not made


def test_the_model_is_told_which_tool_gives_the_value(tools):
    _, model = acts(tools, {"to": "cy@example.org"})
    assert model.requests[-1].messages[-1].text.endswith("Get it from find_person.")


def test_it_is_off_by_default_but_for_the_small_profile(tools, made):
    acts(tools, {"to": "cy@example.org"}, guard_values=None, profile="small")
    assert not made
    acts(tools, {"to": "cy@example.org"}, guard_values=None)
    acts(tools, {"to": "cy@example.org"}, guard_values=False, profile="small")
    assert len(made) == 2


@pytest.mark.parametrize("prompt", ["Use cy@example.org.", lambda _: "Use cy@example.org."])
def test_the_system_prompt_is_a_source(tools, made, prompt):
    acts(tools, {"to": "cy@example.org"}, system_prompt=prompt)
    assert made


FIND = step(1, "find_person", name="Ada")


@pytest.mark.parametrize(
    ("steps", "passes"),
    [
        ([FIND, step(2, "act", to="#E1.email")], True),
        ([code(1, 'act(to=find_person("Ada")["email"])')], True),
        ([code(1, 'find_person("Ada")["email"]'), step(2, "act", to="#E1")], True),
        ([code(1, '"cy" + "@example.org"'), step(2, "act", to="#E1")], False),
        ([goal(1, "Guess it"), step(2, "act", to="#E1")], False),
    ],
)
def test_in_a_plan_only_tools_give_values(tools, made, steps, passes, mode):
    model = ScriptedModel([plan(*steps), "cy@example.org", "End."])
    run(create_rewoo(model, tools, guard_values=True), way=mode)
    assert bool(made) == passes


def test_an_agent_can_use_what_an_earlier_agent_found(tools, made):
    script = [plan(goal(1, "Find Ada"), goal(2, "Tell #E1")), tool_call("find_person", name="Ada")]
    script += ["ada@example.org", tool_call("act", to="ada@example.org"), "Told.", "End."]
    run(create_hybrid(ScriptedModel(script), tools, guard_values=True))
    assert made == ["ada@example.org"]


def test_a_person_can_save_or_edit_in_any_value(tools, made):
    saved = {"version": 1, "steps": [step(1, "act", to="cy@example.org")]}
    graph = create_rewoo(ScriptedModel(["End."]), tools, guard_values=True)
    run(graph, {"messages": "Go.", "saved_plan": saved})
    model = ScriptedModel([tool_call("act", text="Hi"), "End."])
    options = {"approve_tools": ["act"], "checkpointer": InMemorySaver()}
    graph = create_react(model, tools, guard_values=True, **options)
    run(graph, config=THREAD)
    edit = {"type": "edit", "edited_action": {"name": "act", "args": {"to": "di@example.org"}}}
    run(graph, Command(resume={"decisions": [edit]}), THREAD)
    assert made == ["cy@example.org", "di@example.org"]


def test_a_name_is_no_address_to_mail_to(made):
    def send(to: str) -> str:
        """Send an email."""
        return made.append(to)

    model = ScriptedModel([tool_call("send", to="Ada Lund"), "End."])
    run(create_react(model, [send], guard_values=True), "Write to Ada Lund.")
    assert not made and "not an email address" in model.requests[1].text


@pytest.mark.parametrize(("phone", "passes"), [("Ada Lund", False), ("555 0101", True)])
def test_a_name_is_no_number_to_text(made, phone, passes):
    def text(phone_number: str) -> str:
        """Send a text."""
        return made.append(phone_number)

    model = ScriptedModel([tool_call("text", phone_number=phone), "End."])
    run(create_react(model, [text], guard_values=True), "Text Ada Lund on 555 0101.")
    assert bool(made) == passes != ("not a phone number" in model.requests[1].text)
