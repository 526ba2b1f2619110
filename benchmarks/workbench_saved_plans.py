"""Run a saved plan for each of WorkBench's templates, with the values of its rows as inputs.

    python -m benchmarks.workbench_saved_plans CHECKOUT [--only calendar-03] [--write FOLDER]

No model is called: this measures what plans can express. The plans are in `workbench_plans/`.
"""

import argparse
import json
import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.workbench import NOW, TAUGHT, WorkBench
from forethought import Task, create_rewoo
from forethought.library.inputs import value_at
from forethought.testing import ScriptedModel

FOLDER = Path(__file__).parent / "workbench_plans"

_SLOTS = {
    "person": "name name_1 sender_name",
    "recipient": "recipient_name recipient_name1 name_2",
    "other": "recipient_name2",
    "owner": "assigned_to_first_name",
    "new_owner": "new_assigned_to_first_name",
    "address": "sender",
    "customer": "current_customer_name new_customer_name",
    "title": "event_name task_name",
    "new_title": "new_event_name",
    "day": "next_day due_date event_date",
    "past_day": "date_min day_of_week email_date",
    "last_day": "date_max",
    "minutes": "duration",
    "weeks": "n_weeks past_n_weeks",
    "limit": "threshold",
    "percent": "growth_threshold",
    "other_metric": "metric_2",
    "source": "traffic_source_1",
    "other_source": "traffic_source_2",
    "chart": "plot_type",
    "comparison": "more_or_less",
    "direction": "higher_or_lower",
    "rank": "most_or_least",
    "side": "before_or_after",
    "status": "new_status",
    "product": "product_interest",
}
_INPUT_OF = {slot: name for name, slots in _SLOTS.items() for slot in slots.split()}
_QUOTED = re.compile(r"(?<= )'((?:[^']|(?<=\w)'(?=(?:t|s|ve) ))+)'")
_SLOT = re.compile(r"\{(\w+)\}")


@dataclass
class Template:
    """One of our plans, joined to what the checkout says of its template."""

    name: str
    plan: dict[str, Any]
    inputs: dict[str, dict[str, Any]]
    """The types of the inputs that a request gives."""
    slots: dict[str, str]
    """Our input for each slot of the checkout's wordings."""
    texts: dict[str, str]
    """Our input for each quoted text that has a slot in it."""

    def wording(self, task: Task) -> str:
        """The task's wording, with the names of our inputs in it."""
        wording = task.extra["wording"].strip()
        for text, name in self.texts.items():
            wording = wording.replace(f"'{text}'", f"'{{{name}}}'")
        wording = _SLOT.sub(lambda slot: f"{{{self.slots.get(slot[1], slot[1])}}}", wording)
        # The checkout's slots end before a plural's "s", and after a percent sign.
        return wording.replace("{minutes}s", "{minutes}").replace("{percent}", "{percent}%")

    def values(self, task: Task) -> dict[str, Any]:
        """The task's values, as its wording places them."""
        pieces, question = _SLOT.split(self.wording(task)), task.question.strip()
        forms = [
            f"({self._form(piece)})" if place % 2 else re.escape(piece)
            for place, piece in enumerate(pieces)
        ]
        found, values = re.fullmatch("".join(forms), question, re.DOTALL), {}
        for group, name in enumerate(pieces[1::2], 1):
            wanted = self.inputs[name]
            is_text = wanted["type"] == "text"
            read = is_text or value_at(question, *found.span(group), wanted, NOW.date())
            values[name] = found[group] if is_text else read and read.value
        return values

    def _form(self, name: str) -> str:
        return f"(?i:{'|'.join(self.inputs[name].get('choices', ['.+?']))})"


def templates(bench: WorkBench) -> dict[str, Template]:
    """By the template's id. Only the rows that may be taught on are read."""
    shared, taught = _read("shared"), defaultdict(list)
    for task in bench.tasks(TAUGHT):
        taught[task.extra["template"]].append(task.extra["wording"])
    return {key: _template(key, wordings, shared) for key, wordings in taught.items()}


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


def _template(key: str, wordings: list[str], shared: dict[str, Any]) -> Template:
    group, number = key.rsplit("-", 1)
    written = _read(group)[number]
    quoted = [[t for t in _QUOTED.findall(each) if not _SLOT.fullmatch(t)] for each in wordings]
    texts = dict(zip(max(quoted, key=len), written.get("texts", ()), strict=True))
    fixed = {name: text for text, name in texts.items() if not _SLOT.search(text)}
    varying = {text: name for text, name in texts.items() if name not in fixed}
    names = _INPUT_OF | {"date": "day" if group == "calendar" else "past_day"}
    slots = {}
    for slot in _SLOT.findall(" ".join(wordings)):
        bare = re.sub("_?natural_language_?", "", slot)
        slots[slot] = written.get("slots", {}).get(bare) or names.get(bare, bare)
    inputs = {name: shared["inputs"][name] for name in slots.values()}
    inputs |= {name: {"type": "text", "form": "phrase"} for name in varying.values()}
    steps = [
        {"id": f"E{place}", **_completed(step, shared["functions"], fixed)}
        for place, step in enumerate(written.get("steps") or [{"code": written["code"]}], 1)
    ]
    return Template(written["name"], {"version": 1, "steps": steps}, inputs, slots, varying)


def _completed(step: dict[str, Any], functions: dict[str, str], fixed: dict[str, str]) -> Any:
    """A code step with the shared functions that it calls, and its template's fixed texts."""
    if "code" not in step:
        return step
    code, unused = step["code"], dict(functions)
    while called := [name for name in unused if re.search(rf"(?<![\w.]){name}\(", code)]:
        code = "\n".join([*map(unused.pop, called), code])
    code = f"from datetime import date, datetime, timedelta\n\n{code}".strip()
    return {"code": code, **({"inputs": fixed} if fixed else {})}


def run(bench: WorkBench, task: Task, template: Template) -> tuple[bool, dict[str, Any]]:
    """Whether the plan ends in the gold state, and its report."""
    with bench.environment(task) as (tools, check):
        graph = create_rewoo(ScriptedModel(lambda _: "Done."), tools, now=NOW)
        given = {"saved_plan": template.plan, "plan_inputs": template.values(task)}
        report = graph.invoke({"messages": task.question, **given})["report"]
        return check() and not broke(report), report


def broke(report: dict[str, Any]) -> bool:
    """A plan that broke has not decided to do nothing. One whose own check stopped it has."""
    unfinished = (step for step in report["steps"] if step["status"] != "done")
    return any("AssertionError" not in step["error"] for step in unfinished)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], help="ids of tasks, or how they begin")
    parser.add_argument("--write", type=Path, help="a folder for the plans as JSON")
    args = parser.parse_args()
    bench = WorkBench(args.checkout)
    known = templates(bench)
    if args.write:
        args.write.mkdir(parents=True, exist_ok=True)
        for key, template in known.items():
            (args.write / f"{key}.json").write_text(json.dumps(template.plan, indent=2))
    tasks = [task for task in bench.tasks(TAUGHT) if task.id.startswith(tuple(args.only))]
    right, most_calls = 0, 0
    for task in tasks:
        is_right, report = run(bench, task, known[task.extra["template"]])
        right, most_calls = right + is_right, max(most_calls, report["usage"]["tool_calls"])
        if not is_right:
            errors = [step["error"] for step in report["steps"] if step["error"]]
            print(f"{task.id}: not the gold state.", *errors, flush=True)
    print(f"In the gold state: {right} of {len(tasks)} ({right / len(tasks):.1%})")
    print(f"The most tool calls of one run: {most_calls}")


if __name__ == "__main__":
    main()
