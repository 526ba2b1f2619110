"""Have a model check its own reply, with a question that it answers in one word.

A small model takes the nearest tool for a request that none serves, and claims what it has not
done. Asked about just that, it can tell.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from forethought.engine.instructions import Instructions
from forethought.engine.node_run import NodeRun
from forethought.models.call import Request
from forethought.models.constraints import constraint_options
from forethought.models.prompt import Part, fixed
from forethought.parsing.move import Move
from forethought.profiles.default import FALSE_CLAIM, Question
from forethought.runtime.budget import Stop
from forethought.text import Unreadable

_NOT_ASKED_FOR = (
    "The request does not ask for what {tool} does, so leave it out. If no tool does what is "
    "asked, change nothing."
)
_EARLIER_MESSAGES = 2  # enough for "Yes, please"


async def check_relevance(run: NodeRun, role: str, tools: Iterable[str | None]) -> None:
    """Raise `Unreadable` if the model of `role` finds that one of `tools` is not asked for."""
    for name in dict.fromkeys(tools):
        spec = run.toolbox.specs.get(name or "")
        if not spec or spec.read_only or not run.guards_values or run.setup.approve_plan:
            continue
        if run.setup.is_builtin(spec.name) or spec.name in run.setup.approve_tools:
            continue
        verdicts = run.state["turn"].get("relevant", {})
        if spec.name not in verdicts and (questions := run.profile(role).questions_on_tool(spec)):
            is_relevant = await _any_in_favour(run, role, questions)
            run.mark(relevant=(verdicts := {**verdicts, spec.name: is_relevant}))
        if not verdicts.get(spec.name, True):
            raise Unreadable(_NOT_ASKED_FOR.format(tool=spec.name))


async def check_move(run: NodeRun, role: str, move: Move) -> None:
    """Raise `Unreadable` for a call that is not asked for, or an answer that claims too much."""
    if not run.guards_values:
        return
    profile = run.profile(role)
    await check_relevance(run, role, (action.tool for action in move.actions))
    for action in move.actions:
        if action.tool in run.toolbox.specs and not run.setup.is_builtin(action.tool):
            profile.check_call(action.tool, action.args)
    question = profile.question_on_answer(move.answer) if move.answer else None
    with suppress(Stop):  # with no call left for the question, the answer stands
        if question and not await _any_in_favour(run, role, [question]):
            raise Unreadable(FALSE_CLAIM)


async def _any_in_favour(run: NodeRun, role: str, questions: Iterable[Question]) -> bool:
    model, users = await run.model(role), await run.system_prompt()
    for question in questions:
        if not constraint_options(model.prefix, model.chat, question.constraint):
            return True  # a free reply could not be read for certain
        system = Instructions.of(
            [question.purpose], users, run.conversation.system, "", question.examples
        )
        parts = [system, *(_request(run) if question.needs_request else ()), fixed(question.text)]
        # On a copy, since a call forgets which tools the middleware had left to the model.
        reply = await replace(run).ask(Request(role, parts, constraint=question.constraint))
        if reply.text().strip() not in ("", question.against):
            return True
    return False


def _request(run: NodeRun) -> list[Part]:
    conversation = replace(run.conversation, since=[], time="")
    earlier = conversation.transcript()[1:][-_EARLIER_MESSAGES:]
    quoted = [replace(part, source="transcript") for part in earlier]
    return [*quoted, conversation.labelled_request()]
