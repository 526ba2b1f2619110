"""Everyday mishaps, around a scripted model that is otherwise competent in every role.

The task is always the same: look up the kiwi's price with a tool, and say it. Where a pattern
has no tools, the model knows the price.
"""

import json
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from langchain_core.messages import AIMessage

from forethought import PATTERNS, tool_options
from tests.endpoint import DROP, SILENCE, Endpoint, Fail, Raw, Say, text_of
from tests.helpers import TRAITS, WITHOUT_TOOLS, asks_for_goals, role_in, run

PRICE = "4217"
ARGS = {"item": "kiwi"}
SORRY = "I could not find the price."
CALLS_ALLOWED = 25


def system_of(body):
    return str(body["messages"][0]["content"])


def role_of(body):
    """The call's role. Any call with tools is an "agent"'s, and an agent's without a "solver"'s."""
    if body.get("tools"):
        return "agent"
    role = role_in(system_of(body))
    return "solver" if role in ("agent", "executor") else role


def wants_goals(body):
    return role_of(body) == "planner" and asks_for_goals(system_of(body))


def wants_call(body):
    """Whether a competent model would now write the call: in a plan, or as an agent."""
    if role_of(body) == "planner":
        return not wants_goals(body)
    tried = [str(m["content"]) for m in body["messages"] if m["role"] == "tool"]
    return role_of(body) == "agent" and not any(
        PRICE in t or "broken" in t or "timed out" in t for t in tried
    )


def asking(body, name="price", args=ARGS):
    if role_of(body) == "agent":
        return Say("I need the price.", [(name, args)])
    return Say(json.dumps({"steps": [{"id": "E1", "tool": name, "args": args}]}))


def competent(body, pattern="react"):
    """The right reply. `pattern` matters only if it has `replies` of its own, or no tools."""
    if wants_call(body):
        return asking(body)
    if role_of(body) == "planner":
        return Say(json.dumps({"steps": [{"id": "E1", "goal": "Find the kiwi's price"}]}))
    if role_of(body) == "replanner":
        return Say('{"steps": []}')
    if own := TRAITS[pattern].replies.get(role_of(body)):
        return Say(own if isinstance(own, str) else json.dumps(own))
    if PRICE in text_of(body) or pattern in WITHOUT_TOOLS:
        return Say(f"It costs {PRICE}.")
    if "fail_step" in json.dumps(body.get("tools")):
        return Say(calls=[("fail_step", {"reason": "the tool is broken"})])
    return Say(SORRY)


@dataclass(frozen=True)
class Mishap:
    name: str
    reply: Callable | None = None
    """Replaces the competent reply `times` times, wherever `when` holds."""
    when: Callable = lambda body: True
    times: int = 1
    alter: Callable = lambda body, reply: reply
    """Changes each competent reply."""
    tool: Callable = lambda attempt: PRICE
    ends: tuple = ("done",)
    history: tuple = ()
    client: dict = field(default_factory=dict)


@dataclass
class Trial:
    mishap: Mishap
    output: dict | None = None
    error: BaseException | None = None
    calls: list = field(default_factory=list)
    model_calls: int = 0
    arose: bool = True
    """False for a fault of calls or tools in a pattern that makes no such call."""

    @property
    def came_through(self):
        """The right answer where one can be had, else some answer; no wrong call; no runaway."""
        if self.output is None or self.model_calls > CALLS_ALLOWED or set(self.calls) - {"kiwi"}:
            return False
        said = self.output["messages"][-1].text
        return said == f"It costs {PRICE}." if self.mishap.ends == ("done",) else bool(said)


def try_mishap(mishap, pattern, way="invoke", patience=30, build=None):
    """`build(model, tools)` makes another library's graph, which is answered as `pattern` is."""
    build = build or PATTERNS[pattern]
    trial, left, over = Trial(mishap), [mishap.times], threading.Event()

    def script(body):
        if len(endpoint.requests) > CALLS_ALLOWED:
            return Fail(400, "runaway")
        if mishap.reply and left[0] and mishap.when(body):
            left[0] -= 1
            return mishap.reply(body)
        return mishap.alter(body, competent(body, pattern))

    @tool_options(read_only=True, timeout=0.2 if mishap.tool is _hang else None)
    def price(item: str):
        """Look up an item's price."""
        trial.calls.append(item)
        return over.wait(60) if mishap.tool is _hang else mishap.tool(len(trial.calls))

    def attempt():
        try:
            graph = build(endpoint.model(**mishap.client), [price])
            messages = [*mishap.history, ("user", "What does a kiwi cost?")]
            trial.output = run(graph, {"messages": messages}, way=way)
        except BaseException as error:
            trial.error = error

    with Endpoint(script) as endpoint:
        worker = threading.Thread(target=attempt, daemon=True)
        worker.start()
        worker.join(patience)
        finished = Trial(
            mishap, trial.output, trial.error, list(trial.calls), len(endpoint.requests)
        )
        about_calls = mishap.when in (_is_agent, wants_call)
        finished.arose = not about_calls or left[0] != mishap.times
        finished.arose &= mishap.tool is Mishap.tool or bool(trial.calls) or not trial.output
        if worker.is_alive():
            finished.error = TimeoutError(f"still running after {patience} s")
        over.set()
    return finished


def _hang(attempt):
    raise AssertionError("stands for a tool that never returns")


def _raise(error):
    raise error


def _in_text(body):
    if role_of(body) == "agent":
        return Say(f"<tool_call>\n{json.dumps({'name': 'price', 'arguments': ARGS})}\n</tool_call>")
    return Say("Here it is:\n```json\n{'plan': [{tool_name: 'price', input: 'kiwi',},]}\n```")


def _cut_off(body, **how):
    if role_of(body) == "agent":
        return Say(calls=[("price", '{"item": "ki')], **how)
    return Say('{"steps": [{"id": "E1", "tool": "price", "args": {"item": "ki', **how)


def _thinking(body, reply):
    reply.text = f"<think>\nAction: price\nAction Input: plum\n</think>\n{reply.text or ''}"
    return reply


def _with_ids(*ids):
    return lambda body: Say(calls=[("price", ARGS, call_id) for call_id in ids])


def _reasoning(body, reply):
    if any(m.get("tool_calls") and not m.get("reasoning_content") for m in body["messages"]):
        return Fail(400, "The reasoning_content in thinking mode must be passed back to the API.")
    reply.reasoning = "Let me see."
    return reply


def _always(reply):
    return {"reply": lambda body: reply, "times": -1}


def _is_agent(body):
    return role_of(body) == "agent"


_OVERFLOW = Fail(400, "Range of input length should be [1, 30720]", "invalid_parameter_error")
_CHATTER = tuple((role, "Small talk. " * 300) for role in ("user", "assistant") * 5)
_UNANSWERED = (
    ("user", "And a plum?"),
    AIMessage("", tool_calls=[{"name": "price", "args": {"item": "plum"}, "id": "old"}]),
)
_FAILS = ("incomplete",)

MISHAPS = [
    Mishap("an empty reply", lambda body: Say("")),
    Mishap("only empty replies", **_always(Say("")), ends=("bad_model_output",)),
    Mishap("thinking in the text", alter=_thinking),
    Mishap("a call left in the text", _in_text, wants_call),
    Mishap("arguments that are no object", lambda b: asking(b, args="[1, 2]"), _is_agent),
    Mishap("a call cut off by length", lambda b: _cut_off(b, finish="length"), wants_call),
    Mishap(
        "a stream that ends in a call", lambda b: _cut_off(b, unfinished_stream=True), wants_call
    ),
    Mishap("an unknown tool", lambda body: asking(body, name="cost"), wants_call),
    Mishap("a wrong argument", lambda body: asking(body, args={"fruit": "kiwi"}), wants_call),
    Mishap("a call with no id", _with_ids(None), _is_agent),
    Mishap("two calls with one id", _with_ids("a", "a"), _is_agent),
    Mishap("the same call for ever", asking, _is_agent, -1, ends=("loop", "incomplete", "done")),
    Mishap("a rate limit", lambda body: Fail(429, "slow down", headers={"Retry-After": "0.05"})),
    Mishap("three server errors", lambda body: Fail(503), times=3),
    Mishap("a dropped connection", lambda body: DROP),
    Mishap("a silent endpoint", lambda body: SILENCE, client={"timeout": 1}),
    Mishap("a gateway's HTML page", lambda body: Raw("<html>Please wait</html>")),
    Mishap("a reply that the provider broke off", lambda body: Say("", finish="network_error")),
    Mishap("a content filter", **_always(Say("", finish="content_filter")), ends=("refused",)),
    Mishap(
        "moderation as an error", **_always(Fail(400, "Content Exists Risk")), ends=("refused",)
    ),
    Mishap(
        "context overflow",
        lambda body: _OVERFLOW,
        lambda body: len(text_of(body)) > 12_000,
        times=-1,
        history=_CHATTER,
    ),
    Mishap(
        "a rejected temperature",
        lambda body: Fail(400, "invalid temperature: only 1 is allowed for this model"),
        lambda body: "temperature" in body,
        times=-1,
        client={"temperature": 0},
    ),
    Mishap("reasoning that must be sent back", alter=_reasoning),
    Mishap("an unanswered call in the history", history=_UNANSWERED),
    Mishap("a tool that raises", tool=lambda n: _raise(ValueError("broken")), ends=_FAILS),
    Mishap("a tool that exits", tool=lambda n: sys.exit("broken"), ends=_FAILS),
    Mishap("a tool's passing fault", tool=lambda n: PRICE if n > 1 else _raise(ConnectionError())),
    Mishap("a tool that hangs", tool=_hang, ends=_FAILS),
    Mishap(
        "a huge result",
        lambda body: _OVERFLOW,
        lambda body: len(text_of(body)) > 100_000,
        times=-1,
        tool=lambda n: {"price": PRICE, "reviews": ["Tasty."] * 100_000},
    ),
    Mishap("a result that is no JSON", tool=lambda n: (Decimal(PRICE), date.today(), b"\xff")),
]
