import asyncio

from forethought.testing import tool_call

WAYS = ("invoke", "ainvoke", "stream", "astream")
PLANNING = ("rewoo", "plan_execute", "hybrid")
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
    if pattern == "react":
        return [tool_call(tool, **args), ending]
    if pattern == "hybrid":
        return [plan(goal(1, "Do it")), tool_call(tool, **args), "did it", ending]
    return [plan(step(1, tool, **args)), ending]


def no_call(pattern, ending="the end"):
    return [ending] if pattern == "react" else [plan(), ending]
