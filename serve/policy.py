"""The operator's settings, and what they leave to a caller."""

from __future__ import annotations

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from forethought import PATTERNS, ConfigurationError, Limits, PlanLibrary, Settings
from forethought.cli.choices import Choices
from forethought.graphs.blueprint import Graph
from forethought.models.providers import default_model

SETTINGS_VARIABLE = "FORETHOUGHT_SERVE_SETTINGS"
DEFAULT_SETTINGS = Path(__file__).with_name("settings.toml")
TOKEN_VARIABLE = "FORETHOUGHT_TOKEN"

_SHORTEST_TOKEN = 24


class Refused(Exception):
    """A caller asked for something that the operator has not allowed."""


class Policy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    folder: Path
    model: str = Field(default_factory=lambda: default_model()[0])
    allowed_models: list[str] = []
    docs: str | None = None
    library: str | None = None
    tools: list[str] = []
    approve_plan: bool = False
    approve_tools: list[str] = []
    limits: Limits = Limits()

    def check(self, settings: Settings) -> None:
        models = [self.model, *self.allowed_models]
        if settings.model is not None and settings.model not in models:
            raise Refused(f"The model {settings.model!r} is not allowed. Choose from {models}.")
        for name in ("approve_plan", "approve_tools"):
            if getattr(self, name) and getattr(settings, name) in (False, ()):
                raise Refused(f"{name!r} cannot be switched off here.")
        asked = settings.limits.model_dump(exclude_unset=True) if settings.limits else {}
        for name, value in asked.items():
            ceiling = getattr(self.limits, name)
            if name == "max_evidence_chars" and value:  # unset, it is still a limit
                ceiling = self.limits.evidence_chars
            if ceiling is not None and (value is None or value > ceiling):
                raise Refused(f"{name} may be at most {ceiling} here.")

    def build(self) -> dict[str, Graph]:
        docs = self.docs and str(self.folder / Path(self.docs).expanduser())
        toolbox = Choices({"docs": docs}, tools=self.tools, tools_folder=str(self.folder)).toolbox()
        plans = self.library and self.folder / Path(self.library).expanduser()
        options = {
            "plan_library": PlanLibrary(plans, learn="never") if plans else None,
            "limits": self.limits,
            "context_schema": AllowedSettings,
            "approve_plan": self.approve_plan,
            "approve_tools": self.approve_tools,
        }
        return {
            name: create(self.model, toolbox.sources, **options)
            for name, create in PATTERNS.items()
        }


class AllowedSettings(Settings):
    """Settings for one run, within what the server's operator allows."""

    # Checked as each run starts too: an assistant may have been stored under looser settings.
    @model_validator(mode="after")
    def _within_policy(self) -> Self:
        policy().check(self)
        return self


@cache
def policy() -> Policy:
    path = Path(os.environ.get(SETTINGS_VARIABLE) or DEFAULT_SETTINGS).absolute()
    try:
        values: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Policy(**values | {"folder": path.parent})
    except ValidationError as error:
        raise ConfigurationError(f"{path}: {first_fault(error)}") from None
    except (OSError, ValueError, ConfigurationError) as error:
        raise ConfigurationError(f"{path}: {error}") from None


@cache
def graphs() -> dict[str, Graph]:
    """Built once, although Aegra runs graphs.py again for each name in aegra.json."""
    return policy().build()


def token() -> str:
    found = os.environ.get(TOKEN_VARIABLE, "").strip()
    if len(found) < _SHORTEST_TOKEN or not found.isascii():
        raise ConfigurationError(
            f"{TOKEN_VARIABLE} must hold at least {_SHORTEST_TOKEN} ASCII characters."
        )
    return found


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."
