"""Tree of Thoughts' nodes: a breadth-first search over the steps that a model proposes."""

from __future__ import annotations

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Literal

from forethought.engine.node_run import NodeRun
from forethought.engine.prompts import LANGUAGE
from forethought.engine.setup import Setup
from forethought.engine.summary import make_room
from forethought.errors import ConfigurationError
from forethought.models.call import Request
from forethought.models.prompt import Part, fixed, flexible
from forethought.models.reply import Reply
from forethought.nodes.reasoning import prompts
from forethought.nodes.reasoning.checks import Check, CheckFailed
from forethought.nodes.reasoning.direct import reason_and_answer
from forethought.nodes.reasoning.steps import record_steps, whole_text
from forethought.plan.references import as_container
from forethought.profiles.shapes import Lines, Verdict
from forethought.state import RunState, StopReason, Update
from forethought.text import Unreadable
from forethought.text.labels import after_label
from forethought.text.lists import list_items
from forethought.text.values import as_text

Path = list[str]
Branch = dict[str, Any]
"""Its `thoughts` from the root on, its `score` if it has one, and whether it was `kept`."""

_TOP_SCORE = 10
_SCORE = re.compile(r"\W*(?<![-−])([0-9]+(?:\.[0-9]+)?)(?: *(?:/|out of) *([1-9][0-9]*))?")
_SCORE_WORDS = {"sure": 10.0, "likely": 5.0, "maybe": 5.0, "impossible": 0.0}


@dataclass(frozen=True)
class Search:
    breadth: int
    depth: int
    proposals: int
    scorer: Check | None

    async def propose(self, run: NodeRun) -> Update:
        tree = run.state["details"].get("tree", [])
        await make_room(run, "proposer", run.transcript())
        parents = [branch["thoughts"] for branch in _best(tree)] or [[]]
        goals = [f"Go on from: {path[-1]}" if path else "Propose first steps" for path in parents]
        works = [partial(self._next_thoughts, path=path) for path in parents]
        records = await record_steps(run, list(zip(goals, works, strict=True)))
        level = [
            {"thoughts": [*path, thought], "score": None, "kept": False}
            for path, record in zip(parents, records, strict=True)
            for thought in record.get("result") or ()
        ]
        run.note(tree=[*tree, *level])
        return {} if level or run.state["stop_reason"] else {"stop_reason": "bad_model_output"}

    async def score(self, run: NodeRun) -> Update:
        tree = [dict(branch) for branch in run.state["details"]["tree"]]
        level = _deepest(tree)
        steps = [
            (f"Score: {branch['thoughts'][-1]}", partial(self._score_of, path=branch["thoughts"]))
            for branch in level
        ]
        for branch, record in zip(level, await record_steps(run, steps), strict=True):
            branch["score"] = record.get("result")
        for branch in _ranked(level)[: self.breadth]:
            branch["kept"] = True
        run.note(tree=tree)
        return {}

    async def solve(self, run: NodeRun) -> Update:
        tree = run.state["details"].get("tree", [])
        best = (_best(tree) or tree or [{"thoughts": [], "score": None}])[0]
        run.note(tree=tree, best_path=best["thoughts"])
        reason: StopReason = "incomplete" if best["score"] is None else "done"
        return await reason_and_answer(
            run, prompts.FOLLOW_THOUGHTS, _steps(best["thoughts"]), reason
        )

    def after_score(self, state: RunState, setup: Setup) -> Literal["propose", "solver"]:
        reached = len(state["details"]["tree"][-1]["thoughts"])
        return "solver" if state["stop_reason"] or reached >= self.depth else "propose"

    async def _next_thoughts(self, run: NodeRun, *, path: Path) -> tuple[list[str], int]:
        rules = prompts.PROPOSE.format(count=self.proposals)
        now = prompts.NEXT_STEP.format(number=len(path) + 1, depth=self.depth)
        parts = [
            await run.system("proposer", rules, LANGUAGE),
            *_so_far(run, path),
            fixed(now),
        ]
        constraint = run.profile("proposer").constrain(Lines(self.proposals))
        request = Request("proposer", parts, constraint=constraint)
        thoughts, attempts = await run.ask_until_usable(request, _read_thoughts)
        return thoughts[: self.proposals], attempts

    async def _score_of(self, run: NodeRun, *, path: Path) -> tuple[float, int]:
        if self.scorer is None:
            system = await run.system("evaluator", prompts.SCORE, purpose=prompts.SCORE_THOUGHTS)
            shape = Verdict("Score", [str(score) for score in range(_TOP_SCORE + 1)])
            constraint = run.profile("evaluator").constrain(shape)
            request = Request("evaluator", [system, *_so_far(run, path)], constraint=constraint)
            return await run.ask_until_usable(request, _read_score)
        try:
            score = await self.scorer(run, list(path))
        except CheckFailed as failure:
            raise Unreadable(str(failure)) from None
        if not isinstance(score, Real):
            raise ConfigurationError(f"The scorer must return a number, not {score!r}.")
        if not math.isfinite(score):
            raise Unreadable(f"The scorer gave {score}.")
        return float(score), 1


def _deepest(branches: list[Branch]) -> list[Branch]:
    return [each for each in branches if len(each["thoughts"]) == len(branches[-1]["thoughts"])]


def _ranked(branches: list[Branch]) -> list[Branch]:
    return sorted(branches, key=lambda each: math.inf if each["score"] is None else -each["score"])


def _best(tree: list[Branch]) -> list[Branch]:
    return _ranked(_deepest([branch for branch in tree if branch["kept"]]))


def _steps(path: Path) -> str:
    return (
        "\n".join(["Steps so far:", *(f"{n}. {each}" for n, each in enumerate(path, 1))])
        if path
        else ""
    )


def _so_far(run: NodeRun, path: Path) -> list[Part]:
    steps = [flexible(_steps(path))] if path else []
    return [*run.transcript(), run.conversation.labelled_request(), *steps]


def _read_thoughts(reply: Reply) -> list[str]:
    text = whole_text(reply)
    data = as_container(text)
    if isinstance(data, dict):
        data = next((value for value in data.values() if isinstance(value, list)), text)
    listed = (
        list(map(as_text, data))
        if isinstance(data, list)
        else list_items(text) or text.splitlines()
    )
    if not (thoughts := list(dict.fromkeys(filter(None, map(str.strip, listed))))):
        raise Unreadable("The reply proposes no step.")
    return thoughts


def _read_score(reply: Reply) -> float:
    text = unicodedata.normalize("NFKC", whole_text(reply))
    labelled = after_label(text, "score", "rating", "评分", "分数", "得分")
    last_line = text.splitlines()[-1].strip(" *.")
    if found := _SCORE.match(labelled) if labelled else _SCORE.fullmatch(last_line):
        score = float(found[1]) * _TOP_SCORE / int(found[2] or _TOP_SCORE)
        if score <= _TOP_SCORE:
            return score
    if (word := (labelled or last_line).casefold()) in _SCORE_WORDS:
        return _SCORE_WORDS[word]
    raise Unreadable(f'End with "Score:" and a number from 0 to {_TOP_SCORE}.')
