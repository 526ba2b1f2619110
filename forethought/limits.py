"""The limits of one turn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from forethought.errors import ConfigurationError


class _Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    if not TYPE_CHECKING:  # editors keep the fields as the signature

        def __init__(self, **values: Any) -> None:
            try:
                super().__init__(**values)
            except ValidationError as error:
                faults = "; ".join(
                    f"{fault['loc'][0]}={fault['input']!r}: {fault['msg']}"
                    for fault in error.errors()
                )
                raise ConfigurationError(f"Bad {type(self).__name__}: {faults}.") from None


class Limits(_Checked):
    """What one turn may spend, across its nested graphs and parallel steps together.

    Each field is a keyword argument. One that ends a turn, such as `max_tool_calls`, gives its
    name as the `stop_reason`.

    Example:
        >>> create_react("local", limits=Limits(max_tool_calls=10, max_seconds=60))
    """

    max_iterations: int = Field(
        default=12,
        ge=1,
        description="Rounds of one agent's calls, or of a plan that asks for more.",
    )
    max_plan_steps: int = Field(default=50, ge=1, description="Steps in a plan.")
    max_replans: int = Field(default=2, ge=0, description="New plans after failures.")
    max_repairs: int = Field(default=2, ge=0, description="Re-asks of one unusable reply.")
    max_model_calls: int = Field(
        default=200, ge=1, description="Model calls, the closing answer included."
    )
    max_tool_calls: int = Field(default=200, ge=0, description="Tool calls, retries not counted.")
    tool_timeout: float | None = Field(
        default=60, gt=0, description="Seconds for one attempt of a tool call."
    )
    tool_retries: int = Field(
        default=2, ge=0, description="Retries after a tool's transient error."
    )
    max_concurrency: int = Field(default=32, ge=1, description="Steps that run at once.")
    max_observation_chars: int = Field(
        default=8000, ge=1, description="Characters of one tool result that a model is shown."
    )
    max_evidence_chars: int | None = Field(
        default=None,
        ge=1,
        description="Characters of all the results in one request: 2.5 observations by default.",
    )
    code_timeout: float = Field(
        default=10, gt=0, description="Seconds that a code step computes, its calls not counted."
    )
    code_memory_mb: int = Field(default=256, ge=1, description="Memory of a code step.")
    max_total_tokens: int | None = Field(
        default=None, ge=1, description="Input and output tokens together."
    )
    max_cost_usd: float | None = Field(default=None, gt=0, description="Model cost in US dollars.")
    max_seconds: float | None = Field(
        default=None, gt=0, description="Running time; pauses do not count."
    )

    @property
    def evidence_chars(self) -> int:
        """`max_evidence_chars`, or its default."""
        return self.max_evidence_chars or max(self.max_observation_chars * 5 // 2, 2000)


class Price(_Checked):
    """A model's price in US dollars for a million `input` tokens, and for a million `output`."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
