"""Calling tools, and the built-in ones. Private: import these names from `forethought`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from forethought.tools.builtin import EXPORTS

if TYPE_CHECKING:
    from forethought.tools.builtin.calculator import calculator as calculator
    from forethought.tools.current_call import call_key as call_key
    from forethought.tools.options import tool_options as tool_options

_MODULES = {"call_key": "current_call", "tool_options": "options"}


def __getattr__(name: str) -> Any:
    """Import a name at first use: `--help` reads the registry, and must not wait for LangChain."""
    if name in EXPORTS:
        return EXPORTS[name].load(name)
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
