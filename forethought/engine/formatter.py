"""The `formatter` node: give the turn's answer as `structured_response`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

from langgraph.channels import LastValue
from pydantic_core import to_jsonable_python

from forethought.engine import prompts
from forethought.engine.node_run import NodeRun, repair_parts
from forethought.engine.report import NO_CLOSING_CALL
from forethought.models.answer_format import AnswerFormat
from forethought.models.call import Request
from forethought.models.prompt import fixed, flexible
from forethought.profiles.shapes import Json
from forethought.runtime.budget import Stop, usage_of
from forethought.state import Report, StopReason, Update
from forethought.text import CutOff, Unreadable
from forethought.text.sloppy_json import read_whole, unfence
from forethought.text.values import as_text, plain


def typed_channel(form: AnswerFormat) -> LastValue[Any]:
    """A channel that stores plain data, and gives whoever reads it the user's type."""

    class Typed(LastValue[Any]):
        def get(self) -> Any:
            data = super().get()
            with suppress(Exception):  # a thread still opens after the type has changed
                return None if data is None else form.typed(data)
            return data

    return Typed(Any)


def as_stored(value: Any) -> Any:
    """A typed answer as the data from which its channel makes it again."""
    return to_jsonable_python(value, by_alias=True, fallback=plain)


async def format_answer(run: NodeRun) -> Update:
    form, report = run.setup.answer_format, _report_of(run)
    assert form is not None
    if run.state["turn"].get("typed"):
        return {"repair": None}
    answer = "".join(str(message.text) for message in run.state["messages"][-1:])
    if report["stop_reason"] in NO_CLOSING_CALL or run.state["turn"].get("unanswered"):
        return _finish(run, None)
    with suppress(Unreadable):
        if (said := unfence(answer).strip())[:1] in "{[" and not form.faults(
            data := read_whole(said)
        ):
            return _finish(run, data)
    try:
        reply = await run.ask(await _request(run, form, report, answer))
    except Stop as stop:
        return _finish(run, None, stop.reason)
    try:
        if reply.cut_off:
            raise CutOff
        if reply.structured is not None:
            return _finish(run, as_stored(reply.structured))
        for refusal in reply.following:
            raise Unreadable(str(refusal.text))
        if reply.text().lstrip().startswith(prompts.CANNOT):
            return _finish(run, None, "incomplete")
        return _finish(run, form.read(reply.text()))
    except Unreadable as error:
        repair, again = run.repair_after("formatter", reply, error, run.state["repair"])
        return {"repair": repair} if again else _finish(run, None, "bad_model_output")


async def _request(run: NodeRun, form: AnswerFormat, report: Report, answer: str) -> Request:
    done = [step for step in report["steps"] if step["status"] == "done"]
    with_tools = [step for step in done if step["tool"] or step["steps"]]
    parts = [
        await run.system("formatter", prompts.AS_JSON.format(schema=as_text(form.schema))),
        *map(flexible, run.accountant().of_calls(with_tools)),
        run.conversation.labelled_request(),
        flexible(f"Answer: {answer}"),
        fixed(prompts.AS_JSON_NOW),
        *repair_parts(run.state["repair"]),
    ]
    constraint = run.profile("formatter").constrain(Json(form.schema))
    return Request(
        "formatter", parts, constraint=constraint, closing=True, strategy=run.setup.strategy
    )


def _finish(run: NodeRun, data: Any, failure: StopReason | None = None) -> Update:
    report = _report_of(run)
    reason = failure if failure and report["stop_reason"] == "done" else report["stop_reason"]
    report = {**report, "stop_reason": reason, "usage": usage_of(run.budget.total)}
    return {"structured_response": data, "report": report, "stop_reason": reason, "repair": None}


def _report_of(run: NodeRun) -> Report:
    return cast(Mapping[str, Report], run.state)[run.setup.report_key]
