"""Scripts that make the same calls in each of the main patterns."""

from langgraph.checkpoint.memory import InMemorySaver

from forethought import PATTERNS
from forethought.testing import ScriptedModel, tool_call
from tests.helpers import code, goal, plan, step

STYLES = ("react", "rewoo", "plan_execute", "hybrid", "code")
"""`code` is `plan_execute` with the calls in a program."""


def in_turn(style, *calls, ending="the end"):
    """The replies of a turn that makes `calls`, each a name and arguments, one after the other."""
    native = [tool_call(name, **args) for name, args in calls]
    steps = [
        step(n, name, needs=[f"E{n - 1}"] * (n > 1), **args)
        for n, (name, args) in enumerate(calls, 1)
    ]
    program = "\n".join(f"{name}(**{args!r})" for name, args in calls)
    return {
        "react": [*native, ending],
        "hybrid": [plan(goal(1, "Do it")), *native, "did it", ending],
        "code": [plan(code(1, program)), ending],
    }.get(style, [plan(*steps), ending])


def build(style, script, tools=(), *, stored=False, **options):
    model = ScriptedModel(script)
    options |= {"checkpointer": InMemorySaver()} if stored else {}
    return PATTERNS["plan_execute" if style == "code" else style](model, tools, **options), model
