"""What an endpoint can turn out not to take, other than a parameter."""

from enum import StrEnum


class Rejected(StrEnum):
    """`failures` reads these from errors, and the dialects work around them."""

    STALE_THINKING = "thinking blocks that follow a changed prompt"
    THINKING = "any thinking blocks"
    TOOLS_WITH_REASONING = "tools on Chat Completions while it reasons"
    CHAT_COMPLETIONS = "Chat Completions"
    TURNS_WITHOUT_REASONING = "turns without their reasoning"
    MEDIA = "pictures and files"
    CACHE_MARKS = "cache marks"
