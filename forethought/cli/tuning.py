"""The flags that stand for a pattern's options: limits, models by role, profile and the like."""

from __future__ import annotations

import argparse
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from forethought.engine.options import ROLES, Fallback, ProfileName, check_choice, check_names
from forethought.errors import ConfigurationError
from forethought.limits import Limits

_ALL_ROLES = ""


@dataclass(frozen=True)
class Tuning:
    """The options that flags have set, as plain data. A thread stores them."""

    system_prompt: str | None = None
    limits: dict[str, int | float | None] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)
    profiles: dict[str, str] = field(default_factory=dict)
    """By role. The empty name is for all the others."""
    fallback: Fallback = None

    def changed_by(self, args: argparse.Namespace) -> Tuning:
        """Apply the flags given, name by name. An empty value takes an option back."""
        flags = vars(args)
        limits = _pairs(flags.get("limit"), "--limit", "NAME=VALUE", Limits.model_fields)
        models = _pairs(flags.get("role_model"), "--role-model", "ROLE=MODEL", ROLES)
        written = flags.get("profile") or ()
        by_role = _pairs([each for each in written if "=" in each], "--profile", "ROLE=NAME", ROLES)
        common = [each.strip() for each in written if "=" not in each]
        profiles = {_ALL_ROLES: common[-1], **by_role} if common else by_role
        for name in filter(None, profiles.values()):
            check_choice("--profile", name, get_args(ProfileName))
        prompt, fallback = flags.get("system_prompt"), flags.get("fallback")
        numbers = {name: text and _number(name, text) for name, text in limits.items()}
        changed = Tuning(
            self.system_prompt if prompt is None else prompt.strip() or None,
            _merged(self.limits, numbers),
            _merged(self.models, models),
            _merged({} if common else self.profiles, profiles),
            self.fallback if fallback is None else None if fallback == "none" else fallback,
        )
        Limits(**changed.limits)  # type: ignore[arg-type]  # refuses a bad value now
        return changed

    def options(self) -> dict[str, Any]:
        """The keyword arguments that every pattern takes. `fallback` is not among them."""
        common = self.profiles.get(_ALL_ROLES)
        profile = {role: name for role in ROLES if (name := self.profiles.get(role, common))}
        options = {
            "system_prompt": self.system_prompt,
            "limits": self.limits and Limits(**self.limits),  # type: ignore[arg-type]
            "models": self.models,
            "profile": profile,
        }
        return {name: value for name, value in options.items() if value}


def _pairs(
    written: Sequence[str] | None, flag: str, form: str, names: Collection[str]
) -> dict[str, str]:
    pairs = {}
    for each in written or ():
        name, equals, value = each.partition("=")
        if not equals:
            raise ConfigurationError(
                f"{flag} takes {form}, not {each!r}. Before the = goes one of {', '.join(names)}."
            )
        pairs[name.strip().lower().replace("-", "_")] = value.strip()
    check_names(f"name in {flag}", pairs, names)
    return pairs


def _number(name: str, text: str) -> int | float | None:
    if text.lower() == "none":
        return None
    try:
        return int(text) if text.removeprefix("-").isdecimal() else float(text)
    except ValueError:
        raise ConfigurationError(f"--limit {name} takes a number, not {text!r}.") from None


def _merged(kept: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in {**kept, **given}.items() if value != ""}
