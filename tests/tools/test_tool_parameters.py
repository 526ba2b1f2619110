"""A tool gets its arguments, whatever they are called and however the tool was made."""

import warnings
from concurrent.futures import Future
from datetime import date
from functools import partial, update_wrapper
from types import SimpleNamespace
from typing import Annotated, Literal, TypedDict, Unpack

import pytest
from langchain_core.callbacks import BaseCallbackManager, CallbackManagerForToolRun, Callbacks
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, StructuredTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import InjectedState, ToolRuntime
from langgraph.types import Command
from mcp import types
from pydantic import BaseModel, Field, create_model

from forethought import ConfigurationError, calculator, create_react, create_rewoo, tool_options
from forethought.testing import ScriptedModel, tool_call
from forethought.tools.builtin.mcp.tool import as_tool
from forethought.tools.signatures import describe_tools
from forethought.tools.toolbox import Tool, Toolbox
from tests.helpers import THREAD, plan, results, run, step

NAMES = (
    *("config", "args", "kwargs", "self", "cls", "callbacks", "run_manager", "runtime", "state"),
    *("tool_call_id", "schema", "json", "copy", "model_config", "model_dump", "v__args", "_id"),
    *("func", "type", "title", "root", "Config"),
)
# LangChain or Pydantic raises as the tool is defined.
NO_FIELD = ("model_config", "model_dump", "v__args", "_id", "Config")


def called(given, way="invoke", /, **args):
    """The result or the error of one call by an agent."""
    model = ScriptedModel([tool_call(Tool(given).spec.name, **args), "end"])
    (done,) = run(create_react(model, [given]), way=way)["report"]["steps"]
    return done["error"] or done["result"]


def signature(given):
    return describe_tools([Tool(given).spec], results=False).partition(" ")[2].rpartition(":")[0]


def define(name, *, awaits, method=False):
    space = {}
    receiver = "this, " * method
    exec(f"{'async ' * awaits}def f({receiver}{name}: str = 'production'): return {name}", space)
    return space["f"]


def subclass(name, awaits, **fields):
    methods = {"_run": define(name, awaits=False, method=True)}
    if awaits:
        methods["_arun"] = define(name, awaits=True, method=True)
    return type("Deploy", (BaseTool,), methods)(name="f", description="d", **fields)


def forms(name, awaits):
    function = define(name, awaits=awaits)
    schema = {"type": "object", "properties": {name: {"type": "string"}}}
    key = "coroutine" if awaits else "func"

    async def any_later(**given):
        return given[name]

    takes_any = any_later if awaits else lambda **given: given[name]
    yield function
    yield StructuredTool(name="f", args_schema=schema, **{key: function})
    yield StructuredTool(name="f", args_schema=schema, **{key: takes_any})
    yield subclass(name, awaits)
    yield subclass(name, awaits, args_schema=schema)
    if name not in NO_FIELD:
        model = create_model("Input", **{name: (str, "production")})
        yield tool(description="d")(function)
        yield StructuredTool(name="f", args_schema=model, **{key: function})
        yield subclass(name, awaits, args_schema=model)


@pytest.mark.parametrize("name", NAMES)
def test_an_argument_arrives_whatever_its_name(name):
    with warnings.catch_warnings(action="ignore"):  # Pydantic's, of a field named like a method
        made = [each for awaits in (False, True) for each in forms(name, awaits)]
        tools = [
            Tool(each).source.model_copy(update={"name": f"f{n}"}) for n, each in enumerate(made)
        ]
        assert all(list(spec.properties) == [name] for spec in Toolbox(tools).specs.values())
    args = {name: "staging"}
    calls = [tool_call(each.name, **args) for each in tools]
    steps = plan(*(step(n, each.name, **args) for n, each in enumerate(tools, 1)))
    for create, script, way in ((create_react, calls, "ainvoke"), (create_rewoo, steps, "invoke")):
        done = run(create(ScriptedModel([script, "end"]), tools), way=way)["report"]["steps"]
        assert [each["error"] or each["result"] for each in done] == ["staging"] * len(tools)


def test_an_mcp_tool_gets_any_name(mode):
    def call(_, arguments):
        future = Future()
        future.set_result(types.CallToolResult(content=[], structured_content=arguments))
        return future

    schema = {"type": "object", "properties": {name: {"type": "string"} for name in NAMES}}
    server = SimpleNamespace(name="s", call=call, longest_call=5)
    served = as_tool("echo", server, types.Tool(name="echo", input_schema=schema))
    args = {name: name for name in NAMES}
    assert called(served, mode, **args) == args


@pytest.mark.parametrize("make", [lambda f: f, tool], ids=["function", "tool"])
def test_every_kind_of_parameter_is_shown_and_filled(make, mode):
    def book(
        day: date,
        nights: int = 1,
        /,
        room: Annotated[str, "Its code"] = "A",
        *guests: str,
        late: bool = False,
        **extras: int,
    ):
        """Book."""
        return [day.year, nights, room, guests, late, extras]

    book = make(book)
    assert signature(book) == (
        'book(day: str(format date), nights?: int = 1, room?: str = "A" /* Its code */, '
        "guests?: list[str], late?: bool = false, ...: int)"
    )
    assert called(book, mode, day="2026-01-02") == [2026, 1, "A", [], False, {}]
    args = {"day": "2026-01-02", "guests": ["Al", "Bo"], "late": True, "cots": "2", "json": 1}
    assert called(book, mode, **args) == [2026, 1, "A", ["Al", "Bo"], True, {"cots": 2, "json": 1}]
    assert "cots" in called(book, mode, day="2026-01-02", cots="many")
    assert "day is missing" in called(book, mode)


def test_a_misread_tool_keeps_its_descriptions_and_refuses_unknown_arguments():
    @tool(parse_docstring=True, return_direct=True)
    def launch(program: str, args: list[str], wait: int = Field(5, gt=0)):
        """Launch.

        Args:
            program: Its path.
            args: Its flags.
        """
        return [program, args, wait]

    assert signature(launch).startswith("launch(program: str /* Its path */, args: list[str]")
    assert Tool(launch).source.return_direct
    assert called(launch, program="ls", args=["-l"]) == ["ls", ["-l"], 5]
    assert "no argument 'wiat'" in called(launch, program="ls", args=[], wiat=1)
    assert "greater than 0" in called(launch, program="ls", args=[], wait=0)


def test_unpacked_keywords_aliases_and_untyped_names_arrive():
    class Seat(TypedDict, total=False):
        row: int

    def fly(callbacks="none", start: str = Field("Oslo", alias="from"), **seat: Unpack[Seat]):
        return [callbacks, start, seat]

    assert signature(fly) == 'fly(callbacks?: any = "none", from?: str = "Oslo", row?: int)'
    assert called(fly, **{"callbacks": "sms", "from": "Rome", "row": 3}) == [
        "sms",
        "Rome",
        {"row": 3},
    ]


def test_an_extra_argument_can_be_named_like_a_method_of_its_model():
    class Open(BaseModel, extra="allow"):
        url: str

    post = StructuredTool(name="post", args_schema=Open, func=lambda **given: given)
    assert called(post, url="u", json="j") == {"url": "u", "json": "j"}


def test_a_schema_of_its_own_is_kept():
    class Input(BaseModel):
        args: list[str] = ["-a"]

    assert called(StructuredTool(name="f", args_schema=Input, func=lambda args: args)) == ["-a"]
    borrowed = StructuredTool(
        name="f", args_schema=calculator.args_schema, func=lambda **kwargs: kwargs
    )
    assert signature(borrowed) == "f(expression: str)"
    assert called(borrowed, expression="1") == {"expression": "1"}


@pytest.mark.parametrize("make", [lambda f: f, tool], ids=["function", "tool"])
def test_what_is_injected_arrives_beside_arguments_of_the_usual_names(make, mode):
    def peek(
        config: str,
        runtime: str,
        settings: RunnableConfig,
        own: ToolRuntime,
        state: Annotated[dict, InjectedState],
        call_id: Annotated[str, InjectedToolCallId],
        callbacks: Callbacks = None,
        **more: str,
    ):
        """Peek."""
        found = [
            "configurable" in settings,
            own.tool_call_id == call_id,
            "messages" in state,
            isinstance(callbacks, BaseCallbackManager),
        ]
        return [config, runtime, more, all(found)]

    peek = make(peek)
    assert signature(peek) == "peek(config: str, runtime: str, ...: str)"
    assert called(peek, mode, config="c", runtime="r", state="mine") == ["c", "r", {}, True]
    assert "no argument 'settings'" in called(peek, mode, config="c", runtime="r", settings="s")


@pytest.mark.parametrize("make", [lambda f: f, tool], ids=["function", "tool"])
@pytest.mark.parametrize(
    "hint", [RunnableConfig, RunnableConfig | None, Annotated[RunnableConfig, InjectedToolArg]]
)
def test_the_config_arrives_however_it_is_annotated(make, hint):
    def peek(text: str, config: hint = None):
        """Peek."""
        return "configurable" in config

    assert signature(make(peek)) == "peek(text: str)"
    assert called(make(peek), text="t") is True


def test_a_subclass_gets_its_run_manager_and_config(mode):
    class Peek(BaseTool):
        name: str = "peek"
        description: str = "d"

        def _run(self, text: str, config: RunnableConfig | None = None, run_manager=None):
            return [
                text,
                "configurable" in config,
                isinstance(run_manager, CallbackManagerForToolRun),
            ]

    assert signature(Peek()) == "peek(text: str)"
    assert called(Peek(), mode, text="t") == ["t", True, True]


@pytest.mark.parametrize("name", ["self", "config", "run_manager", "callbacks"])
def test_a_clash_that_cannot_be_avoided_is_named(name):
    class Clashing(BaseTool):
        def _run(
            self,
            config: RunnableConfig,
            run_manager: CallbackManagerForToolRun,
            callbacks: Callbacks,
            **given,
        ):
            pass

    schema = {"type": "object", "properties": {name: {"type": "string"}}}
    with pytest.raises(ConfigurationError, match=f"clashing cannot be given its argument '{name}'"):
        create_react(
            ScriptedModel([]), [Clashing(name="clashing", description="d", args_schema=schema)]
        )


@pytest.mark.filterwarnings("ignore:This API is in beta")
def test_a_runnable_as_a_tool_gets_its_arguments(mode):
    assert called(
        RunnableLambda(dict).as_tool(name="f", arg_types={"config": str}), mode, config="c"
    ) == {"config": "c"}


def pay(client: "Undefined", amount: int, account: str = "main", note: str = "") -> list[str]:  # noqa: F821
    """Pay a bill."""
    return [client, str(amount), account, note]


async def pay_later(client, amount: int, account: str = "main", note: str = ""):
    """Pay a bill."""
    return pay(client, amount, account, note)


@pytest.mark.parametrize(
    "bound",
    [
        partial(pay, "bank", account="secret"),
        partial(pay_later, "bank", account="secret"),
        update_wrapper(partial(pay, "bank", account="secret"), pay),
        partial(update_wrapper(partial(pay, account="secret"), pay), "bank"),
        partial(tool_options(timeout=3)(pay), client="bank", account="secret"),
        tool_options(timeout=3)(partial(pay, "bank", account="secret")),
    ],
)
def test_a_partial_is_a_tool_without_its_bound_arguments(bound, mode):
    assert signature(bound).endswith('(amount: int, note?: str = "")')
    assert Tool(bound).spec.description == "Pay a bill."
    assert called(bound, mode, amount="5") == ["bank", "5", "secret", ""]
    assert "no argument 'account'" in called(bound, mode, amount=5, account="other")


def test_a_bound_argument_cannot_be_set_through_other_keywords():
    def send(text: str, **headers: str):
        return headers

    bound = tool_options(timeout=3)(partial(send, token="secret"))
    assert called(bound, text="t", lang="en") == {"token": "secret", "lang": "en"}
    assert "no argument 'token'" in called(bound, text="t", token="other")


def test_a_partial_keeps_options_and_can_be_renamed():
    bound = partial(tool_options(read_only=True, timeout=3)(pay), "bank")
    bound.__name__, bound.__doc__ = "pay_bank", "Pay the bank."
    made = Tool(tool_options(timeout=4)(bound))
    assert (made.spec.name, made.spec.description) == ("pay_bank", "Pay the bank.")
    assert (made.spec.read_only, made.timeout, made.spec.returns["type"]) == (True, 4, "array")
    with pytest.raises(ConfigurationError, match="named function"):
        Tool(partial(lambda a, b: a, 1))
    with pytest.raises(ConfigurationError, match="acount"):
        Tool(partial(pay, acount="main"))


def test_a_partial_is_approved_by_object_and_an_edited_call_is_fitted():
    bound = partial(pay, "bank")
    model = ScriptedModel([tool_call("pay", amount=5), "end"])
    graph = create_react(model, [bound], approve_tools=[bound], checkpointer=InMemorySaver())
    assert "__interrupt__" in run(graph, config=THREAD)
    edit = {"type": "edit", "edited_action": {"args": {"amount": 4, "account": None}}}
    done = run(graph, Command(resume={"decisions": [edit]}), THREAD)
    assert results(done)["E1"] == ["bank", "4", "main", ""]


class Page(BaseModel):
    size: int = 20


def test_null_means_the_default_unless_the_type_allows_none():
    def find(
        text: str,
        page: Page,
        limit: int = 10,
        order: Literal["up", 1] = "up",
        tags: list[str] = Field(default_factory=list),  # noqa: B008
        since: int | None = 7,
        anything=8,
    ):
        return [page.size, limit, order, tags, since, anything]

    nulls = dict.fromkeys(("limit", "order", "tags", "since", "anything"))
    args, expected = {"text": "t", "page": {"size": None}, **nulls}, [20, 10, "up", [], None, None]
    assert called(find, **args) == expected
    planned = create_rewoo(ScriptedModel([plan(step(1, "find", **args)), "end"]), [find])
    assert results(run(planned))["E1"] == expected
    assert "Invalid arguments" in called(find, text=None, page={})
    schema = {"type": "object", "properties": {"limit": {"type": "integer", "default": 10}}}
    by_schema = StructuredTool(name="f", args_schema=schema, func=lambda **given: given)
    assert called(by_schema, limit=None) == {}


POWERS = ["@ ** 2", "1 + @^2", "(@ + 1) ** -0.5", "2 ** @"]
NO_POWERS = ["@-01", "@/2", "@/**", "**/@", "@/**/1", "**@**", "**@** (2)", "^@", "@^", "v@^2"]


@pytest.mark.parametrize("text", POWERS + NO_POWERS)
def test_a_power_is_arithmetic_for_any_tool(text):
    def echo(text: str):
        return text

    uses = [text.replace("@", reference) for reference in ("{{E1}}", "{{input.x}}")]
    steps = [step(n, "echo", text=each) for n, each in enumerate(["-3", *uses], 1)]
    saved = {"saved_plan": {"version": 1, "steps": steps}, "plan_inputs": {"x": -3}}
    done = run(create_rewoo(ScriptedModel(["end"]), [echo]), {"messages": "Go", **saved})
    expected = text.replace("@", "(-3)" if text in POWERS else "-3")
    assert results(done) == {"E1": "-3", "E2": expected, "E3": expected}


def test_arithmetic_is_a_trait_and_no_name():
    def number():
        return -3

    def namesake(expression: str):
        return expression

    namesake.__name__ = "calculator"
    tools = [number, namesake, calculator.model_copy(update={"name": "maths"})]
    tools += [tool_options(arithmetic=True)(tool("own", description="d")(namesake))]
    names, expected = ("calculator", "maths", "own"), ["2 * -3", -6, "2 * (-3)"]
    steps = [step(n, name, expression="2 * #E1") for n, name in enumerate(names, 2)]
    graph = create_rewoo(ScriptedModel([plan(step(1, "number"), *steps), "end", "end"]), tools)
    assert list(results(run(graph)).values())[1:] == expected
    steps = [step(n, name, expression="2 * {{input.x}}") for n, name in enumerate(names, 1)]
    saved = {
        "messages": "Go",
        "saved_plan": {"version": 1, "steps": steps},
        "plan_inputs": {"x": -3},
    }
    assert list(results(run(graph, saved)).values()) == expected
    with pytest.raises(ConfigurationError, match="arithmetic"):
        tool_options(arithmetic="yes")
