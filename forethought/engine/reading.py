"""Let a role that has no tools read more of the results that it was shown only in part."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage

from forethought.engine import prompts
from forethought.engine.node_run import NodeRun
from forethought.models.call import Request
from forethought.models.prompt import fixed, flexible
from forethought.models.protocols import read_answer, read_move
from forethought.models.reply import Reply
from forethought.plan.references import BadReference, look_up, whole_reference
from forethought.text import Unreadable
from forethought.text.shorten import is_shortened, shorten
from forethought.text.values import as_text
from forethought.tools.call import argument_error
from forethought.tools.reader import read, with_reference

_ROUNDS = 3
_READS_A_ROUND = 4


async def ask_and_read(run: NodeRun, request: Request, results: Mapping[str, Any]) -> Reply:
    """Ask, and answer the model's calls of `read_result` on `results` until it makes none."""
    texts = (str(message.text) for part in request.parts for message in part.messages)
    is_useful = (
        results and run.profile(request.role).reads_results and any(map(is_shortened, texts))
    )
    if not (is_useful and _has_room(run)):
        return await run.ask(request)
    parts = [*request.parts, fixed(prompts.MAY_READ.format(name=run.setup.reader))]
    for _ in range(_ROUNDS):
        reply = await run.ask(replace(request, parts=parts))
        if not (reads := _reads_in(run, reply)):
            return reply
        limit = run.limits.max_observation_chars // len(reads)
        for args in reads:
            call = AIMessage(as_text({"tool": run.setup.reader, "args": args}))
            parts.append(flexible(call, _page(run, args, results, limit)))
        if not _has_room(run):
            break
    return await run.ask(replace(request, parts=[*parts, fixed(prompts.NO_MORE_READING)]))


def read_text(run: NodeRun, reply: Reply) -> str:
    """The text of the last reply. One more call of `read_result` is no text, and is refused."""
    return read_answer(reply, {**run.setup.toolbox_with_reader.specs, **run.toolbox.specs})


def _has_room(run: NodeRun) -> bool:
    """Whether a call can be spent on reading, and the answer still be written."""
    left = run.limits.max_model_calls - run.budget.total.get("model_calls", 0)
    return left > 2 and not run.state["stop_reason"]


def _reads_in(run: NodeRun, reply: Reply) -> list[dict[str, Any]]:
    specs = run.setup.toolbox_with_reader.specs
    try:
        actions = read_move(reply, specs, native=True).actions
        # A read changes nothing, so it counts after a sentence too. Else it would be the result.
        if not actions and (start := reply.text().rfind('{"tool"')) > 0:
            call = AIMessage(reply.text()[start:].rstrip("`\n "))
            actions = read_move(replace(reply, message=call), specs, native=True).actions
    except Unreadable:
        return []
    only_reads = all(action.tool == run.setup.reader for action in actions)
    return [action.args for action in actions[:_READS_A_ROUND]] if only_reads else []


def _page(run: NodeRun, args: dict[str, Any], results: Mapping[str, Any], limit: int) -> str:
    tool = run.setup.toolbox_with_reader.by_name[run.setup.reader]
    if problem := argument_error(tool, args := tool.spec.fit(args)):
        return problem
    reference = whole_reference(f"{{{{{with_reference(args)['id'][1:]}}}}}")
    if not reference or reference.name not in results:
        return f"No result has that id. The ids are {shorten(', '.join(results), 300)}."
    try:
        result = look_up(reference, results)
    except BadReference as error:
        return str(error)
    return read(result, args.get("search") or "", args.get("offset") or 0, limit)
