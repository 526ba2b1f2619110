"""Reflexion: attempt, evaluate, write down a lesson, and try again."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Unpack

from forethought.engine.options import Options, check_count
from forethought.engine.policies import Acting
from forethought.engine.routes import unless_stopped
from forethought.engine.setup import Setup
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.direct import wire_solver
from forethought.graphs.react import wire_react
from forethought.models.catalog import ModelLike
from forethought.nodes.reasoning.checks import Check
from forethought.nodes.reasoning.lessons import check_namespace
from forethought.nodes.reasoning.reflexion import Trials, give_answer
from forethought.runtime.namespaces import Namespace
from forethought.state import State, StepAgentState
from forethought.tools.toolbox import ToolLike


def create_reflexion(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    max_trials: int = 3,
    evaluator: Callable[..., Any] | None = None,
    namespace: Namespace | None = None,
    **options: Unpack[Options],
) -> Graph:
    """Build a ReAct agent that tries again with what its failures taught (Shinn et al., 2023).

    Args:
        model: A chat model, or a name such as `"openai:gpt-6-luna"` or `"local"`.
        tools: LangChain tools, or plain functions with type hints.
        max_trials: Attempts before the run ends with the last answer, as `max_trials`.
        evaluator: A function of the answer, or of the request and the answer, that returns
            `True`, `False` or `(passed, feedback)`. If it raises, the attempt fails with that
            error. Without it, the model of the role `evaluator` judges.
        namespace: With a `store`, where lessons are kept for later runs: a name, several, or a
            function of the runtime that gives them. Without it, none is kept.
        **options: What every pattern takes, such as `limits` and `checkpointer`; see `Options`.

    Returns:
        A graph that takes `messages`, and gives `messages` and a `report`.

    Example:
        >>> graph = create_reflexion("local", [calculator], evaluator=lambda text: "238" in text)
        >>> graph.invoke({"messages": "What is 17 times 14?"})["messages"][-1].text
    """
    check_count("max_trials", max_trials)
    if not (namespace is None or callable(namespace)):
        check_namespace(namespace)
    check = None if evaluator is None else Check("evaluator", evaluator)
    roles = ["agent", "reflector", "solver", *([] if check else ["evaluator"])]
    setup = Setup.of("reflexion", model, tools, options, roles=roles).for_agent()
    agent = Blueprint(setup.for_agent(Acting(ending="attempt")), StepAgentState, nested=True)
    wire_react(agent)
    trials = Trials(agent.compile("react"), max_trials, check, namespace)

    graph = Blueprint(setup, State)
    graph.node("recall", trials.recall, entry=True)
    graph.node("actor", trials.attempt, subgraph=trials.agent)
    graph.node("evaluator", trials.evaluate)
    graph.node("reflector", trials.reflect)
    graph.edge("recall", "actor")
    graph.route("actor", unless_stopped("evaluator"), ["evaluator", "solver"])
    graph.route("evaluator", trials.after_evaluator, ["reflector", "solver"])
    graph.route("reflector", unless_stopped("actor"), ["actor", "solver"])
    wire_solver(graph, give_answer)
    return graph.compile()
