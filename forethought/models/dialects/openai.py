"""OpenAI's two APIs, and the endpoints that imitate them."""

from __future__ import annotations

from dataclasses import replace

from forethought.models.dialects import PDF, PICTURES, Dialect, Invocation
from forethought.models.portable import DROPPED, make_portable
from forethought.models.providers import Rejected


def _prepare(call: Invocation) -> Invocation:
    """Recent models take tools on Chat Completions only if they do not reason."""
    limited = Rejected.TOOLS_WITH_REASONING in call.rejected
    effort = call.options.get("reasoning_effort") or call.chat.reasoning_effort
    if Rejected.CHAT_COMPLETIONS in call.rejected or (limited and effort):
        call = replace(call, chat=call.chat.model_copy(update={"use_responses_api": True}))
    elif limited and call.options.get("tools"):
        call = call.with_options(reasoning_effort="none")
    return (
        call.with_options(**{DROPPED: sorted(map(str, call.rejected))}) if call.rejected else call
    )


OPENAI = Dialect(
    authors=("openai",),
    adapt=make_portable,
    prepare=_prepare,
    says_why_it_ends=True,
    max_tools=128,
    media=(*PICTURES, PDF),
)
