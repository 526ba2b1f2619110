"""One file for each pattern, with its nodes and edges, and the registry of patterns."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from forethought.errors import ConfigurationError


class Pattern(NamedTuple):
    """What must be known of a pattern before LangGraph is imported, which `--help` never does."""

    takes_plan: bool = False
    """It makes plans, and so can be given a saved one."""


REGISTRY = {
    "react": Pattern(),
    "plan_execute": Pattern(takes_plan=True),
    "rewoo": Pattern(takes_plan=True),
    "hybrid": Pattern(takes_plan=True),
    "direct": Pattern(),
    "cot": Pattern(),
    "act": Pattern(),
    "plan_solve": Pattern(takes_plan=True),
    "reflexion": Pattern(),
    "self_discover": Pattern(),
    "tree_of_thoughts": Pattern(),
    "auto": Pattern(takes_plan=True),
}
"""Each name is that of a module here, whose factory is `create_<name>`."""


def factory_of(name: str) -> Callable[..., Any]:
    factory: Callable[..., Any] = getattr(import_module(f"{__name__}.{name}"), f"create_{name}")
    return factory


def pattern_named(written: str) -> str:
    """The key in `PATTERNS`, for a name as a person may type it."""
    name = written.strip().lower().replace("-", "_")
    if name not in REGISTRY:
        raise ConfigurationError(f"Unknown pattern {written!r}. Choose from {', '.join(REGISTRY)}.")
    return name
