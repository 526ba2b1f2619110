"""A run's plan as boxes in layers. Steps that were replaced, and an agent's calls, have one too."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from unicodedata import east_asian_width

from forethought.comparison.page.recorded import Data, RecordedRun
from forethought.comparison.page.rows import arguments_in_words, one_line
from forethought.plan.steps import dependencies, in_dependency_order, referred_to

_COLUMNS_SEEN = 40
"""How much of its caption a box shows at least. A Chinese character takes two."""
_OPENING, _LEAD = 13, 6
_CAPTION_CHARS, _COMPARED_CHARS = 120, 20_000


def boxes_of(run: RecordedRun, rows: Sequence[Data]) -> list[Data]:
    """`rows` are those at the top of the timeline, in order."""
    by_key = {row["key"]: row for row in rows}
    boxes: dict[str, Data] = {}
    for step in in_dependency_order([s for name, s in run.planned.items() if name in by_key]):
        after = [name for name in dependencies(step) if name in boxes]
        uses = set(referred_to(step))
        boxes[step["id"]] = {
            "key": step["id"],
            "fedBy": [name for name in after if name in uses],
            "waitsFor": [name for name in after if name not in uses],
            "layer": max((boxes[name]["layer"] + 1 for name in after), default=0),
        }
    # With no plan to say more, the calls between two model calls are one layer.
    layer = max((box["layer"] + 1 for box in boxes.values()), default=0)
    is_used = False
    for row in rows:
        if row["kind"] == "model":
            layer, is_used = layer + is_used, False
        elif row["key"] not in boxes and (row["kind"] == "tool" or row["key"] in run.replaced):
            boxes[row["key"]] = {"key": row["key"], "fedBy": [], "waitsFor": [], "layer": layer}
            is_used = True
    captions = _captions(run, [by_key[key] for key in boxes])
    return [{**box, "caption": captions[key]} for key, box in boxes.items()]


def _captions(run: RecordedRun, rows: Sequence[Data]) -> dict[str, str]:
    """For each row, words that tell it from the others of its tool or kind."""
    alike = defaultdict(list)
    for row in rows:
        step = run.steps.get(row["key"], {})
        alike[row["kind"], step.get("tool")].append((row, step))
    captions: dict[str, str] = {}
    for group in alike.values():
        first = group[0][1].get("args") or {}
        common = {
            name
            for name, value in first.items()
            if all((step.get("args") or {}).get(name) == value for _, step in group)
        }
        texts = {row["key"]: _words(row, step, common) for row, step in group}
        captions |= _from_first_difference(texts)
    return captions


def _words(row: Data, step: Data, common: set[str]) -> str:
    if row["kind"] == "tool" and step:
        args = sorted((step.get("args") or {}).items(), key=lambda pair: pair[0] in common)
        return one_line(arguments_in_words(dict(args)), _COMPARED_CHARS)
    if row["kind"] == "code":
        return one_line(step.get("goal") or row["code"], _COMPARED_CHARS)
    return one_line(row["about"] or step.get("goal") or "", _COMPARED_CHARS)


def _from_first_difference(texts: dict[str, str]) -> dict[str, str]:
    """Cut out of each text what it shares with another, if a box would show nothing else."""
    shared = dict.fromkeys(texts.values(), 0)
    for pair in pairwise(sorted(shared)):
        differing = (n for n, (a, b) in enumerate(zip(*pair, strict=False)) if a != b)
        length = next(differing, len(pair[0]))
        for text in pair:
            shared[text] = max(shared[text], length)

    def cut(text: str) -> str:
        opening = text[: min(shared[text], _COLUMNS_SEEN)]
        if sum(1 + (east_asian_width(each) in "WF") for each in opening) < _COLUMNS_SEEN:
            return text
        start = shared[text] - _LEAD
        start = text.rfind(" ", start - _LEAD, start + 1) + 1 or start
        return f"{text[:_OPENING]}… {text[start:]}" if start > _OPENING else text

    return {key: one_line(cut(text), _CAPTION_CHARS) for key, text in texts.items()}
