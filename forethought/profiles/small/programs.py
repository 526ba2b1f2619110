"""A plan as one Python program, which a small model writes far better than JSON.

A program that ends in `...` is to be continued: the model sees its variables, and the next
program has them. Lines that are added to what the model wrote end in `ADDED`.
"""

from __future__ import annotations

import ast
import json
import re
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage

from forethought.models.prompt import Part, flexible
from forethought.parsing.drafts import Draft, Drafts, find_drafts
from forethought.plan.program import Program, parse
from forethought.plan.progress import steps_of, with_status
from forethought.plan.records import calls_by_step, is_final
from forethought.plan.tool_spec import Specs
from forethought.profiles.default import PlanFormat, Situation
from forethought.profiles.small import examples, mentions, numbers, precautions
from forethought.profiles.small.descriptions import has_known_shape
from forethought.profiles.small.findings import call_in_words
from forethought.profiles.small.precautions import ADDED
from forethought.state import Plan, Record
from forethought.text import CutOff, Unreadable
from forethought.text.shorten import shorten
from forethought.text.values import as_text

_RULES = """\
Reply with a short Python program that does what the request asks, and nothing more. Begin with \
one comment that says it in English.
- Its functions are the tools that were listed last. Call them with keywords.
- ask(question, text) reads one fact out of text.
- Before a change, check each condition that the request sets.
- Put what the user wants to know in `result`.
- If nothing is asked, or no tool does what is asked, write pass."""
_LOOK_RULE = "\n- To see a result whose shape is unknown, end with ... and you will go on from it."
_HAS_RUN = "That has run already. Write only what remains to be done, or else pass."
_DECLINED = f"{examples.TASK}: no tool does that.\npass"
_GIVEN = {
    **{name: f"from datetime import {name}" for name in ("date", "datetime", "timedelta")},
    **{name: f"import {name}" for name in ("json", "math", "re", "statistics")},
    numbers.ASK_NUMBER: numbers.DEFINITION,
}
_FENCED = re.compile(r"^```(?:python3?|py)?[ \t]*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_NEEDS_NOTHING = re.compile(r"(?i)\bno action|\bnothing")
_RESULT = re.compile(r"^ *(?:result = |print\()", re.MULTILINE)
_SEEN_CHARS = 1000
_VARIABLES_SEEN = 3
_REQUEST_CHARS = 400

SHORT_GOALS = PlanFormat(
    "short goals",
    'Reply with {"steps": [...]}. An agent with the tools does each step, and sees only its '
    '"goal". #E1 stands for the result of step E1. If nothing is asked, or no tool does what is '
    "asked, write no steps.",
    stop='{"steps": []}.',
    repeats="",
)
"""For the hybrid, whose steps are done by agents."""


def program_format(run: Situation) -> PlanFormat:
    return PlanFormat(
        "program",
        _RULES + _LOOK_RULE * bool(run.setup.replan),
        read=partial(_read, run),
        show=_show,
        nothing="pass",
        stop="pass",
        repeats="",
        streams=False,
    )


def is_task(run: Situation) -> bool:
    """Whether the turn's programs were written for a change, and not for an answer."""
    codes = [_as_written(record.get("code", "")) for record in run.state["records"].values()]
    has_answer = any(_RESULT.search(code) for code in codes)
    return not has_answer and any(code.startswith(examples.TASK) for code in codes)


def tools_that_changed(run: Situation) -> set[str]:
    """Those that are not `read_only`, and have been called with success in this turn."""
    records = run.state["records"].values()
    calls = [*records, *(call for record in records for call in record.get("steps", ()))]
    done = {call.get("tool") for call in calls if call["status"] == "done"}
    return {name for name in run.toolbox.specs.keys() - run.toolbox.read_only if name in done}


def irrelevant(run: Situation) -> set[str]:
    """The tools that the model has found the request not to ask for."""
    return {name for name, is_so in run.state["turn"].get("relevant", {}).items() if not is_so}


def unseen(run: Situation) -> list[str]:
    """The look-ups whose results the planner must see before it uses them."""
    specs, repair = run.toolbox.specs, run.state["repair"]
    # Made to look again, it would write the same program again.
    if not run.setup.replan or (repair and repair["reason"] == _HAS_RUN):
        return []
    records = run.state["records"].values()
    # One text says nothing of the next.
    seen = {r.get("tool") for r in records if isinstance(r.get("result"), dict | list)}
    lookups = run.toolbox.read_only or specs  # where no tool is marked, any may be one
    return [n for n in lookups if n not in seen and not has_known_shape(specs[n].returns)]


def _read(run: Situation, text: str, specs: Specs, *, cut_off: bool = False) -> Drafts:
    """A program, or else a plan in any of the usual layouts."""
    if (code := _code_in(text)) is None:
        try:
            return find_drafts(text, specs, cut_off=cut_off)
        except Unreadable:
            if cut_off or "{" in text:
                raise
            raise Unreadable("Write the Python program alone, or else pass.") from None
    if cut_off:
        raise CutOff
    records = run.state["records"].values()
    code = precautions.up_to_a_look(code, unseen(run))
    code = precautions.with_case_ignored(code, as_text([each.get("result") for each in records]))
    # It has been told so, and insists. After other changes, that must not end in `done`.
    if irrelevant(run) & set(Program.of(code, specs).tools) and not tools_that_changed(run):
        code = _DECLINED
    tree = parse(code := numbers.with_numbers_asked(code, parse(code), specs))
    # A task that cannot be done stays on record, so that the answer does not claim it.
    is_declined = code.startswith(examples.TASK) and not _NEEDS_NOTHING.search(code)
    is_declined &= not run.state["plan_rounds"]
    if all(isinstance(statement, ast.Pass) for statement in tree.body) and not is_declined:
        return Drafts([])
    ran = [_as_written(step.get("code", "")) for step in with_status(run.state, "done")]
    if _statements(_as_written(code)) in map(_statements, ran):
        raise Unreadable(_HAS_RUN)
    lines = precautions.with_choices_checked(code, specs, ran).split("\n")
    goes_on = len(tree.body) > 1 and ast.unparse(tree.body[-1]) == "..."
    mentions.check(run, Program.of(code, specs).tools, code)
    if goes_on:
        kept = ", ".join(f'"{name}": {name}' for name in _assigned(tree))
        lines.append(f"result = {{{kept}}}{ADDED}")
    code = "\n".join([*(line + ADDED for line in _opening(run, tree)), *lines])
    tools = Program.of(code, specs).tools
    return Drafts([Draft(other={"code": code})], more=goes_on, called=tools)


def _statements(code: str) -> list[str]:
    return [line for line in code.split("\n") if not line.startswith("#")]


def _code_in(text: str) -> str | None:
    blocks = _FENCED.findall(text)
    code: str = (blocks[0] if len(blocks) == 1 else text).strip()
    try:
        nodes = ast.walk(parse(code))
    except Unreadable:
        return code if code.startswith("# ") else None
    # JSON is Python too, and so is `E1 = search[Ada]`.
    is_code = any(isinstance(node, ast.Call | ast.Pass) for node in nodes)
    return code if is_code or re.search(r"^result = ", code, re.MULTILINE) else None


def _assigned(tree: ast.Module) -> list[str]:
    """The variables that surely have a value at the end, the one assigned last at the end."""
    targets = (t for s in reversed(tree.body) if isinstance(s, ast.Assign) for t in s.targets)
    return [*dict.fromkeys(t.id for t in targets if isinstance(t, ast.Name))][::-1]


def _opening(run: Situation, tree: ast.Module) -> list[str]:
    """The lines that define what a program takes for granted."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
    read |= {"json"} if numbers.ASK_NUMBER in read else set()
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.alias))
    taken = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    taken |= {*run.toolbox.specs, *(node.asname or node.name for node in imports)}
    lines = {name: line for name, line in _GIVEN.items() if name not in taken}
    for step in with_status(run.state, "done"):
        if variables := variables_of(run.state["records"][step["id"]]):
            lines |= {name: f'{name} = {step["id"]}["{name}"]' for name in variables}
    return [line for name, line in lines.items() if name in read]


def variables_of(record: Record) -> dict[str, Any] | None:
    """What a program that was to be continued has left, if it is one."""
    result = record.get("result")
    return result if record.get("code", "").endswith(ADDED) and isinstance(result, dict) else None


def _as_written(code: str) -> str:
    lines = code.replace(f"{numbers.ASK_NUMBER}(", "ask(").split("\n")
    return "\n".join(line for line in lines if not line.endswith(ADDED))


def _show(plan: Plan) -> str:
    if all("code" in step for step in plan["steps"]):
        return "\n".join(_as_written(step["code"]) for step in plan["steps"])
    return as_text({"steps": plan["steps"]})


def progress(run: Situation) -> list[Part] | None:
    """The turn's programs and what came of each, as a dialogue. None if it has other steps."""
    records, parts = run.state["records"], []
    ran = [records[name] for name in run.state["plan_rounds"] if is_final(records.get(name))]
    names = {record["id"] for record in ran if "code" in record}
    if len(names) < len(ran) or any(step["id"] not in names for step in steps_of(run.state)):
        return None
    request = shorten(run.request, _REQUEST_CHARS)  # it forgets it after a result
    room = min(_SEEN_CHARS, run.limits.max_observation_chars)
    for record in ran:
        if record["status"] == "done":
            variables = variables_of(record) or {record["id"]: record["result"]}
            seen = [_assignment(*each, room) for each in [*variables.items()][-_VARIABLES_SEEN:]]
            told = "\n".join([*seen, "", examples.GO_ON.format(request=request)])
        else:
            calls = [call for call in calls_by_step(records)[record["id"]] if "result" in call]
            error = (record.get("error") or "").rpartition(f"{ADDED}`: ")[2]
            made = [call_in_words(call, room // 3) for call in calls if call["status"] == "done"]
            told = "\n".join([*made[-3:], f"Error: {error}", "", examples.MEND])
        parts.append(flexible(AIMessage(_as_written(record["code"])), told))
    return parts


def _assignment(name: str, value: Any, room: int) -> str:
    seen = shorten(value, room)
    return f"{name} = {json.dumps(seen, ensure_ascii=False) if isinstance(value, str) else seen}"
