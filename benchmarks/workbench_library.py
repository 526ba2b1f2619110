"""Answer WorkBench's requests from a plan library, and count how often a wrong entry is used.

    python -m benchmarks.workbench_library CHECKOUT [--matcher local] [--taught 1 2 --scored 3]

Only the matcher is a real model. No planner stands behind the library, so a miss is never right.
The matcher `eager` is scripted: it always picks an entry, and knows the request's true values.
"""

import argparse
import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from langgraph.store.memory import InMemoryStore

from benchmarks.characters import ANSWER, print_table
from benchmarks.workbench import NOW, REPORTED, TAUGHT, WorkBench
from benchmarks.workbench_saved_plans import Template, broke, templates
from forethought import PlanLibrary, Task, create_rewoo
from forethought.models.catalog import ModelSource
from forethought.testing import ScriptedModel, ScriptedRequest

NO_PLAN = {"steps": [], "reply": "No planner stands behind the library."}


class Trial:
    """Runs tasks against libraries, with one matcher."""

    def __init__(self, bench: WorkBench, matcher: str) -> None:
        self.bench, self.known, self.matcher = bench, templates(bench), matcher

    def template(self, task: Task) -> Template:
        return self.known[task.extra["template"]]

    def written_beforehand(self, taught: Iterable[Task]) -> PlanLibrary:
        library = PlanLibrary(InMemoryStore())
        for task in taught:
            self._teach(library, task)
        return library

    def _teach(self, library: PlanLibrary, task: Task) -> str:
        each = self.template(task)
        return library.add(each.wording(task), each.plan, name=each.name, inputs=each.inputs)[
            "name"
        ]

    def left_out(self, taught: list[Task], tasks: list[Task]) -> Iterator[Counter[str]]:
        """Each task's score without its template. Templates with one plan share an entry."""
        library = PlanLibrary(InMemoryStore())
        homes = {task.id: self._teach(library, task) for task in taught}
        for key in self.known:
            own = [task for task in taught if task.extra["template"] == key]
            library.remove(home := homes[own[0].id])
            sharing = [task for task in taught if homes[task.id] == home]
            for task in (task for task in sharing if task not in own):
                self._teach(library, task)
            yield from (self.score(t, library) for t in tasks if t.extra["template"] == key)
            homes |= {task.id: self._teach(library, task) for task in sharing}

    def learned(self, taught: Iterable[Task]) -> PlanLibrary:
        """Entries only from `add`, on runs that were right and have their values written in."""
        library = PlanLibrary(InMemoryStore())
        for task in taught:
            plan = with_literals(self.template(task).plan, self.template(task).values(task))
            with self.bench.environment(task) as (tools, check):
                graph = create_rewoo(ScriptedModel([plan, ANSWER]), tools, now=NOW)
                report = graph.invoke({"messages": task.question})["report"]
                if check() and report["stop_reason"] == "done":
                    library.add(task.question, report["plan"], now=NOW, tools=tools)
        return library

    def score(self, task: Task, library: PlanLibrary) -> Counter[str]:
        solver = ScriptedModel(lambda _: ANSWER)
        eager = ScriptedModel(lambda request: self._eager(task, request))
        matcher = eager if self.matcher == "eager" else self.matcher
        models = {"planner": ScriptedModel([NO_PLAN]), "matcher": matcher}
        with self.bench.environment(task) as (tools, check):
            graph = create_rewoo(solver, tools, models=models, plan_library=library, now=NOW)
            report = graph.invoke({"messages": task.question})["report"]
            is_hit = report["details"]["library"]["used"] is not None
            asked = report["usage"]["by_role"].get("matcher", {})
            score = Counter(
                hits=is_hit,
                right=is_hit and check() and not broke(report),
                wrong_changes=check.wrong_change(),
                matcher_calls=bool(asked),
                matcher_hits=bool(asked) and is_hit,
            )
        if is_hit and self.matcher == "local":
            matched = (asked.get("input_tokens") or 0) + (asked.get("output_tokens") or 0)
            solved = sum(tokens_in(request.text + ANSWER) for request in solver.requests)
            score.update(tokens=matched + solved, afresh=self._planning_tokens(task) + solved)
        return score

    def _planning_tokens(self, task: Task) -> int:
        """Those of the planner's request alone: its reply is counted as free."""
        planner = ScriptedModel([NO_PLAN])
        tools = self.bench.office().offered(task.extra["domains"])
        create_rewoo(planner, tools, now=NOW).invoke({"messages": task.question})
        return tokens_in(planner.requests[0].text)

    def _eager(self, task: Task, request: ScriptedRequest) -> dict[str, Any]:
        offered = dict(re.findall(r"^Entry ([\w-]+): (.*)", request.text, re.MULTILINE))
        own, values = self.template(task).name, self.template(task).values(task)
        name = own if own in offered else next(iter(offered))
        slots = dict.fromkeys(re.findall(r"\{(\w+)\}", offered[name]))
        spare = (value for key, value in values.items() if key not in slots)
        given = {key: values[key] if key in values else next(spare, "") for key in slots}
        return {"entry": name, "inputs": given}


def tokens_in(text: str) -> int:
    """By the local model's own tokenizer."""
    client = ModelSource("local", {}).open().chat.root_client
    found = client.post(f"{client.base_url}../tokenize", cast_to=object, body={"content": text})
    return len(found["tokens"])


def with_literals(plan: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """The plan as a planner would write it for one request."""

    class Inline(ast.NodeTransformer):
        def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
            is_input = isinstance(node.value, ast.Name) and node.value.id == "inputs"
            return ast.Constant(given[node.slice.value]) if is_input else self.generic_visit(node)

    steps = []
    for step in plan["steps"]:
        given = values | step.get("inputs", {})
        if "code" in step:
            code = ast.unparse(Inline().visit(ast.parse(step["code"])))
            steps.append({"id": step["id"], "code": code})
        else:
            text = re.sub(
                r'"\{\{input\.(\w+)\}\}"', lambda m: json.dumps(values[m[1]]), json.dumps(step)
            )
            steps.append(json.loads(text))
    return {"steps": steps}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout")
    parser.add_argument("--matcher", default="local")
    parser.add_argument("--taught", type=int, nargs="+", default=TAUGHT)
    parser.add_argument("--scored", type=int, nargs="+", default=REPORTED)
    parts = ["written", "left-out", "learned"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    trial = Trial(bench := WorkBench(args.checkout), args.matcher)
    taught, tasks = bench.tasks(args.taught), bench.tasks(args.scored)
    columns = ["hits", "right", "wrong_changes", "matcher_calls", "matcher_hits"]

    def report(name: str, scores: Iterable[Counter[str]]) -> None:
        total = sum(scores, Counter())
        print_table([f"Of {len(tasks)}", *columns], [[name, *(str(total[c]) for c in columns)]])
        if total["tokens"]:
            means = (f"{total[key] / total['hits']:,.0f}" for key in ("tokens", "afresh"))
            print("Tokens on a hit: {}. Planning afresh: {}.\n".format(*means), flush=True)

    if "written" in args.parts:
        published = bench.published("gpt-4", tasks)
        report("GPT-4", (Counter(right=right, wrong_changes=bad) for right, bad in published))
        report("doing nothing", (Counter(right=bench.check(t, bench.office())()) for t in tasks))
        library = trial.written_beforehand(taught)
        report("plans written beforehand", (trial.score(task, library) for task in tasks))
    if "left-out" in args.parts:
        report("the task's own left out", trial.left_out(taught, tasks))
    if "learned" in args.parts:
        library = trial.learned(bench.tasks(args.taught[:1]))
        print(f"Entries from one run of each template: {len(library.entries())}")
        report("learned by add", (trial.score(task, library) for task in tasks))


if __name__ == "__main__":
    main()
