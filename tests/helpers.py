import asyncio
from pathlib import Path

from forethought.testing import tool_call

ROOT = Path(__file__).parent.parent
WAYS = ("invoke", "ainvoke", "stream", "astream")
PLANNING = ("rewoo", "plan_execute", "hybrid")
MAIN = ("react", *PLANNING)
WITHOUT_TOOLS = ("direct", "cot", "self_discover", "tree_of_thoughts")
WITH_TOOLS = (*MAIN, "act", "plan_solve", "reflexion", "auto")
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


def plan(*steps, **extra):
    return {"steps": list(steps), **extra}


def own_step(request):
    """The goal that a step's agent, or its one small call, was given."""
    return request.text.rpartition("Your step: ")[2].partition("\n")[0]


def has_called(request):
    return request.messages[-1].type == "tool"


def one_call(pattern, tool, ending="the end", **args):
    """The script of a turn that makes one call."""
    call = tool_call(tool, **args)
    return {
        "react": [call, ending],
        "act": [call, ending],
        "reflexion": [call, ending, "Verdict: PASS"],
        "auto": ["Pattern: rewoo", plan(step(1, tool, **args)), ending],
        "hybrid": [plan(goal(1, "Do it")), call, "did it", ending],
        "plan_solve": [plan("Do it"), call, "did it", ending],
    }.get(pattern, [plan(step(1, tool, **args)), ending])


def up_to_the_call(pattern, tool, **args):
    """The start of `one_call`: the replies that come before the tool runs."""
    return one_call(pattern, tool, **args)[
        : 2 if pattern in ("hybrid", "plan_solve", "auto") else 1
    ]


def no_call(pattern, ending="the end"):
    if pattern in (*PLANNING, "plan_solve"):
        return [plan(), ending]
    return {
        "reflexion": [ending, "Verdict: PASS"],
        "auto": ["Pattern: direct", ending],
        "self_discover": ["1", "- Adapted", {"first": ""}, ending],
        "tree_of_thoughts": [*["- Go on", "Score: 9"] * 3, ending],
    }.get(pattern, [ending])
