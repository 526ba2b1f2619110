"""`--plan`, `--input` and `--save-plan`."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from forethought.cli.output import say
from forethought.errors import ConfigurationError, ForethoughtError
from forethought.plan.kinds.code import with_own_inputs
from forethought.runtime.files import write_whole
from forethought.text.decoding import decode
from forethought.text.sloppy_json import unfence
from forethought.text.values import as_text


def plan_input(file: str | None, pairs: Sequence[str]) -> dict[str, Any]:
    """What the flags add to a run's input."""
    if file is None:
        if pairs:
            raise ConfigurationError("--input needs --plan FILE.")
        return {}
    inputs = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (name.strip() and equals):
            raise ConfigurationError(f"--input takes name=value, not {pair!r}.")
        inputs[name.strip()] = value
    try:
        plan = json.loads(unfence(decode(Path(file).read_bytes())), strict=False)
    except json.JSONDecodeError as error:
        raise ConfigurationError(f"Cannot read the plan {file}: it is not JSON: {error}") from error
    except (OSError, ValueError, RecursionError) as error:
        raise ConfigurationError(f"Cannot read the plan {file}: {error}") from error
    if not isinstance(plan, dict):
        raise ConfigurationError(f'{file} must hold an object with "version" and "steps".')
    # A plan that was saved and never edited still has the first run's values.
    written = json.dumps(plan, ensure_ascii=False)
    steps = plan.get("steps") if isinstance(plan.get("steps"), list) else []
    programs = [as_text(step.get("code")) for step in steps or () if isinstance(step, dict)]
    for name in inputs:
        if any(with_own_inputs(code, {name: None}) for code in programs):
            continue
        if not re.search(rf"\{{ ?input(?:\W{{1,3}}{re.escape(name)}(?!\w)| ?\}})", written):
            say(f"--input {name} is not used: {file} has no {{{{input.{name}}}}}.")
    return {"saved_plan": plan, "plan_inputs": inputs}


def save_plan(plan: dict[str, Any] | None, file: str) -> None:
    if plan is None:
        raise ForethoughtError(f"The run made no plan, so {file} was not written.")
    write_whole(Path(file), f"{json.dumps(plan, ensure_ascii=False, indent=2)}\n".encode())
