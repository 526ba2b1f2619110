"""The `reflect` node: hold an agent's progress against the request."""

from __future__ import annotations

from functools import partial

from forethought.engine.node_run import NodeRun
from forethought.engine.prompts import LANGUAGE
from forethought.models.call import Request
from forethought.models.prompt import fixed, flexible
from forethought.models.protocols import read_answer
from forethought.nodes.react import prompts
from forethought.plan.records import in_order
from forethought.runtime.budget import Stop
from forethought.state import Update
from forethought.text import Unreadable


async def reflect(run: NodeRun) -> Update:
    """Add a reviewer's note for the agent. Failing to get one ends nothing but a spent budget."""
    earlier = run.state["details"].get("reflections", [])
    parts = [
        await run.system("reflector", LANGUAGE, purpose=prompts.REVIEW_PROGRESS),
        *run.transcript(),
        run.conversation.labelled_request(),
        fixed("The agent's steps so far:"),
        *map(flexible, run.accountant().of_calls(in_order(run.state["records"]))),
        *(flexible(f"Your last note: {each['note']}") for each in earlier[-1:]),
        fixed(prompts.WRITE_NOTE),
    ]
    try:
        note, _ = await run.ask_until_usable(
            Request("reflector", parts), partial(read_answer, specs={})
        )
    except Unreadable:
        return {}
    except Stop as stop:
        return {} if stop.reason == "context_overflow" else {"stop_reason": stop.reason}
    run.note(reflections=[*earlier, {"after_round": run.state["rounds"], "note": note}])
    return {}
