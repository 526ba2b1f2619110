"""The stored threads: the work in each, where it stopped, and stand-ins for its model and tools.

The stand-ins are told apart by role, and look only at the tool calls in a conversation, so they
serve under any wording of the prompts.
"""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command, interrupt

from forethought import PATTERNS, Limits, call_key
from forethought.testing import ScriptedModel, tool_call

QUESTION = "Work on the parcels, then send them. 谢谢"
ROLES = (
    *("agent", "planner", "replanner", "executor", "solver", "router"),
    *("reflector", "discoverer", "proposer"),
)


def label(name, inputs=()):
    """A call's result. It shows the arguments, so a result in the wrong place cannot pass."""
    return f"{name}({'+'.join(inputs)})"


def _step(number, tool, name, *inputs, **more):
    args = {"name": name, "inputs": list(inputs)}
    return {"id": f"E{number}", "tool": tool, "args": args, "needs": [], **more}


def _goal(number, text):
    return {"id": f"E{number}", "goal": text, "needs": []}


@dataclass(frozen=True)
class Job:
    calls: list = field(default_factory=list)
    """The result of every tool call that the whole job makes."""
    plan: list | str | None = None
    replan: list | None = None
    agents: dict = field(default_factory=dict)
    """By a word in its goal, an agent's rounds. A round is a list of (tool, name)."""
    held: tuple = ("c",)
    """Where the thread stops: the names given to `send`, or (role, number of its call)."""


def _loop(names, held):
    sent = [label(name, ["a()"]) for name in names]
    steps = [
        _step(1, "work", "a"),
        _step(2, "send", "#item", "#E1", for_each=names),
        _step(3, "work", "z", f"#E2[{names.index(held[0])}]", "#E2[0]"),
    ]
    last = label("z", [label(held[0], ["a()"]), sent[0]])
    return Job(["a()", *sent, last], steps, held=held)


_MANY = [f"p{number}" for number in range(310)]
_ROUNDS = [[("work", "a")], [("work", "b"), ("send", "c"), ("work", "d")], [("work", "e")]]
_TWO_AGENTS = {"left": [[("work", "x"), ("work", "y")]], "right": _ROUNDS}
_ROUND_CALLS = ["a()", "b()", "c()", "d()", "e()"]

ROUNDS = Job(_ROUND_CALLS, agents={"": _ROUNDS})
STEPS = Job(
    ["a()", "b()", "c(a())", "d(b())", "e(c(a())+d(b()))"],
    [
        *(_step(1, "work", "a"), _step(2, "work", "b"), _step(3, "send", "c", "#E1")),
        *(_step(4, "work", "d", "#E2"), _step(5, "work", "e", "#E3", "#E4")),
    ],
)
GOALS = Job(
    [*_ROUND_CALLS, "x()", "y()", "z(did x y+did a b c d e)"],
    [_goal(1, "Do the left"), _goal(2, "Do the right"), _step(3, "work", "z", "#E1", "#E2")],
    agents=_TWO_AGENTS,
)
WORDS = Job([*_ROUND_CALLS, "x()", "y()"], ["Do the left", "Do the right"], agents=_TWO_AGENTS)
ONE_GOAL = Job(_ROUND_CALLS, [_goal(1, "Do it all")], agents={"": _ROUNDS})
LOOP = _loop(["p0", "p1", "c", "p3", "p4"], ("c",))
LONG_LOOP = _loop(_MANY, ("p280", "p290"))
LONG_REPLY = Job(
    [label(name) for name in _MANY],
    agents={"": [[("send", name) for name in _MANY]]},
    held=("p40", "p300"),
)
REPLANNED = Job(
    ["a()", "b(a())", "c(b(a()))", "d(c(b(a())))"],
    [_step(1, "work", "a"), _step(2, "work", "broken", "#E1")],
    [_step(3, "work", "b", "#E1"), _step(4, "send", "c", "#E3"), _step(5, "work", "d", "#E4")],
)
OUTLINE = Job(
    ["a()", "c(read before)", "e(read after)"],
    "Route: parcel > receipt\n"
    'E1: a > which parcel? -> work {"name": "a", "inputs": []}\n'
    'E2: #E1 > which receipt? -> send {"name": "c", "inputs": ["#E1"]}\n'
    'E3: -> work {"name": "e", "inputs": ["#E2"]}',
)
NEXT_TURN = Job(["n()"], [_step(1, "work", "n")], agents={"": [[("work", "n")]]})
NEXT_TURN_IN_WORDS = Job(["n()"], ["Do it"], agents=NEXT_TURN.agents)


@dataclass(frozen=True)
class Scenario:
    pattern: str
    stop: str
    """finished, killed, or the pause: plan_approval, call_approval, interrupt or breakpoint."""
    job: Job
    variant: str = ""
    route: str = "rewoo"
    options: dict = field(default_factory=dict)

    @property
    def name(self):
        return "-".join(filter(None, (self.pattern, self.variant, self.stop)))

    @property
    def config(self):
        return {"configurable": {"thread_id": self.name}}


def _scenarios():
    jobs = {"react": ROUNDS, "act": ROUNDS, "reflexion": ROUNDS, "hybrid": GOALS}
    jobs |= {"rewoo": STEPS, "plan_execute": STEPS, "auto": STEPS, "plan_solve": WORDS}
    for pattern, job in jobs.items():
        options = {"evaluator": lambda answer: True} if pattern == "reflexion" else {}
        for stop in ("finished", "killed", "call_approval", "interrupt"):
            yield Scenario(pattern, stop, job, options=options)
    yield from (
        Scenario(name, "plan_approval", STEPS) for name in ("rewoo", "plan_execute", "auto")
    )
    yield Scenario("hybrid", "plan_approval", ONE_GOAL)
    yield Scenario("plan_solve", "plan_approval", ONE_GOAL)
    yield Scenario("react", "breakpoint", ROUNDS)
    for pattern, held, options in (
        ("direct", ("solver", 1), {}),
        ("cot", ("solver", 2), {"samples": 3}),
        ("self_discover", ("discoverer", 2), {}),
        ("tree_of_thoughts", ("proposer", 3), {"depth": 2, "scorer": lambda path: len(path[-1])}),
    ):
        for stop in ("finished", "killed"):
            yield Scenario(pattern, stop, Job(held=(held,)), options=options)
    for stop in ("killed", "call_approval", "interrupt"):
        yield Scenario("plan_execute", stop, LOOP, "for_each")
    yield Scenario("rewoo", "killed", LOOP, "for_each")
    yield Scenario("plan_execute", "killed", REPLANNED, "replanned")
    yield Scenario("plan_execute", "killed", OUTLINE, "outline")
    yield Scenario("plan_execute", "call_approval", OUTLINE, "outline")
    yield Scenario("auto", "killed", ROUNDS, "react", route="react")
    yield Scenario("auto", "killed", GOALS, "hybrid", route="hybrid")
    narrow = {"limits": Limits(max_concurrency=2, max_tool_calls=400)}
    yield Scenario("rewoo", "killed", LONG_LOOP, "long_for_each", options=narrow)
    yield Scenario("react", "killed", LONG_REPLY, "long_reply", options=narrow)


SCENARIOS = {scenario.name: scenario for scenario in _scenarios()}


class StandIns:
    """The model and the tools of one process: the one `before` the stop, or the one `after`."""

    def __init__(self, scenario, when="after"):
        self.scenario, self.when = scenario, when
        self.calls, self.keys = [], {}
        self.models = {role: ScriptedModel(partial(self.reply, role)) for role in ROLES}

    def reached(self, place):
        """Called as each tool or model call starts."""

    def finished(self, result):
        self.calls.append(result)
        return result

    def tools(self):
        def work(name: str, inputs: list[str]) -> str:
            """Work on a parcel."""
            if name == "broken":
                raise ValueError("That parcel is broken.")
            return self.finished(label(name, inputs))

        def send(name: str, inputs: list[str]) -> str:
            """Send a parcel."""
            if name in self.scenario.job.held:
                self.keys[name] = call_key()
                self.reached(name)
                if self.scenario.stop == "interrupt":
                    assert interrupt(f"Send {name}?") == f"Yes: Send {name}?"
            return self.finished(label(name, inputs))

        return [work, send]

    def reply(self, role, request):
        job, asked = self.scenario.job, self.models[role].requests
        self.reached((role, 1 + [id(each) for each in asked].index(id(request))))
        if request.tools:
            return self._move(request)
        return {
            "planner": job.plan if isinstance(job.plan, str) else {"steps": job.plan},
            "replanner": {"steps": job.replan},
            "router": f"Pattern: {self.scenario.route}",
            "executor": f"read {self.when}",
            "proposer": f"- a thought {self.when}\n- a longer thought {self.when}",
        }.get(role, f"said {self.when}")

    def _move(self, request):
        agents = self.scenario.job.agents
        calls = [call for each in request.messages for call in getattr(each, "tool_calls", ())]
        made = {call["args"]["name"] for call in calls}
        begun = [rounds for rounds in agents.values() if rounds[0][0][1] in made]
        # Where a job has several agents, all began before the stop, under the release's prompts.
        goal = request.messages[-1].text.splitlines()[-1:]
        (rounds,) = begun or [each for word, each in agents.items() if word in "".join(goal)]
        for each in rounds:
            if each[0][1] not in made:
                return [tool_call(tool, name=name, inputs=[]) for tool, name in each]
        return "did " + " ".join(name for each in rounds for _, name in each[:3])

    def model_calls(self):
        return {role: len(model.requests) for role, model in self.models.items() if model.requests}

    def graph(self, checkpointer):
        scenario = self.scenario
        options = {"models": self.models, "checkpointer": checkpointer, **scenario.options}
        if scenario.stop == "plan_approval":
            options["approve_plan"] = True
        if scenario.stop == "call_approval":
            options["approve_tools"] = ["send"]
        return PATTERNS[scenario.pattern](ScriptedModel([]), self.tools(), **options)


def go_on(stand_ins, database, mode="invoke", message=None):
    """The thread's state as it was found, and the output after a `message` or a go-ahead."""
    config = stand_ins.scenario.config

    def given(state):
        if message:
            return {"messages": [("user", message)]}
        answers = {pause.id: _go_ahead(pause.value) for pause in state.interrupts}
        return Command(resume=answers) if answers else None

    async def awaiting():
        async with AsyncSqliteSaver.from_conn_string(str(database)) as saver:
            graph = stand_ins.graph(saver)
            state = await graph.aget_state(config)
            return state, await graph.ainvoke(given(state), config)

    if mode == "ainvoke":
        return asyncio.run(awaiting())
    with SqliteSaver.from_conn_string(str(database)) as saver:
        graph = stand_ins.graph(saver)
        state = graph.get_state(config)
        return state, graph.invoke(given(state), config)


def _go_ahead(asked):
    if isinstance(asked, str):
        return f"Yes: {asked}"
    return {"decisions": [{"type": "approve"} for _ in asked["action_requests"]]}


def all_steps(steps, prefix=""):
    """By id, a report's steps with their items and their agents' calls."""
    found = {}
    for step in steps:
        name = prefix + step["id"]
        found |= {name: step} | all_steps(step.get("items", ()), prefix)
        found |= all_steps(step.get("steps", ()), f"{name}/")
    return found


def results_of(report):
    """A `for_each` is given by its items."""
    steps = all_steps(report["steps"])
    return {name: step["result"] for name, step in steps.items() if not step.get("items")}
