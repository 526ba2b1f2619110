"""What a graph's nodes share: its options, checked once, and how its pattern has them behave."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.tools import BaseTool, StructuredTool

from forethought.errors import ConfigurationError
from forethought.limits import Limits
from forethought.models.answer_format import AnswerFormat
from forethought.models.catalog import ModelLike, ModelSource
from forethought.models.prices import check_prices
from forethought.nodes.options import (
    Fallback,
    Options,
    ReplanMode,
    by_role,
    check_choice,
    check_count,
    check_names,
    typed,
)
from forethought.prompts import formats
from forethought.state import STRUCTURED, AnyState
from forethought.tools.functions import name_of
from forethought.tools.ranking import Ranker
from forethought.tools.toolbox import Toolbox, ToolLike

_NAMED_MODELS_KEPT = 32
_TAKES_THE_PLANNERS_MODEL = ("replanner", "discoverer")


class Setup:
    """`planning`, `acting` and `without_tools` give the copy that one pattern's nodes work with."""

    plans = False
    replan: ReplanMode | None = None
    """Patterns that replan also keep the plan's order."""
    delegates = False
    """Goal steps go to agents."""
    in_words = False
    """The plan is a list of sentences, done in turn, each with all the results before it."""
    workers: Mapping[str, str] = {}
    """The description of each worker that a step can name."""
    fallback: Fallback = None
    agent_role = "agent"
    thinks = True
    reflect_every: int | None = None
    nested = False
    """This is an agent inside a node, which writes the turn's answer and report itself."""
    fail_tool: str | None = None
    """Set for the agent of a step."""

    def __init__(
        self,
        pattern: str,
        model: ModelLike,
        tools: Iterable[ToolLike] | None,
        options: Options,
        *,
        roles: Sequence[str],
    ) -> None:
        check_names("option", options, Options.__annotations__)
        self.pattern, self.options = pattern, options
        self.toolbox = Toolbox(() if tools is None else tools)
        self.limits = typed(options, "limits", Limits) or Limits()
        self.max_tools = options.get("max_tools")
        self.ranker = Ranker(self.toolbox.specs, typed(options, "embeddings", Embeddings))
        self.early_start = typed(options, "early_start", bool) is not False
        self.report_key: str = options.get("report_key", "report")
        self.protocol = options.get("protocol")
        self.approve_plan = bool(typed(options, "approve_plan", bool))
        self.approve_tools = self._tools_to_approve(options.get("approve_tools") or ())
        self.prompts = by_role(options, "prompts", str)
        examples = options.get("examples")
        examples = {roles[0]: examples} if isinstance(examples, list | tuple) else examples
        self.examples = by_role({"examples": examples}, "examples", list | tuple)
        given_format = options.get("response_format")
        self.answer_format = None if given_format is None else AnswerFormat(given_format)
        self.prices = typed(options, "prices", Mapping) or {}
        self._default = ModelSource(model, self.prices)
        given = by_role(options, "models", object)
        self._by_role = {role: ModelSource(each, self.prices) for role, each in given.items()}
        self._named: dict[str | int, ModelSource] = {}
        self._check()
        self._require_prices(*roles, *["summarizer"] * self.summarizes)
        self._require_prices(*["formatter"] * bool(self.answer_format))

    def but(self, **changes: Any) -> Setup:
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    def planning(self, *, fallback: Fallback = None) -> Setup:
        check_choice("fallback", fallback, (None, "react"))
        self._require_prices(*["agent"] * bool(fallback))
        return self.but(plans=True, fallback=fallback)

    def replanning(self, replan: ReplanMode, *, fallback: Fallback = None) -> Setup:
        check_choice("replan", replan, ("on_failure", "each_step"))
        return self.planning(fallback=fallback).but(replan=replan)

    def acting(self, *, reflect_every: int | None = None) -> Setup:
        """For an agent that follows no plan. That must be no way around `approve_plan`."""
        if reflect_every is not None:
            check_count("reflect_every", reflect_every)
            self._require_prices("reflector")
        changing = self.toolbox.specs.keys() - self.toolbox.read_only if self.approve_plan else ()
        gated = self.approve_tools.union(changing)
        return self._unplanned().but(approve_tools=gated, reflect_every=reflect_every)

    def without_tools(self) -> Setup:
        return self._unplanned().but(toolbox=Toolbox(()), approve_tools=frozenset())

    def for_step_agent(self) -> Setup:
        """For the agent of one step, which can also give up."""
        name = "fail_step"
        while name in self.toolbox.by_name:
            name += "_now"
        toolbox = Toolbox([*self.toolbox.sources, _fail_tool(name)])
        return self._unplanned().but(
            nested=True, agent_role="executor", fail_tool=name, toolbox=toolbox
        )

    @property
    def needs_approval(self) -> bool:
        return self.approve_plan or bool(self.approve_tools)

    @property
    def summarizes(self) -> bool:
        return "summarizer" in self._by_role

    def source(self, role: str, instead: ModelLike | None = None) -> ModelSource:
        """The model for `role`. `instead` is a run's replacement for the default model."""
        planners = role in _TAKES_THE_PLANNERS_MODEL and self._by_role.get("planner")
        own = self._by_role.get(role) or planners
        if own or not instead:
            return own or self._default
        if len(self._named) > _NAMED_MODELS_KEPT:
            self._named.clear()
        key = instead if isinstance(instead, str) else id(instead)
        return self._named.setdefault(key, ModelSource(instead, self.prices))

    def _unplanned(self) -> Setup:
        return self.but(
            plans=False, approve_plan=False, replan=None, delegates=False, fallback=None
        )

    def _tools_to_approve(self, given: Collection[str | ToolLike]) -> frozenset[str]:
        if isinstance(given, str | Mapping) or not isinstance(given, Collection):
            raise ConfigurationError('approve_tools must be a list, such as ["send_mail"].')
        names = list(map(name_of, given))
        check_names("tool in approve_tools", names, self.toolbox.by_name)
        return frozenset(map(str, names))

    def _check(self) -> None:
        check_choice("protocol", self.protocol, (None, "native", "text"))
        if self.max_tools is not None:
            check_count("max_tools", self.max_tools)
        elif self.options.get("embeddings"):
            raise ConfigurationError(
                "embeddings rank the tools for a shortlist: set max_tools too."
            )
        taken = (*AnyState.__annotations__, STRUCTURED)
        if not isinstance(self.report_key, str) or not self.report_key or self.report_key in taken:
            raise ConfigurationError(
                f"report_key cannot be {self.report_key!r}. Choose another name."
            )
        prompt = self.options.get("system_prompt")
        if not (prompt is None or isinstance(prompt, str) or callable(prompt)):
            raise ConfigurationError("system_prompt must be text, or a function of the runtime.")
        for role, examples in self.examples.items():
            if not all(isinstance(e, Mapping) and {"input", "output"} <= set(e) for e in examples):
                raise ConfigurationError(
                    f'Each example for {role} needs an "input" and an "output".'
                )
        check_prices(self.prices)

    def _require_prices(self, *roles: str) -> None:
        for source in map(self.source, roles if self.limits.max_cost_usd is not None else ()):
            if source.pricing() is None:
                raise unknown_price(source.name)


def unknown_price(name: str) -> ConfigurationError:
    return ConfigurationError(
        f"max_cost_usd is set, but the price of {name} is unknown. Pass "
        f"prices={{{name!r}: Price(input=..., output=...)}}, in US dollars for a million tokens."
    )


def _fail_tool(name: str) -> BaseTool:
    def give_up(reason: str) -> str:
        return reason

    return StructuredTool.from_function(give_up, name=name, description=formats.FAIL_TOOL)
