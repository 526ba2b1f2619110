"""A request's system message: our sections, and the user's prompt, which middleware can change."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from langchain_core.messages import BaseMessage, SystemMessage

from forethought.models.prompt import Part, blocks_of


@dataclass(frozen=True, kw_only=True)
class Instructions(Part):
    """The system message, and the turns of an example."""

    before: Sequence[str]
    users: SystemMessage | None
    stored: Sequence[str]
    """The texts of the conversation's own system messages."""
    after: str

    @classmethod
    def of(
        cls,
        before: Sequence[str],
        users: SystemMessage | None,
        stored: Sequence[str],
        after: str,
        turns: Sequence[BaseMessage],
    ) -> "Instructions":
        head, tail = (
            "\n\n".join(filter(None, sections)) for sections in (before, [*stored, after])
        )
        own = users.content if users else ""
        if isinstance(own, list) and not all(map(_is_bare_text, own)):
            content: str | list[Any] = blocks_of(head or [], own, tail or [])
        else:  # some chat templates take only a text
            content = "\n\n".join(filter(None, [head, str(users.text) if users else "", tail]))
        message = users.model_copy(update={"content": content}) if users else _system(str(content))
        return cls(
            (message, *turns), fixed=True, before=before, users=users, stored=stored, after=after
        )

    def with_users(self, users: SystemMessage | None) -> "Instructions":
        return self.of(self.before, users, self.stored, self.after, self.messages[1:])

    def with_stored(self, stored: Sequence[str]) -> "Instructions":
        return self.of(self.before, self.users, stored, self.after, self.messages[1:])


@lru_cache(maxsize=32)
def _system(text: str) -> SystemMessage:
    """A message is slow to make, and a role's instructions are the same from call to call."""
    return SystemMessage(text)


def _is_bare_text(block: Any) -> bool:
    return isinstance(block, str) or block.keys() == {"type", "text"}
