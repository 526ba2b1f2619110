"""What a plan found and did, in the few words that a small model's solver needs.

Shown more, it copies step ids into its answer, and takes figures from results that no step used.
"""

from __future__ import annotations

import json
from typing import cast

from forethought.models.prompt import Part, flexible
from forethought.plan.progress import outcome, replaced_steps
from forethought.plan.records import edit_notice, in_order, step_of, title
from forethought.plan.references import replace_shown
from forethought.profiles.default import Situation
from forethought.profiles.small import examples
from forethought.profiles.small.numbers import ASK_NUMBER
from forethought.state import Record
from forethought.text.shorten import shorten
from forethought.text.values import as_text
from forethought.tools.terms import query_terms, text_terms

_BRIEF_CHARS = 200
_SOURCES, _SOURCE_CHARS = 4, 800


def call_in_words(call: Record, room: int) -> str:
    ending = call.get("result") if call["status"] == "done" else call.get("error")
    if not call.get("tool"):
        return f"{call.get('goal')} {shorten(ending, room)}"
    given = (call.get("args") or {}).items()
    args = (f"{k}={shorten(json.dumps(v, ensure_ascii=False), _BRIEF_CHARS)}" for k, v in given)
    return f"{edit_notice(call)}{call['tool']}({', '.join(args)}) -> {shorten(ending, room)}"


def findings(run: Situation) -> list[Part] | None:
    """None where they would not fit, or a step has not run: the usual account handles those."""
    records, toolbox = run.state["records"], run.toolbox
    if any(name not in records for name in run.state["plan_rounds"]):
        return None
    jobs = sorted(in_order(records), key=lambda job: int(step_of(job["id"])[1:]))
    lists = {step_of(key) for key in records if "[" in key}
    jobs = [job for job in jobs if "reused" not in job and job["id"] not in lists]
    inner = [cast(Record, call) for job in jobs for call in job.get("steps", ())]
    changes = [
        job
        for job in (*jobs, *inner)
        if job["status"] == "done" and job.get("tool") and job["tool"] not in toolbox.read_only
    ]
    results = [job for job in jobs if _has_result(job, changes)]
    could_change = toolbox.specs.keys() - toolbox.read_only
    if not could_change and (sources := _sources(run, jobs, results)):
        # Under the whole request, passages say more than a narrow question drew out of them.
        return [flexible(f"Source: {text}") for text in sources]
    held_back = not changes and any(n in job.get("code", "") for job in jobs for n in could_change)
    # A failure that a later plan made up for would be retold as the outcome.
    replaced = replaced_steps(run.state) if outcome(run.state) == "done" else []
    still_to_do = could_change - {change["tool"] for change in changes}
    room = run.limits.max_observation_chars
    # A program's result says what its calls had found.
    inner_room = _BRIEF_CHARS if results else room
    short = {f"#{j['id']}": shorten(j.get("result"), _BRIEF_CHARS) for j in jobs}
    notes = [f"Done: {call_in_words(call, _BRIEF_CHARS)}" for call in inner if call in changes]
    for job in jobs:
        own_room = inner_room if "/" in job["id"] else room
        if job["status"] != "done":
            what = "the program" if "code" in job else shorten(title(job), _BRIEF_CHARS)
            is_mended = step_of(job["id"]) in replaced and job.get("tool") not in still_to_do
            if not (is_mended or ("code" in job and _has_failed_call(job, jobs))):
                notes.append(f"Not done ({job['status']}): {what}: {job.get('error')}")
        elif job in changes:
            notes.append(f"Done: {call_in_words(job, own_room)}")
        elif "code" not in job and not job.get("tool"):
            goal = replace_shown(job.get("goal") or "", short)
            notes.append(f"{goal} {shorten(job.get('result'), run.limits.evidence_chars)}")
        elif job.get("tool") and ("/" not in job["id"] or held_back or not (results or changes)):
            notes.append(f"Read: {call_in_words(job, own_room)}")
    notes += [f"Answer: {shorten(job['result'], room)}" for job in results]
    notes += [] if any("code" not in job for job in jobs) or results else [examples.NO_CALL]
    notes += [examples.UNCHANGED] if could_change and not changes else []
    return list(map(flexible, notes)) if len(as_text(notes)) <= run.limits.evidence_chars else None


def _sources(run: Situation, jobs: list[Record], results: list[Record]) -> list[str]:
    """After a chain of searches with no arithmetic, the passages nearest the request and facts."""
    facts = [job.get("result") for job in jobs if "/" in job["id"] and not job.get("tool")]
    calls = [job for job in jobs if job.get("tool")]
    searches = [name for name, spec in run.toolbox.specs.items() if spec.passages]
    ends_in_a_fact = results and all(job["result"] in facts for job in results)
    has_sums = any(ASK_NUMBER in job.get("code", "") for job in jobs)
    if not ends_in_a_fact or has_sums or any(call["tool"] not in searches for call in calls):
        return []
    found = (call["result"] for call in calls if "result" in call)
    passages = (each for given in found for each in (given if isinstance(given, list) else [given]))
    texts = [
        as_text(each.get("text", each) if isinstance(each, dict) else each) for each in passages
    ]
    wanted = set(query_terms(f"{run.request} {as_text(facts)}"))
    ranked = sorted(dict.fromkeys(texts), key=lambda text: -len(wanted & set(text_terms(text))))
    return [shorten(text, _SOURCE_CHARS) for text in ranked[:_SOURCES]]


def _has_result(job: Record, changes: list[Record]) -> bool:
    """Whether a program gave something beyond its variables, or what its last call said."""
    code, result = job.get("code", ""), job.get("result")
    if job["status"] != "done" or not code or "\n...\n" in code or result is None:
        return False
    return "result" in code or all(result != change.get("result") for change in changes)


def _has_failed_call(program: Record, jobs: list[Record]) -> bool:
    return any(j["id"].startswith(f"{program['id']}/") and j["status"] != "done" for j in jobs)
