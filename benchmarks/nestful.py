"""Read NESTFUL's specs as tools with JSON Schemas, and its gold plans as tasks."""

import json
import re
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.characters import Step, Task
from benchmarks.stand_ins import ToolDescription
from forethought.plan.references import BadReference, map_strings, references_in, substitute
from forethought.tools.arguments import fit
from forethought.tools.schemas import standardized

SPEC_SUFFIX = "-spec.json"
PARAMETER_KEYS = ("path_parameters", "query_parameters", "parameters")
LIST_LENGTH = 3
_REFERENCE = re.compile(r"\$(var\d+)([^$]*)\$")


class Contradiction(Exception):
    """A gold plan does not fit the specs."""


@dataclass(frozen=True)
class Suite:
    name: str
    tools: list[ToolDescription]
    results: dict[str, Any]
    """Each tool's made-up result."""
    tasks: list[Task]
    skipped: Counter[str]


def read_suites(folder: Path) -> list[Suite]:
    names = sorted(path.name.removesuffix(SPEC_SUFFIX) for path in folder.glob(f"*{SPEC_SUFFIX}"))
    if not names:
        raise SystemExit(f"There is no *{SPEC_SUFFIX} file in {folder}.")
    return [_suite(folder, name) for name in names]


def _suite(folder: Path, name: str) -> Suite:
    specs = json.loads((folder / f"{name}{SPEC_SUFFIX}").read_text(encoding="utf-8"))
    tools = {tool.name: tool for tool in map(_tool, specs)}  # some are listed twice
    results = {name: made_up(tool.returns or {}, name) for name, tool in tools.items()}
    suite = Suite(name, list(tools.values()), results, [], Counter())
    for row in json.loads((folder / f"{name}-data.json").read_text(encoding="utf-8")):
        try:
            suite.tasks.append(Task(row["input"], _steps(row["output"], tools, results)))
        except Contradiction as contradiction:
            suite.skipped[str(contradiction)] += 1
    return suite


def _tool(spec: dict[str, Any]) -> ToolDescription:
    fields = {n: _field(f) for key in PARAMETER_KEYS for n, f in spec.get(key, {}).items()}
    parameters = standardized({"type": "object", "properties": fields})
    returns = _all_present(
        standardized({"type": "object", "properties": spec["output_parameters"]})
    )
    return ToolDescription(_legal_name(spec["name"]), spec["description"], parameters, returns)


def _legal_name(name: str) -> str:
    return name.replace(".", "_")  # providers refuse a dot


def _field(given: dict[str, Any]) -> dict[str, Any]:
    field = {key: value for key, value in given.items() if key != "optional"}
    values = field.pop("allowed_values", None) or field.pop("possible_values", None)
    if isinstance(values, list):
        field["enum"] = values
    elif values:
        field["minimum"], field["maximum"] = map(int, values.split("-"))
    if "example" in field:
        field["examples"] = [field.pop("example")]
    return {**field, "type": "string"} if field["type"] == "Enum" else field


def _all_present(schema: dict[str, Any]) -> dict[str, Any]:
    """The specs mark no field of a result as optional."""
    if fields := schema.get("properties"):
        fields = {name: _all_present(field) for name, field in fields.items()}
        return {**schema, "properties": fields, "required": list(fields)}
    return {**schema, "items": _all_present(schema["items"])} if "items" in schema else schema


def made_up(schema: dict[str, Any], place: str) -> Any:
    """A value with every declared field. Each place gets its own, so that a mix-up shows."""
    number = zlib.crc32(place.encode())
    match schema.get("type"):
        case "object":
            fields = schema.get("properties") or {"value": {}}
            return {name: made_up(field, f"{place}.{name}") for name, field in fields.items()}
        case "array":
            return [made_up(schema.get("items", {}), f"{place}[{n}]") for n in range(LIST_LENGTH)]
        case "number" | "integer":
            return number % 10_000
        case "boolean":
            return True
    return str(10**11 + number)  # digits, because plans pass texts on to numeric parameters


def _steps(
    gold: list[dict[str, Any]], tools: dict[str, ToolDescription], results: dict[str, Any]
) -> list[Step]:
    steps: dict[str, Step] = {}
    ids: dict[str, str] = {}

    def as_reference(match: re.Match[str]) -> str:
        if match[1] not in ids:
            raise Contradiction("a reference to no earlier step")
        return "{{" + ids[match[1]] + match[2] + "}}"

    for call in gold:
        if call["name"] == "var_result":  # names what the answer shows, and is no call
            continue
        if not (tool := tools.get(_legal_name(call["name"]))):
            raise Contradiction("a tool that is not declared")
        planned = map_strings(call["arguments"], lambda text: _REFERENCE.sub(as_reference, text))
        try:
            args = substitute(planned, {name: results[s.tool] for name, s in steps.items()})
        except BadReference:
            raise Contradiction("a result's field that is not declared") from None
        args = fit(args, tool.parameters, from_results=True)
        # A result may become text, but not what the plan spells out, such as a list around it.
        literal = {
            name: value
            for name, value in planned.items()
            if not any(references_in(value))
            or (isinstance(value, list | dict) and isinstance(args.get(name), str))
        }
        if fault := tool.contradiction({**args, **fit(literal, tool.parameters)}):
            raise Contradiction(fault)
        level = max((steps[ref.name].level + 1 for ref in references_in(planned)), default=0)
        ids[call.get("label", "")] = step_id = f"E{len(steps) + 1}"
        steps[step_id] = Step(tool.name, planned, args, level)
    return list(steps.values())
