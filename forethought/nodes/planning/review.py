"""Show a plan's calls to the middleware's `after_model` hooks, as if a model had just made them.

That is where LangChain's middleware asks a person, counts calls, or changes them.
"""

from langchain_core.messages import AIMessage, ToolMessage

from forethought.engine.commands import reply_with
from forethought.engine.jobs import answered_by, call_id_of, conclude
from forethought.engine.middleware.hooks import run_hooks, stop_turn
from forethought.engine.node_run import NodeRun
from forethought.errors import ConfigurationError
from forethought.state import Record, Records, Review, Update
from forethought.text.values import plain

_DROPPED = "A middleware took this call away, so it did not run."


async def review_by_hooks(run: NodeRun, jobs: list[Record]) -> Update:
    by_id = {call_id_of(run, job): job for job in jobs}
    messages = [*run.app.messages, reply_with(by_id)]
    hooked = await run_hooks(run, "after_model", messages, made_up=True)
    last = next((m for m in reversed(hooked.messages) if isinstance(m, AIMessage)), None)
    left = {call["id"]: call for call in last.tool_calls} if last else {}
    if left.keys() - by_id.keys():
        raise ConfigurationError("An after_model hook has added a call, which a plan cannot take.")
    answers = {m.tool_call_id: m for m in hooked.added if isinstance(m, ToolMessage)}
    records: Records = {}
    for call_id, job in by_id.items():
        if call_id in answers:
            record = answered_by(answers[call_id], job)
        elif call_id not in left or hooked.jump in ("end", "model"):
            said = [str(message.text) for message in hooked.added if message.type != "tool"]
            record = {**job, "status": "rejected", "error": " ".join([_DROPPED, *said])}
        else:
            review = Review(asked=[job["tool"], job["args"]], seen=hooked.seen)
            call = left[call_id]
            record = {**job, "tool": call["name"], "args": plain(call["args"]), "review": review}
            if call["name"] not in run.setup.approve_tools:
                record["approved"] = "as asked"
        records |= conclude(run, record)
    if hooked.jump == "end":
        return {"records": records, "stop_reason": stop_turn(run, hooked.added).reason}
    return {"records": records}
