"""An agent's `approval` node: a person decides on the calls that wait."""

from __future__ import annotations

from contextlib import suppress

from langgraph.errors import GraphInterrupt
from langgraph.types import interrupt

from forethought.engine.approval import decided_by_person, review_calls
from forethought.engine.node_run import NodeRun
from forethought.nodes.react.edits import calls_in_message
from forethought.nodes.react.tools import tool_message
from forethought.state import Update


@decided_by_person
async def approve_calls(run: NodeRun) -> Update:
    if calls_in_message(run) != run.state["calls"]:
        # A decision is about the old calls. Left unread, a subgraph's next pause would take it.
        with suppress(GraphInterrupt):
            interrupt(None)
        return {}
    records = review_calls(run)
    refusals = [
        tool_message(call, records[call["id"]])
        for call in run.state["calls"]
        if call["id"] in records and records[call["id"]]["status"] == "rejected"
    ]
    update: Update = {"records": records}
    return {**update, "messages": run.outgoing(refusals)} if refusals else update
