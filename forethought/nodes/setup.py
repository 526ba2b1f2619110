"""A graph's options, checked once when it is built."""

from __future__ import annotations

import copy
import difflib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal

from langchain_core.embeddings import Embeddings
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer
from typing_extensions import TypedDict

from forethought.errors import ConfigurationError
from forethought.limits import Limits, Price
from forethought.models.catalog import ModelLike, ModelSource
from forethought.prompts import formats, instructions
from forethought.state import PlanState, blank_turn
from forethought.tools.ranking import Ranker
from forethought.tools.toolbox import Toolbox, ToolLike

ROLES = tuple(instructions.BY_ROLE)
ReplanMode = Literal["on_failure", "each_step"]

_NAMED_MODELS_KEPT = 32


class Options(TypedDict, total=False):
    """The keyword arguments that every `create_<pattern>` takes."""

    models: Mapping[str, ModelLike] | None
    """A model by role: agent, planner, replanner, executor, solver or summarizer."""
    system_prompt: str | Callable[[Runtime[Any]], Any] | None
    """Instructions for all roles: text, or a function of the runtime."""
    prompts: Mapping[str, str] | None
    """By role, its instructions replaced. Format rules, tools and evidence are still added."""
    examples: Mapping[str, Sequence[Mapping[str, Any]]] | None
    """By role, `[{"input": ..., "output": ...}]` in place of the built-in example."""
    protocol: Literal["native", "text"] | None
    """How an agent asks for tools. By default native, and text for a model known to lack it."""
    max_tools: int | None
    """Show the model only this many tools that best fit the request, and the names of the rest."""
    embeddings: Embeddings | None
    """Ranks the tools for `max_tools` by meaning. Without it they are ranked by their words."""
    early_start: bool
    """Whether `read_only` steps start while the planner still writes. They do by default."""
    limits: Limits | None
    prices: Mapping[str, Price] | None
    """By model name, for models whose price is unknown or is not yours."""
    approve_plan: bool
    """Pause for a person before any step of a plan or replan runs."""
    approve_tools: Collection[str | ToolLike] | None
    """Pause for a person before each call of these tools."""
    report_key: str
    """The report's key in the output."""
    checkpointer: Checkpointer
    store: BaseStore | None
    context_schema: type[Any] | None
    name: str | None


class Setup:
    def __init__(
        self,
        pattern: str,
        model: ModelLike,
        tools: Iterable[ToolLike] | None,
        options: Options,
        *,
        roles: Sequence[str],
        replan: ReplanMode | None = None,
        delegates: bool = False,
    ) -> None:
        _check_names("option", options, Options.__annotations__)
        self.pattern, self.options, self.roles = pattern, options, roles
        self.replan = replan
        """Patterns that replan also keep the plan's order."""
        self.delegates = delegates
        """Goal steps go to agents."""
        self.fail_tool: str | None = None
        """Set for the agent of a step."""
        self.toolbox = Toolbox(() if tools is None else tools)
        self.limits = _typed(options, "limits", Limits) or Limits()
        self.max_tools = options.get("max_tools")
        self.ranker = Ranker(self.toolbox.specs, _typed(options, "embeddings", Embeddings))
        self.early_start = _typed(options, "early_start", bool) is not False
        self.report_key: str = options.get("report_key", "report")
        self.protocol = options.get("protocol")
        self.approve_plan = bool(_typed(options, "approve_plan", bool))
        self.approve_tools = self._tools_to_approve(options.get("approve_tools") or ())
        self.prompts = _by_role(options, "prompts", str)
        self.examples = _by_role(options, "examples", list | tuple)
        self._prices = _typed(options, "prices", Mapping) or {}
        self._default = ModelSource(model, self._prices)
        given = _by_role(options, "models", object)
        self._by_role = {role: ModelSource(each, self._prices) for role, each in given.items()}
        self._named: dict[str, ModelSource] = {}
        self._check()

    @property
    def needs_approval(self) -> bool:
        return self.approve_plan or bool(self.approve_tools)

    @property
    def summarizes(self) -> bool:
        return "summarizer" in self._by_role

    def source(self, role: str, instead: ModelLike | None = None) -> ModelSource:
        """The model for `role`. `instead` is a run's replacement for the default model."""
        own = self._by_role.get(role) or (role == "replanner" and self._by_role.get("planner"))
        if own or not instead:
            return own or self._default
        if not isinstance(instead, str):
            return ModelSource(instead, self._prices)
        if len(self._named) > _NAMED_MODELS_KEPT:
            self._named.clear()
        return self._named.setdefault(instead, ModelSource(instead, self._prices))

    def for_step_agent(self) -> Setup:
        """This setup for the agent of one step, which can also give up."""
        nested = copy.copy(self)
        nested.fail_tool = "fail_step"
        while nested.fail_tool in self.toolbox.by_name:
            nested.fail_tool += "_now"
        nested.toolbox = Toolbox([*self.toolbox.sources, _fail_tool(nested.fail_tool)])
        return nested

    def _tools_to_approve(self, given: Collection[str | ToolLike]) -> frozenset[str]:
        if isinstance(given, str | Mapping) or not isinstance(given, Collection):
            raise ConfigurationError('approve_tools must be a list, such as ["send_mail"].')
        names = [getattr(tool, "name", None) or getattr(tool, "__name__", tool) for tool in given]
        _check_names("tool in approve_tools", names, self.toolbox.by_name)
        return frozenset(map(str, names))

    def _check(self) -> None:
        if self.protocol not in (None, "native", "text"):
            raise ConfigurationError(f"protocol must be 'native' or 'text', not {self.protocol!r}.")
        if "replanner" in self.roles and self.replan not in ("on_failure", "each_step"):
            raise ConfigurationError(
                f"replan must be 'on_failure' or 'each_step', not {self.replan!r}."
            )
        if self.approve_plan and "planner" not in self.roles:
            raise ConfigurationError(f"{self.pattern} makes no plan to approve. Use approve_tools.")
        if self.max_tools is not None:
            check_count("max_tools", self.max_tools)
        elif self.options.get("embeddings"):
            raise ConfigurationError(
                "embeddings rank the tools for a shortlist: set max_tools too."
            )
        taken = (*PlanState.__annotations__, *blank_turn())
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
        if not all(isinstance(price, Price) for price in self._prices.values()):
            raise ConfigurationError("prices must map model names to Price(input=..., output=...).")
        if self.limits.max_cost_usd is not None:
            for source in map(self.source, [*self.roles, *["summarizer"] * self.summarizes]):
                if source.pricing() is None:
                    raise unknown_price(source.name)


def unknown_price(name: str) -> ConfigurationError:
    return ConfigurationError(
        f"max_cost_usd is set, but the price of {name} is unknown. Pass "
        f"prices={{{name!r}: Price(input=..., output=...)}}, in US dollars for a million tokens."
    )


def check_count(name: str, value: object) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < 1:
        raise ConfigurationError(f"{name} must be a whole number of 1 or more, not {value!r}.")


def _fail_tool(name: str) -> BaseTool:
    def give_up(reason: str) -> str:
        return reason

    return StructuredTool.from_function(give_up, name=name, description=formats.FAIL_TOOL)


def _typed(options: Mapping[str, Any], name: str, kind: Any) -> Any:
    value = options.get(name)
    if value is not None and not isinstance(value, kind):
        raise ConfigurationError(f"{name} must be a {kind.__name__}, not {value!r}.")
    return value


def _by_role(options: Mapping[str, Any], name: str, kind: Any) -> dict[str, Any]:
    given = dict(_typed(options, name, Mapping) or {})
    _check_names(f"role in {name}", given, ROLES)
    for role, value in given.items():
        if not isinstance(value, kind):
            raise ConfigurationError(f"{name}[{role!r}] cannot be a {type(value).__name__}.")
    return given


def _check_names(what: str, given: Iterable[Any], known: Collection[str]) -> None:
    for name in given:
        if not isinstance(name, str) or name not in known:
            close = difflib.get_close_matches(str(name), known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else ""
            raise ConfigurationError(
                f"Unknown {what}: {name!r}. {hint} Known: {', '.join(known) or 'none'}.".replace(
                    "  ", " "
                )
            )
