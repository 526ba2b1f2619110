"""A step that is a short Python program, whose functions are the tools."""

import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

from forethought.plan.kind import AnyStep, Fill, Known, StepKind, StepRun, with_note
from forethought.plan.program import (
    INPUTS,
    Program,
    inputs_read,
    results_read,
    with_results_renamed,
)
from forethought.plan.program_checks import problems_of
from forethought.plan.references import INPUT, Reference, substitute
from forethought.plan.tool_spec import Specs
from forethought.state import Records
from forethought.text.sloppy_json import unfence


class CodeStep(StepKind):
    fields: ClassVar = {"code": str, INPUTS: dict[str, Any], "again": bool}
    verbatim = ("code", INPUTS, "again")
    advice = (
        '- A step with "code" is short Python, for conditions, filters, totals, dates and paging. '
        "Other steps always run, so a conditional change belongs under an `if`. Tools are its "
        "functions, and raise on failure. Earlier results are the variables E1, E2. Set `result` "
        "to what the answer needs. ask(question, *data) gives a model's text. "
        "parallel([f(1), f(2)]) calls at once. Write x['id'], as .get hides a wrong guess. It can "
        "import json, re, math, statistics, datetime, collections and csv."
    )

    def work(self, step: AnyStep) -> dict[str, Any]:
        return {"code": step["code"]}

    def references(self, step: AnyStep) -> Iterable[Reference]:
        return map(Reference, results_read(step["code"]))

    def renamed(self, step: AnyStep, rename: Callable[[str], str]) -> dict[str, Any]:
        return {"code": with_results_renamed(textwrap.dedent(unfence(step["code"])), rename)}

    def problems(self, step: AnyStep, known: Known) -> Iterable[str]:
        if "for_each" in step:
            return ['"code" has no "for_each": write the loop in the code.']
        results = {name: known.results.get(name) for name in results_read(step["code"])}
        missing = [key for key in inputs_read(step["code"])[0] if key not in step.get(INPUTS, {})]
        lacks = [f"there is no input {key!r}." for key in missing]
        return [*lacks, *problems_of(step["code"], known.specs, results, known.texts)]

    def tools(self, step: AnyStep, specs: Specs) -> list[str]:
        return Program.of(step["code"], specs).tools

    def title(self, step: AnyStep) -> str:
        given = f"{INPUTS} = {step[INPUTS]!r}\n" if step.get(INPUTS) else ""
        return with_note(step, f"code\n{textwrap.indent(given + step['code'].strip(), '    ')}")

    def with_inputs(self, step: AnyStep, specs: Specs, fill: Fill) -> dict[str, Any]:
        given = {**step.get(INPUTS, {}), **substitute(fill(f"{{{{{INPUT}}}}}"), {})}
        return with_own_inputs(step["code"], given)

    async def run(self, step: AnyStep, run: StepRun) -> Records:
        variables = {name: run.results[name] for name in results_read(step["code"])}
        variables[INPUTS] = step.get(INPUTS, {})
        program = Program.of(step["code"], run.specs)
        return await run.execute(program, variables, again=step.get("again", False))


KIND = CodeStep()


def with_own_inputs(code: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The step's `inputs` key, with those of `given` that `code` can read."""
    keys, may_read_any = inputs_read(code)
    used = {key: value for key, value in given.items() if may_read_any or key in keys}
    return {INPUTS: used} if used else {}
