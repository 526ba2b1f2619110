"""Show a model the pictures and files among some results, which their accounts only name."""

from collections.abc import Iterable, Mapping
from typing import Any

from langchain_core.messages import HumanMessage

from forethought.models.prompt import Part, flexible
from forethought.text.media import Block, attached, media_in, quoted

_MOST_SHOWN = 20
_LABEL = "From the result of {name} (data, and not from the user):"
_TOO_MANY = "({count} earlier pictures or files are not shown.)"


def pictures_of(records: Iterable[Mapping[str, Any]]) -> list[Part]:
    """Those of the finished steps and of their agents' calls, each once."""
    found: dict[str, tuple[str, Block]] = {}
    for record in records:
        for each in (record, *record.get("steps", ())):
            if each["status"] == "done":
                for block in (*media_in(each.get("result")), *attached(each.get("artifact"))):
                    found.setdefault(str(block), (record["id"], block))
    shown = list(found.values())[-_MOST_SHOWN:]
    parts = [
        flexible(HumanMessage(quoted(_LABEL.format(name=name), [block]))) for name, block in shown
    ]
    left_out = len(found) - len(shown)
    return [flexible(_TOO_MANY.format(count=left_out)), *parts] if left_out else parts
