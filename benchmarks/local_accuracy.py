"""Right answers on the model-written tasks in benchmarks/tasks, beside `create_agent`.

    python -m benchmarks.local_accuracy [--set tune] [--patterns react,create_agent] [--out DIR]

Prompts are tuned on `tune` alone, and figures come from `frozen` alone.
"""

import argparse
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, after_model
from langchain_core.messages.tool import tool_call

from forethought import Comparison, Limits, calculator, compare, create_search_docs
from forethought.engine.prompts import BY_ROLE, LANGUAGE
from forethought.models.catalog import ModelSource

PEER = "create_agent"
HELPED_PEER = "create_agent_parsed"
CONTENDERS = f"react,rewoo,plan_execute,hybrid,act,direct,{PEER},{HELPED_PEER}"
_TAGGED_CALL = re.compile(r"<(tool_call|tools)>(.*?)</\1>", re.DOTALL)


@after_model
def parse_calls(state: AgentState[Any], _: Any) -> dict[str, Any]:
    """llama.cpp leaves SmolLM3's calls in its text, where `create_agent` does not look."""
    reply, calls = state["messages"][-1], []
    for number, found in enumerate(_TAGGED_CALL.finditer(reply.text)):
        with suppress(ValueError, LookupError, TypeError):
            call, call_id = json.loads(found[2]), f"call_{len(state['messages'])}_{number}"
            calls.append(tool_call(name=call["name"], args=dict(call["arguments"]), id=call_id))
    return {"messages": [reply.model_copy(update={"tool_calls": calls})] if calls else []}


def print_table(comparison: Comparison, groups: str = "") -> None:
    """The figures, and the right answers for each value of the tasks' column `groups`."""
    values = sorted({task.extra[groups] for task in comparison.tasks}) if groups else []
    print("|", " | ".join([*comparison.table()[0], *values]), "|")
    for row, results in zip(comparison.rows(), comparison.by_pattern.values(), strict=True):
        marks = ([r.correct for r in results if r.task.extra[groups] == value] for value in values)
        print("|", " | ".join([*row, *(f"{m.count(True)}/{len(m)}" for m in marks)]), "|")
    print(*comparison.notes(), comparison.recommendation, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local")
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--set", choices=("tune", "frozen"), default="frozen")
    parser.add_argument("--patterns", default=CONTENDERS)
    parser.add_argument("--out", help="keep the results here, and carry on from them")
    args = parser.parse_args()
    folder, names = Path(__file__).parent / "tasks" / args.set, args.patterns.split(",")
    tools, graphs = [create_search_docs(folder / "notes"), calculator], {}
    limit = ModelCallLimitMiddleware(run_limit=Limits().max_iterations + 1)
    for name, middleware in ((PEER, []), (HELPED_PEER, [limit, parse_calls])):
        if name in names:
            chat = ModelSource(args.model, {}).open().chat
            prompt = f"{BY_ROLE['agent']} {LANGUAGE}"
            graphs[name] = create_agent(chat, tools, system_prompt=prompt, middleware=middleware)
    patterns = [name for name in names if name not in graphs]
    comparison = compare(
        folder / "tasks.jsonl",
        patterns,
        model=args.model,
        tools=tools,
        graphs=graphs,
        out=args.out,
        concurrency=args.concurrency,
    )
    print_table(comparison, "language")


if __name__ == "__main__":
    main()
