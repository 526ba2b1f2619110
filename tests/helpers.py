import asyncio
from dataclasses import dataclass, field, replace
from pathlib import Path

from forethought.engine.prompts import BY_ROLE
from forethought.nodes.hybrid.prompts import GOALS, SENTENCES
from forethought.nodes.react.prompts import REVIEW_PROGRESS
from forethought.nodes.reasoning.prompts import SCORE_THOUGHTS
from forethought.testing import tool_call

ROOT = Path(__file__).parent.parent
WAYS = ("invoke", "ainvoke", "stream", "astream")
PLANNING = ("rewoo", "plan_execute", "hybrid")
MAIN = ("react", *PLANNING)
THREAD = {"configurable": {"thread_id": "1"}}


def question(text="What is it?"):
    return {"messages": [("user", text)]}


def run(graph, value=..., config=None, way="invoke", **options):
    """The graph's output. The streamed ways ask for messages, which makes the model stream."""
    value = question() if value is ... else question(value) if isinstance(value, str) else value
    if way == "invoke":
        return graph.invoke(value, config, **options)
    if way == "ainvoke":
        return asyncio.run(graph.ainvoke(value, config, **options))
    parts = stream(graph, value, config, way, stream_mode=["values", "messages"], **options)
    return [part for mode, part in parts if mode == "values"][-1]


def stream(graph, value, config=None, way="stream", **options):
    async def collect():
        return [part async for part in graph.astream(value, config, **options)]

    if way == "astream":
        return asyncio.run(collect())
    return list(graph.stream(value, config, **options))


def answer(result):
    return result["messages"][-1].text


def reason(result):
    return result["report"]["stop_reason"]


def statuses(result):
    return {step["id"]: step["status"] for step in result["report"]["steps"]}


def results(result):
    return {step["id"]: step["result"] for step in result["report"]["steps"]}


def step(number, tool, /, needs=None, for_each=None, **args):
    extra = {"needs": needs, "for_each": for_each}
    given = {name: value for name, value in extra.items() if value is not None}
    return {"id": f"E{number}", "tool": tool, "args": args, **given}


def goal(number, text, **extra):
    return {"id": f"E{number}", "goal": text, **extra}


def code(number, text, **extra):
    return {"id": f"E{number}", "code": text, **extra}


def plan(*steps, **extra):
    return {"steps": list(steps), **extra}


def own_step(request):
    """The goal that a step's agent, or its one small call, was given."""
    return request.text.rpartition("Your step: ")[2].partition("\n")[0]


def has_called(request):
    return request.messages[-1].type == "tool"


# In a script, these stand for a native call, a plan of that call, and the answer.
CALL, PLANNED_CALL, ENDING = object(), object(), object()


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What the tests that run on every pattern must know of one. The defaults are `direct`'s."""

    no_call: tuple = (ENDING,)
    """The script of a turn that calls no tool."""
    one_call: tuple = ()
    """The script of a turn that makes one call. Empty for a pattern that ignores tools."""
    replies: dict = field(default_factory=dict)
    """A usable reply for each role, the planner and the replanner aside, that needs a set form."""
    purposes: dict = field(default_factory=dict)
    """For each text that it gives to `run.system` as a `purpose`, the role, unless the solver."""
    calls_if_empty: int = 2
    """Its model calls when every reply is empty, and may be asked for once more."""
    ending_if_prose: str = "done"
    """Its `stop_reason` when every reply is plain prose."""
    answers_if_prose: bool = True
    """Whether that prose is then its answer."""
    has_agent: bool = False
    calls_in_messages: bool = False
    """Whether its calls and their results are added to the conversation."""
    call_id: str = "E1"
    """The id of the call in `one_call`."""
    recalled: str | None = None
    """What a later turn is shown of `one_call`, if not the tool's result."""
    steps_if_no_call: int = 0
    """The steps that `no_call` leaves in the report. Needed only where it uses tools."""


_REACT = Traits(
    one_call=(CALL, ENDING),
    purposes={REVIEW_PROGRESS: "reflector"},
    has_agent=True,
    calls_in_messages=True,
)
_REWOO = Traits(
    no_call=(plan(), ENDING),
    one_call=(PLANNED_CALL, ENDING),
    ending_if_prose="bad_model_output",
    answers_if_prose=False,
)
_HYBRID = replace(
    _REWOO,
    one_call=(plan(goal(1, "Do it")), CALL, "did it", ENDING),
    has_agent=True,
    call_id="E1/E1",
    recalled="did it",
)
TRAITS = {
    "react": _REACT,
    "plan_execute": _REWOO,
    "rewoo": _REWOO,
    "hybrid": _HYBRID,
    "direct": Traits(),
    "cot": Traits(),
    "act": _REACT,
    "plan_solve": replace(
        _HYBRID,
        one_call=(plan("Do it"), CALL, "did it", ENDING),
        purposes={SENTENCES.purpose: "planner"},
    ),
    "reflexion": Traits(
        no_call=(ENDING, "Verdict: PASS"),
        one_call=(CALL, ENDING, "Verdict: PASS"),
        replies={"evaluator": "Verdict: PASS"},
        ending_if_prose="bad_model_output",
        has_agent=True,
        call_id="E1/E1",
        recalled="",
        steps_if_no_call=1,
    ),
    "self_discover": Traits(no_call=("1", "- Adapted", {"first": ""}, ENDING), calls_if_empty=4),
    "tree_of_thoughts": Traits(
        no_call=(*["- Go on", "Score: 9"] * 3, ENDING),
        replies={"proposer": "- Go on", "evaluator": "Score: 8"},
        purposes={SCORE_THOUGHTS: "evaluator"},
        calls_if_empty=4,
        ending_if_prose="incomplete",
    ),
    "auto": Traits(
        no_call=("Pattern: direct", ENDING),
        one_call=("Pattern: rewoo", PLANNED_CALL, ENDING),
        replies={"router": "Reason: It needs a lookup.\nPattern: react"},
        calls_if_empty=3,
        has_agent=True,
    ),
}
"""A row for each pattern in the registry. The shared tests run on these rows."""

WITH_TOOLS = tuple(name for name, traits in TRAITS.items() if traits.one_call)
WITHOUT_TOOLS = tuple(name for name in TRAITS if name not in WITH_TOOLS)
_ROLE_BY_OPENING = {text: role for role, text in BY_ROLE.items()} | {
    text: role for traits in TRAITS.values() for text, role in traits.purposes.items()
}


def one_call(pattern, tool, ending="the end", **args):
    """The script of a turn that makes one call."""
    meant = {CALL: tool_call(tool, **args), PLANNED_CALL: plan(step(1, tool, **args))}
    return _filled(TRAITS[pattern].one_call, {**meant, ENDING: ending})


def up_to_the_call(pattern, tool, **args):
    """The start of `one_call`: the replies that come before the tool runs."""
    script = TRAITS[pattern].one_call
    last = script.index(CALL if CALL in script else PLANNED_CALL)
    return one_call(pattern, tool, **args)[: last + 1]


def no_call(pattern, ending="the end"):
    return _filled(TRAITS[pattern].no_call, {ENDING: ending})


def _filled(script, meant):
    return [meant[reply] if type(reply) is object else reply for reply in script]


def role_in(system):
    """The role that a system message addresses.

    A request does not name its role, so this looks for the library's own texts, however worded.
    """
    found = max((text for text in _ROLE_BY_OPENING if text in system), key=len, default=None)
    return _ROLE_BY_OPENING.get(found, "solver")


def asks_for_goals(system):
    """Whether a planner is told that agents do its steps."""
    return GOALS.rules in system or SENTENCES.rules in system


def asks_for_a_plan(request):
    return role_in(request.messages[0].text) in ("planner", "replanner")


def is_cheap(model):
    """At most four calls, and 30,000 characters in all."""
    return len(model.requests) <= 4 and sum(len(r.text) for r in model.requests) <= 30_000
