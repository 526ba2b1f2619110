"""The checks that a factory makes of its arguments before anything else."""

from __future__ import annotations

import math
from importlib import import_module

from forethought.errors import ConfigurationError


def require_extra(extra: str, module: str) -> None:
    try:
        import_module(module)
    except ImportError as error:
        raise ConfigurationError(
            f"These tools need the extra forethought[{extra}] ({error}). "
            f'In the Forethought checkout, run: pip install ".[{extra}]"'
        ) from error


def require_counts(**values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, int) or isinstance(value, bool) or value < 1:
            raise ConfigurationError(f"{name} must be a whole number of 1 or more, not {value!r}.")


def require_seconds(**values: object) -> None:
    for name, value in values.items():
        if isinstance(value, bool) or not (isinstance(value, int | float) and 0 < value < math.inf):
            raise ConfigurationError(f"{name} must be a positive number of seconds, not {value!r}.")


def require_flags(**values: object) -> None:
    """The text "false", as from an environment variable, must not allow anything."""
    for name, value in values.items():
        if not isinstance(value, bool):
            raise ConfigurationError(f"{name} must be True or False, not {value!r}.")
