"""What a graph's nodes share: its options, checked once, and how its pattern has them behave."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from langchain_core.embeddings import Embeddings
from langchain_core.messages import SystemMessage
from langchain_core.tools import BaseTool, StructuredTool

from forethought.engine.app import App
from forethought.engine.clock import check_now
from forethought.engine.options import (
    Examples,
    Fallback,
    Options,
    ReplanMode,
    by_role,
    check_choice,
    check_count,
    check_names,
    typed,
)
from forethought.engine.policies import Acting, Planning
from forethought.engine.prompts import FAIL_TOOL
from forethought.engine.roles import Roles
from forethought.errors import ConfigurationError
from forethought.library.plan_library import PlanLibrary
from forethought.limits import Limits
from forethought.models.answer_format import AnswerFormat
from forethought.models.catalog import ModelLike
from forethought.models.strategies import Strategy, type_in
from forethought.settings import Settings
from forethought.state import STRUCTURED, AnyState, Approval, TurnMark
from forethought.tools.functions import name_of
from forethought.tools.ranking import Ranker
from forethought.tools.reader import reader_tool
from forethought.tools.toolbox import Toolbox, ToolLike


@dataclass(frozen=True, kw_only=True)
class Setup:
    """A graph's options, and its pattern's policies. The methods give copies for other nodes."""

    pattern: str
    options: Options
    roles: Roles
    toolbox: Toolbox
    ranker: Ranker
    limits: Limits
    report_key: str
    approve_plan: bool
    approve_tools: frozenset[str]
    prompts: Mapping[str, str]
    examples: Mapping[str, Examples]
    answer_format: AnswerFormat | None
    strategy: Strategy | None
    app: App
    planning: Planning | None = None
    acting: Acting = field(default_factory=Acting)

    @classmethod
    def of(
        cls,
        pattern: str,
        model: ModelLike,
        tools: Iterable[ToolLike] | None,
        options: Options,
        *,
        roles: Sequence[str],
    ) -> Setup:
        """Check a factory's arguments, and read them. A wrong one raises `ConfigurationError`.

        Narrow the result with `for_plan`, `for_agent` or `without_tools`, for a `Blueprint`.

        Args:
            pattern: The name that the report gives.
            model: The model of each role that `models` does not name.
            tools: The tools, as the user gave them.
            options: The factory's `**options`.
            roles: The keys of `BY_ROLE` that the pattern calls, whose prices a cost limit needs.
                A bare list of `examples` is for the first.
        """
        _check(options)
        app = App.of(options.get("state_schema"), options.get("middleware"))
        toolbox = Toolbox(() if tools is None else tools)
        if app.tools:
            toolbox = Toolbox([*app.tools, *toolbox.by_name.values(), *toolbox.providers_own])
        given, form = options.get("examples"), options.get("response_format")
        strategy = Strategy.of(form)
        form = type_in(form)
        setup = cls(
            strategy=strategy,
            app=app,
            pattern=pattern,
            options=options,
            roles=Roles(model, options),
            toolbox=toolbox,
            ranker=Ranker(toolbox.specs, typed(options, "embeddings", Embeddings)),
            limits=typed(options, "limits", Limits) or Limits(),
            report_key=options.get("report_key", "report"),
            approve_plan=bool(typed(options, "approve_plan", bool)),
            approve_tools=_tools_to_approve(options.get("approve_tools") or (), toolbox),
            prompts=by_role(options, "prompts", str),
            examples=_examples({roles[0]: given} if isinstance(given, list | tuple) else given),
            answer_format=None if form is None else AnswerFormat(form),
        )
        setup._require_prices(*roles, *["summarizer"] * setup.summarizes)
        setup._require_prices(*["formatter"] * (form is not None))
        return setup

    def for_plan(self, planning: Planning) -> Setup:
        """For the nodes that make a plan and run it."""
        self._require_prices(*["agent"] * bool(planning.fallback))
        self._require_prices(*["matcher"] * bool(self.plan_library))
        return replace(self, planning=planning)

    def for_agent(self, acting: Acting | None = None) -> Setup:
        """For an agent that follows no plan. Under `approve_plan`, its changes need approval."""
        acting = acting or Acting()
        self._require_prices(*["reflector"] * bool(acting.reflect_every))
        changing = self.toolbox.specs.keys() - self.toolbox.read_only if self.approve_plan else ()
        gated = self.approve_tools.union(changing)
        return replace(self._unplanned(), approve_tools=gated, acting=acting)

    def for_step_agent(self) -> Setup:
        """For the agent of one step, which can also give up."""
        name = _free_name("fail_step", self.toolbox)
        toolbox = self.toolbox.with_tools(_fail_tool(name))
        acting = Acting(role="executor", ending="step", fail_tool=name)
        return replace(self._unplanned(), toolbox=toolbox, acting=acting)

    def without_tools(self) -> Setup:
        """For nodes that answer from the model alone."""
        return replace(self._unplanned(), toolbox=Toolbox(()), approve_tools=frozenset())

    def with_approval(self, added: Approval | None) -> Setup:
        """For one run, whose settings ask for more approval. They can take none away."""
        if not added:
            return self
        tools = self.toolbox.specs.keys()
        gated = self.approve_tools | (tools & set(added["tools"]))
        if self.planning:
            return replace(
                self, approve_tools=gated, approve_plan=self.approve_plan or added["plan"]
            )
        if added["plan"] and self.acting.ending != "step":
            gated |= tools - self.toolbox.read_only
        return replace(self, approve_tools=gated)

    @property
    def takes_settings(self) -> bool:
        """Whether the context is `Settings`. The graph then has the nodes for any approval."""
        schema = self.options.get("context_schema")
        return isinstance(schema, type) and issubclass(schema, Settings)

    @property
    def replan(self) -> ReplanMode | None:
        return self.planning.replan if self.planning else None

    @property
    def fallback(self) -> Fallback:
        return self.planning.fallback if self.planning else None

    @property
    def plan_library(self) -> PlanLibrary | None:
        return self.options.get("plan_library")

    @property
    def needs_approval(self) -> bool:
        return self.approve_plan or bool(self.approve_tools)

    @property
    def reviews_calls(self) -> bool:
        """Whether a plan's calls wait for the `after_model` hooks, as an agent's do."""
        return bool(self.planning and self.app.hooks["after_model"])

    def is_builtin(self, tool: str | None) -> bool:
        """Whether the library has added this tool. No middleware sees those."""
        return tool is not None and tool in (self.acting.fail_tool, self.reader)

    @property
    def summarizes(self) -> bool:
        return "summarizer" in self.roles.own_models

    @cached_property
    def reader(self) -> str:
        """The name of `read_result`, which gives way to a user's tool."""
        return _free_name("read_result", self.toolbox)

    @cached_property
    def toolbox_with_reader(self) -> Toolbox:
        return self.toolbox.with_tools(reader_tool(self.reader))

    def _unplanned(self) -> Setup:
        return replace(self, planning=None, approve_plan=False)

    def _require_prices(self, *roles: str) -> None:
        for source in map(self.roles.source, roles if self.limits.max_cost_usd is not None else ()):
            if source.pricing() is None:
                raise unknown_price(source.name)


def approval_for(setup: Setup, settings: Settings, turn: TurnMark) -> Approval | None:
    """The approval that this run's settings, and those of the turn's earlier runs, ask for."""
    earlier = turn.get("approval")
    if not (earlier or settings.approve_plan or settings.approve_tools):
        return None
    if not setup.takes_settings:
        raise ConfigurationError(
            "A run's settings switch approval on only in a graph that is built with "
            "context_schema=Settings. Build it so, or with approve_plan or approve_tools."
        )
    earlier, tools = earlier or Approval(plan=False, tools=[]), settings.approve_tools or ()
    if setup.toolbox.specs:
        check_names("tool in approve_tools", tools, setup.toolbox.by_name)
    plan = earlier["plan"] or bool(settings.approve_plan)
    return Approval(plan=plan, tools=sorted({*earlier["tools"], *tools}))


def _check(options: Options) -> None:
    check_names("option", options, Options.__annotations__)
    check_choice("protocol", options.get("protocol"), (None, "native", "text"))
    typed(options, "early_start", bool)
    typed(options, "plan_library", PlanLibrary)
    typed(options, "guard_values", bool)
    check_now(options.get("now"))
    if options.get("max_tools") is not None:
        check_count("max_tools", options["max_tools"])
    elif typed(options, "embeddings", Embeddings):
        raise ConfigurationError("embeddings rank the tools for a shortlist: set max_tools too.")
    key = options.get("report_key", "report")
    if not isinstance(key, str) or not key or key in (*AnyState.__annotations__, STRUCTURED):
        raise ConfigurationError(f"report_key cannot be {key!r}. Choose another name.")
    prompt = options.get("system_prompt")
    if not (prompt is None or isinstance(prompt, str | SystemMessage) or callable(prompt)):
        raise ConfigurationError(
            "system_prompt must be text, a SystemMessage, or a function of the runtime."
        )


def _tools_to_approve(given: Collection[str | ToolLike], toolbox: Toolbox) -> frozenset[str]:
    if isinstance(given, str | Mapping) or not isinstance(given, Collection):
        raise ConfigurationError('approve_tools must be a list, such as ["send_mail"].')
    names = list(map(name_of, given))
    check_names("tool in approve_tools", names, toolbox.by_name)
    return frozenset(map(str, names))


def _examples(given: object) -> dict[str, Examples]:
    found = by_role({"examples": given}, "examples", list | tuple)
    for role, examples in found.items():
        if not all(isinstance(e, Mapping) and {"input", "output"} <= set(e) for e in examples):
            raise ConfigurationError(f'Each example for {role} needs an "input" and an "output".')
    return found


def unknown_price(name: str) -> ConfigurationError:
    return ConfigurationError(
        f"max_cost_usd is set, but the price of {name} is unknown. Pass "
        f"prices={{{name!r}: Price(input=..., output=...)}}, in US dollars for a million tokens."
    )


def _free_name(name: str, toolbox: Toolbox) -> str:
    return _free_name(f"{name}_now", toolbox) if name in toolbox.by_name else name


def _fail_tool(name: str) -> BaseTool:
    def give_up(reason: str) -> str:
        return reason

    return StructuredTool.from_function(give_up, name=name, description=FAIL_TOOL)
