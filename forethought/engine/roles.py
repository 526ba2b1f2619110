"""Which model plays each role, and under which profile."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

from forethought.engine.options import ROLES, Options, by_role, check_names, typed
from forethought.models.catalog import ModelLike, ModelSource
from forethought.models.prices import check_prices
from forethought.profiles import PROFILES
from forethought.profiles.default import Profile

_NAMED_MODELS_KEPT = 32
_FOLLOW_THE_PLANNER = ("replanner", "discoverer")
T = TypeVar("T")


class Roles:
    def __init__(self, model: ModelLike, options: Options) -> None:
        self.prices = typed(options, "prices", Mapping) or {}
        check_prices(self.prices)
        self._default = ModelSource(model, self.prices)
        given = by_role(options, "models", object)
        self.own_models = {role: ModelSource(each, self.prices) for role, each in given.items()}
        self._named: dict[str | int, ModelSource] = {}
        profile = options.get("profile")
        for_all: dict[str, Any] = dict.fromkeys(ROLES, profile) if profile is not None else {}
        is_by_role = isinstance(profile, Mapping)
        self._profiles = by_role(options, "profile", object) if is_by_role else for_all
        check_names("profile", self._profiles.values(), PROFILES)

    def source(self, role: str, instead: ModelLike | None = None) -> ModelSource:
        """The model for `role`. `instead` is a run's replacement for the default model."""
        if (own := _of_role(self.own_models, role)) or not instead:
            return own or self._default
        return self.other(instead)

    def other(self, instead: ModelLike) -> ModelSource:
        """A model that a run or a middleware has chosen."""
        if len(self._named) > _NAMED_MODELS_KEPT:
            self._named.clear()
        key = instead if isinstance(instead, str) else id(instead)
        return self._named.get(key) or self._named.setdefault(
            key, ModelSource(instead, self.prices)
        )

    def profile(self, role: str, instead: ModelLike | None = None) -> type[Profile]:
        usual = "small" if self.source(role, instead).is_local else "default"
        return PROFILES[_of_role(self._profiles, role) or usual]


def _of_role(chosen: Mapping[str, T], role: str) -> T | None:
    return chosen.get(role) or (chosen.get("planner") if role in _FOLLOW_THE_PLANNER else None)
