"""What the adapter does for any node, shown on a pattern that catches nothing itself."""

import pytest
from langchain_core.messages import AIMessage

from forethought import Limits
from forethought.engine.report import end_turn
from forethought.engine.routes import unless_stopped
from forethought.engine.setup import Setup
from forethought.graphs.blueprint import Blueprint
from forethought.graphs.direct import wire_solver
from forethought.models.call import Request
from forethought.nodes.reasoning.steps import whole_text
from forethought.state import State
from forethought.testing import ScriptedModel
from tests.helpers import answer, reason, run


async def said_by(role, node_run):
    parts = [await node_run.system(role), node_run.conversation.labelled_request()]
    return (await node_run.ask_until_usable(Request(role, parts), whole_text))[0]


async def draft(node_run):
    node_run.note(draft=await said_by("proposer", node_run))
    return {}


async def solve(node_run):
    text = await said_by("solver", node_run)
    return end_turn(node_run, AIMessage(text), node_run.state["stop_reason"] or "done")


def create_drafting(model, **limits):
    options = {"limits": Limits(max_repairs=1, **limits)}
    setup = Setup.of("drafting", model, (), options, roles=["proposer", "solver"])
    graph = Blueprint(setup.without_tools(), State)
    graph.node("draft", draft, entry=True)
    graph.route("draft", unless_stopped("solver"), ["solver"])
    wire_solver(graph, solve)
    return graph.compile()


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (["", "", "the end"], "the end"),
        (["a draft", "", ""], "I could not finish"),
        (["", "", "", ""], "I could not finish"),
    ],
)
def test_a_reply_that_stays_unusable_ends_the_turn(script, said, mode):
    model = ScriptedModel(script)
    result = run(create_drafting(model), way=mode)
    assert reason(result) == "bad_model_output" and answer(result).startswith(said)
    assert len(model.requests) == result["report"]["usage"]["model_calls"] == len(script)


def test_a_limit_that_stops_the_solver_ends_the_turn(mode):
    result = run(create_drafting(ScriptedModel(["a draft"]), max_model_calls=2), way=mode)
    assert reason(result) == "max_model_calls" and answer(result).startswith("I could not finish")
