"""A finished plan as questions and answers, which is all that a small model's solver needs.

It copies ids and references into its answer, and takes figures from passages that no step used.
"""

from __future__ import annotations

import re

from forethought.limits import Limits
from forethought.models.prompt import Part, flexible
from forethought.plan.accounts import Accountant, evidence
from forethought.plan.kind import AnyStep
from forethought.plan.progress import steps_of
from forethought.plan.records import edit_notice, items_by_step
from forethought.plan.references import display
from forethought.profiles.small.outline import as_reading, with_short_results
from forethought.state import Record, RunState
from forethought.text.shorten import shorten
from forethought.text.values import as_text


def findings(state: RunState, limits: Limits) -> list[Part] | None:
    steps, records, limit = steps_of(state), state["records"], limits.max_observation_chars
    accountant = Accountant(limits, records)

    def account(step: AnyStep) -> str:
        return accountant.account(step).write(limits.evidence_chars)

    readings = {step["id"]: as_reading(display(step.get("goal"))) for step in steps}
    read = {reading.source for reading in readings.values() if reading}
    answers = evidence({f"#{step['id']}": records[step["id"]] for step in steps}, limits)
    items = items_by_step(records)
    # A new plan does not repeat the items that a replaced step had finished.
    replaced = (name for name in items if name not in readings)
    texts = [account(records[name]) for name in replaced]
    for step in steps:
        record, reading = records[step["id"]], readings[step["id"]]
        answer = answers[f"#{step['id']}"]
        if "for_each" in step or "code" in step or edit_notice(record):
            texts.append(account(step))
        elif reading and reading.source in records:
            question, _ = with_short_results(reading.question, answers)
            texts.append(f"{question} {answer}{_proof(records[reading.source], answer, limit)}")
        elif step["id"] not in read:
            asked = display(step.get("goal")) or f"{record['tool']} {as_text(record['args'])} ="
            texts.append(f"{with_short_results(asked, answers)[0]} {answer}")
    return list(map(flexible, texts)) if sum(map(len, texts)) <= limits.evidence_chars else None


def _proof(source: Record, answer: str, limit: int) -> str:
    """A bare number has lost its unit, so what it was taken from is shown too."""
    if not (number := answer.replace(",", "")).lstrip("-").replace(".", "").isdecimal():
        return ""
    result = source.get("result")
    passages = map(as_text, result) if isinstance(result, list) else ()
    having = [text for text in passages if number in text.replace(",", "") and len(text) <= limit]
    whole = re.compile(rf"(?<![0-9]){re.escape(number)}(?![0-9])")  # 12 is in 2012 too
    having.sort(key=lambda text: not whole.search(text.replace(",", "")))
    return f" ({having[0] if having else source.get('summary') or shorten(result, limit)})"
