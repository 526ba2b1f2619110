"""A finished plan as questions and answers, which is all that a small model's solver needs.

It copies ids and references into its answer, and takes figures from passages that no step used.
"""

from __future__ import annotations

import re

from forethought.models.prompt import Part, flexible
from forethought.plan.progress import steps_of
from forethought.plan.records import account, edit_notice, items_by_step, shown_result
from forethought.plan.references import display
from forethought.profiles.small.outline import as_reading, with_short_results
from forethought.state import Record, RunState
from forethought.text.values import as_text


def findings(state: RunState, limit: int) -> list[Part]:
    steps, records = steps_of(state), state["records"]
    readings = {step["id"]: as_reading(display(step.get("goal"))) for step in steps}
    read = {reading.source for reading in readings.values() if reading}
    answers = {f"#{step['id']}": shown_result(records[step["id"]], limit) for step in steps}
    items = items_by_step(records)
    # A new plan does not repeat the items that a replaced step had finished.
    replaced = (name for name in items if name not in readings)
    texts = [account(records[name], records[name], items[name], limit) for name in replaced]
    for step in steps:
        record, reading = records[step["id"]], readings[step["id"]]
        answer = answers[f"#{step['id']}"]
        if "for_each" in step or edit_notice(record):
            texts.append(account(step, record, items[step["id"]], limit))
        elif reading and reading.source in records:
            question, _ = with_short_results(reading.question, answers)
            texts.append(f"{question} {answer}{_proof(records[reading.source], answer, limit)}")
        elif step["id"] not in read:
            asked = display(step.get("goal")) or f"{record['tool']} {as_text(record['args'])} ="
            texts.append(f"{with_short_results(asked, answers)[0]} {answer}")
    return list(map(flexible, texts))


def _proof(source: Record, answer: str, limit: int) -> str:
    """A bare number has lost its unit, so what it was taken from is shown too."""
    if not (number := answer.replace(",", "")).lstrip("-").replace(".", "").isdecimal():
        return ""
    result = source.get("result")
    passages = map(as_text, result) if isinstance(result, list) else ()
    having = [text for text in passages if number in text.replace(",", "") and len(text) <= limit]
    whole = re.compile(rf"(?<![0-9]){re.escape(number)}(?![0-9])")  # 12 is in 2012 too
    having.sort(key=lambda text: not whole.search(text.replace(",", "")))
    return f" ({having[0] if having else shown_result(source, limit)})"
