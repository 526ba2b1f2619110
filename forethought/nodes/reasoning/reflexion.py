"""Reflexion's nodes: attempt, evaluate, write down a lesson, and answer."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable

from forethought.engine.closing import answer_from
from forethought.engine.jobs import announce, conclude
from forethought.engine.node import run_nested
from forethought.engine.node_run import NodeRun
from forethought.engine.prompts import LANGUAGE
from forethought.engine.report import agent_steps, end_turn
from forethought.engine.setup import Setup
from forethought.engine.summary import make_room
from forethought.errors import ConfigurationError
from forethought.models.call import Request
from forethought.models.prompt import Part, fixed, flexible
from forethought.models.protocols import read_answer
from forethought.models.reply import Reply
from forethought.nodes.reasoning import lessons, prompts
from forethought.nodes.reasoning.checks import Check, CheckFailed
from forethought.nodes.reasoning.steps import whole_text
from forethought.plan.records import in_order
from forethought.profiles.shapes import Verdict
from forethought.runtime.namespaces import Namespace
from forethought.state import Record, RunState, Update, blank_turn
from forethought.text import Unreadable
from forethought.text.labels import after_label
from forethought.text.shorten import shorten
from forethought.text.values import NotPlain, as_text, plain

_WORTH_JUDGING = ("done", "incomplete", "max_iterations", "loop")
_LESSONS_SHOWN = 3
_CALL_CHARS = 400
_PASSES = re.compile(r"\W*(?:pass(?:ed)?|true|yes|correct|通过|正确)(?![a-z])", re.IGNORECASE)
_FAILS = re.compile(
    r"\W*(?:fail(?:ed)?|false|no|incorrect|[不未]通过|错误|失败)(?![a-z])", re.IGNORECASE
)


@dataclass(frozen=True)
class Trials:
    agent: Runnable[Any, Any]
    most: int
    evaluator: Check | None
    namespace: Namespace | None

    async def recall(self, run: NodeRun) -> Update:
        """Begin the turn with the stored lessons.

        It is a node of its own, as a first node that pauses leaves the last turn's outputs showing.
        """
        if not run.state["details"]:
            recalled = await lessons.recall(run, self.namespace) if self.namespace else []
            run.note(trials=[], lessons=[], recalled_lessons=recalled)
        return {}

    async def attempt(self, run: NodeRun) -> Update:
        """Make one attempt, with a ReAct agent that has a clean history."""
        await make_room(run, "agent", run.conversation.past)
        number = len(run.state["records"]) + 1
        job = Record(
            id=f"E{number}", status="failed", goal=f"Attempt {number}", started=time.time()
        )
        announce(run, job)
        shared: Update = {"turn": run.state["turn"], "messages": run.state["messages"]}
        handed: Update = {"job": job, "alone": True, "question": run.request}
        first: Update = {**blank_turn(), **shared, **handed, "briefing": _briefing(run)}
        agent = await run_nested(run, self.agent, first)
        reason = agent["stop_reason"]
        job |= {"steps": agent_steps(agent["records"]), "attempts": 1}
        job["seconds"] = round(time.time() - job["started"], 6)
        answer = None if agent["turn"].get("unanswered") else str(agent["messages"][-1].text)
        if answer is None:
            job["error"] = f"The attempt stopped ({reason})."
            job["status"] = "rejected" if reason == "rejected" else "failed"
        else:
            job |= {"status": "done", "result": answer}
            job["messages"] = [agent["messages"][-1].model_dump()]
        trial = {"answer": answer, "stop_reason": reason, "passed": None, "feedback": None}
        run.note(trials=[*run.state["details"]["trials"], trial])
        stop = None if reason in _WORTH_JUDGING else reason
        return {"records": conclude(run, job), "spent": agent["spent"], "stop_reason": stop}

    async def evaluate(self, run: NodeRun) -> Update:
        *earlier, trial = run.state["details"]["trials"]
        job = _last_attempt(run)
        try:
            passed, feedback = await self._verdict(run, job)
        except Unreadable:
            return {"stop_reason": "bad_model_output"}
        run.note(trials=[*earlier, {**trial, "passed": passed, "feedback": feedback}])
        if passed:
            # A model may pass "I could not find it". The user's own check is taken at its word.
            return {"stop_reason": "done" if self.evaluator else trial["stop_reason"]}
        failed = conclude(run, {**job, "status": "failed", "error": feedback})
        is_last = len(earlier) + 1 >= self.most
        return {"records": failed, "stop_reason": "max_trials" if is_last else None}

    async def reflect(self, run: NodeRun) -> Update:
        job, learnt = _last_attempt(run), run.state["details"]["lessons"]
        parts = [
            await run.system("reflector", LANGUAGE),
            *_attempt_shown(run, job),
            flexible(f"It was not accepted: {job['error']}"),
            *(flexible(f"An earlier lesson: {lesson}") for lesson in learnt[-_LESSONS_SHOWN:]),
        ]
        try:
            read = partial(read_answer, specs={})
            lesson, _ = await run.ask_until_usable(Request("reflector", parts), read)
        except Unreadable:  # the next attempt still gets the feedback
            return {}
        run.note(lessons=[*learnt, lesson])
        if self.namespace:
            await lessons.remember(run, self.namespace, job["id"], lesson)
        return {}

    def after_evaluator(self, state: RunState, setup: Setup) -> Literal["reflector", "solver"]:
        """Reflect on a failure, after the last trial only if a later run can read the lesson."""
        reason = state["stop_reason"]
        learns = reason is None or (reason == "max_trials" and self.namespace)
        return "reflector" if learns else "solver"

    async def _verdict(self, run: NodeRun, job: Record) -> tuple[bool, str]:
        if job["status"] != "done":
            return False, job["error"] or ""
        if self.evaluator is None:
            parts = [await run.system("evaluator", prompts.VERDICT), *_attempt_shown(run, job)]
            constraint = run.profile("evaluator").constrain(Verdict("Verdict", ("PASS", "FAIL")))
            request = Request("evaluator", parts, constraint=constraint)
            return (await run.ask_until_usable(request, _read_verdict))[0]
        try:
            given = plain(await self.evaluator(run, job["result"]))
        except CheckFailed as failure:
            return False, str(failure)
        except NotPlain as error:
            raise ConfigurationError(
                f"The evaluator returned data that cannot be stored. {error}"
            ) from None
        passed, feedback = given if isinstance(given, list) and len(given) == 2 else (given, None)
        if not isinstance(passed, bool):
            raise ConfigurationError(
                f"The evaluator must return True, False or (passed, feedback), not {given!r}."
            )
        said = shorten(feedback or "", run.limits.max_observation_chars)
        return passed, said or ("" if passed else "It did not pass the check.")


async def give_answer(run: NodeRun) -> Update:
    """The last answer that an attempt gave. Only if there is none does this call a model."""
    reason, records = run.state["stop_reason"] or "incomplete", in_order(run.state["records"])
    if sent_back := run.state["turn"].get("sent_back"):
        return await answer_from(run, _calls_shown(run, records[-1]), sent_back)
    answers = [record for record in records if "result" in record]
    if answers and (reason != "rejected" or "result" in records[-1]):
        (stored,) = answers[-1].get("messages") or [{"content": answers[-1]["result"]}]
        return end_turn(run, AIMessage(**stored), reason)
    if reason == "bad_model_output":
        return end_turn(run, None, reason)
    return await answer_from(run, _calls_shown(run, records[-1]) if records else [], reason)


def _last_attempt(run: NodeRun) -> Record:
    return in_order(run.state["records"])[-1]


def _calls_shown(run: NodeRun, job: Record) -> list[Part]:
    return list(map(flexible, run.accountant().of_calls(job["steps"])))


def _attempt_shown(run: NodeRun, job: Record) -> list[Part]:
    return [
        *run.transcript(),
        run.conversation.labelled_request(),
        fixed("The attempt's tool calls:" if job["steps"] else "The attempt called no tool."),
        *_calls_shown(run, job),
        flexible(f"The attempt's answer:\n{job.get('result', '(none)')}"),
    ]


def _briefing(run: NodeRun) -> str | None:
    details, sections = run.state["details"], []
    if learnt := [*details["recalled_lessons"], *details["lessons"][-_LESSONS_SHOWN:]]:
        sections.append(prompts.LESSONS.format(lessons="\n".join(f"- {each}" for each in learnt)))
    for trial in details["trials"][-1:]:
        sections.append(
            prompts.LAST_ATTEMPT.format(
                answer=trial["answer"] or "(none)", feedback=trial["feedback"]
            )
        )
    effects = [
        f"- {step['tool']} {shorten(step['args'], _CALL_CHARS)}: "
        + shorten(
            as_text(step["result"]) if step["status"] == "done" else f"failed: {step['error']}",
            _CALL_CHARS,
        )
        for record in in_order(run.state["records"])
        for step in record["steps"]
        if step["attempts"] and step["tool"] not in run.toolbox.read_only
    ]
    if effects:
        sections.append(prompts.SIDE_EFFECTS.format(calls="\n".join(effects)))
    return "\n\n".join(sections) or None


def _read_verdict(reply: Reply) -> tuple[bool, str]:
    text = whole_text(reply)
    labelled = after_label(text, "verdict", "passed", "结论", "判定")
    lines = text.splitlines()
    # Without its label, only a word that stands by itself counts: "No errors found" is no "no".
    alone = [
        re.split(r"[.:：。,，!-]", line.strip(" *#"))[0].strip(" *")
        for line in (lines[-1], lines[0])
    ]
    for passed, words in ((False, _FAILS), (True, _PASSES)):
        if words.match(labelled) if labelled else any(map(words.fullmatch, alone)):
            return passed, after_label(text, "reason", "feedback", "理由", "原因") or text
    raise Unreadable('End with "Verdict: PASS" or "Verdict: FAIL".')
