"""Pictures and files that come beside a tool's data.

They travel as the call's artifact, so that a plan can still refer to the data's fields.
"""

from __future__ import annotations

from typing import Any

_KEY = "forethought_attachments"


def as_artifact(blocks: list[dict[str, Any]]) -> dict[str, Any] | None:
    return {_KEY: blocks} if blocks else None


def attached(artifact: object) -> list[dict[str, Any]]:
    return list(artifact.get(_KEY, ())) if isinstance(artifact, dict) else []
