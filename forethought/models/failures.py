"""What a provider's error means, in any provider's words."""

from __future__ import annotations

import re
from enum import Enum, auto
from json import JSONDecodeError

from langchain_core import exceptions

from forethought.errors import ForethoughtError, ModelAccessError, ProviderError
from forethought.models.providers import HOW_TO_CHOOSE, Rejected, provider_of, retirement
from forethought.runtime import faults
from forethought.runtime.modes import TimedOut


class Failure(Enum):
    OVERFLOW = auto()
    REFUSAL = auto()
    TRANSIENT = auto()
    RATE_LIMIT = auto()
    NO_TOOLS = auto()
    BAD_CALL = auto()
    KEY = auto()
    CREDIT = auto()
    UNKNOWN_MODEL = auto()
    OTHER = auto()


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


_OVERFLOW = _any_of(
    r"context.?(length|window|size|limit).{0,30}(exceed|is\b|of\b)",
    r"exceed(s|ed|ing)?[\w '-]{0,50}(context|token limit|max.{0,20}(length|tokens))",
    r"(maximum|max).{0,10}(context|prompt|model|input).len",
    r"range of input length",
    r"\b(prompt|input|messages|request)\b[\w ]{0,20}too (long|large)",
    r"\b(input|prompt)\b.{0,30}(length|tokens?).{0,60}(exceed|must be|longer than)",
    r"too many.{0,10}tokens|reduce the length",
    r"no user query found",  # Ollama has dropped the question to fit its context
    r"(上下文|输入|prompt).{0,12}(超长|过长|超过|超出)|(超过|超出).{0,12}(上下文|长度)",
)
_REFUSAL = _any_of(
    r"content exists risk|content.?(filter|policy|management)|data.?inspection.?failed",
    r"inappropriate content|high risk|moderation|(input|prompt).{0,20}flagged|"
    r"unsafe or sensitive|敏感内容",
)
_CREDIT = _any_of(
    r"insufficient.?(balance|credits)|arrearage|余额不足|free allocated quota",
    r"credit balance is too low|credits are depleted",
)
# OpenAI's words for an empty account. Qwen and Gemini use them for a limit per minute.
_QUOTA = _any_of(r"insufficient.?quota|exceeded.{0,15}current.quota")
_PER_MINUTE = _any_of(r"resource_exhausted|#token-limit|allocated quota")
_THROTTLED = _any_of(r"throttling|rate_limit_(error|exceeded)", _PER_MINUTE.pattern)
_KEY = _any_of(r"api_key_invalid|api key not valid|no api key|NoCredentialsError")
_BAD_CALL = _any_of(
    r"tool_use_failed|malformed_tool_use|invalid sequence as part of tool|error parsing tool call"
)
_FAULT_IN_STREAM = _any_of(r"(internalServer|serviceUnavailable|modelStreamError)Exception")
_UNKNOWN_MODEL = _any_of(
    r"model.{0,80}(not.found|not exist|不存在)|(unknown|invalid|not a valid|no such) model",
    r"model.{0,80}has (been (deprecated|retired|shut down)|reached the end of its life)",
)
_NO_TOOLS = _any_of(
    r"(not|n't) support.{0,12}(tool|function)s?\b|no endpoints.{0,30}support tool",
    r"(tool|function).?(s|use|calling|calls).{0,12}not supported|enable-auto-tool-choice",
)
_CONSTRAINT = _any_of(r"grammar|structured.?output|json.?schema|response_format|invalid format")
_OPTIONAL_PARAMETERS = (
    *("temperature", "top_p", "stop", "stream_options", "tool_choice", "parallel_tool_calls"),
    *("presence_penalty", "frequency_penalty", "seed", "response_format", "max_tokens"),
    "reasoning_content",
)
_REJECTION = _any_of(
    r"unsupported|not support|invalid|unknown|unrecognized|not (allowed|permitted)",
    r"only|unavailable|too large|不支持",
)
# Where two match, the second is tried if the first did not help.
_REJECTED = {
    Rejected.STALE_THINKING: _any_of(r"bound to a different conversation"),
    Rejected.THINKING: _any_of(
        r"bound to a different conversation|signature.{0,5} in .?thinking",
        r"block_binding|thinking-binding|invalid beta flag|item with id .rs_\w+. not found",
    ),
    Rejected.TOOLS_WITH_REASONING: _any_of(r"tools with reasoning_effort"),
    Rejected.CHAT_COMPLETIONS: _any_of(
        r"tools with reasoning_effort|reasoning_effort.{0,30}not support.{0,5}none",
        r"only supported in v1/responses",
    ),
    Rejected.TURNS_WITHOUT_REASONING: _any_of(
        r"reasoning_content.{0,60}(passed back|is missing)|missing.{0,5}reasoning_content"
    ),
    Rejected.MEDIA: _any_of(
        r"unknown variant .(image_url|file)|image_url is only supported|not a multimodal model",
        r"(not|n't|that) support.{0,12}(image input|images|vision|multimodal)",
        r"required for image input|image input is not supported",
    ),
    Rejected.CACHE_MARKS: _any_of(r"cache_control"),
}


def classify(error: Exception, model: str = "") -> Failure:
    status, words = _status(error), words_of(error)
    provider = provider_of(model)
    quota_passes = _PER_MINUTE.search(words) or (provider and provider.quota_is_per_minute)
    spent = _CREDIT.search(words) or (_QUOTA.search(words) and not quota_passes)
    if status == 402 or (spent and faults.retry_after(error) is None):
        return Failure.CREDIT
    # Before overflow, which "too many tokens a minute" is not. In a stream there is no status.
    if status == 429 or isinstance(error, exceptions.ModelRateLimitError):
        return Failure.RATE_LIMIT
    if (status is None and _THROTTLED.search(words)) or "ThrottlingException" in words:
        return Failure.RATE_LIMIT
    unknown_caller = isinstance(error, exceptions.ModelAuthenticationError) or _KEY.search(words)
    if status == 401 or unknown_caller:
        return Failure.KEY
    if _BAD_CALL.search(words):
        return Failure.BAD_CALL
    overflow = isinstance(error, exceptions.ContextOverflowError) or status == 413
    if status != 403 and (overflow or _OVERFLOW.search(words)):  # llama.cpp says it with a 500
        return Failure.OVERFLOW
    if (status and status >= 500) or _FAULT_IN_STREAM.search(words):
        return Failure.TRANSIENT
    if isinstance(error, exceptions.ModelRefusalError) or _REFUSAL.search(words):
        return Failure.REFUSAL
    if status == 403:
        return Failure.KEY
    if _NO_TOOLS.search(words):
        return Failure.NO_TOOLS
    if status == 404 or _UNKNOWN_MODEL.search(words):
        return Failure.UNKNOWN_MODEL
    garbled = isinstance(error, JSONDecodeError) or "No generations found" in words
    in_stream = status is None and any(kind.__name__ == "APIError" for kind in type(error).__mro__)
    transient = getattr(error, "is_retryable", False) or faults.is_transient(error)
    if transient or garbled or in_stream or isinstance(error, TimedOut):
        return Failure.TRANSIENT
    return Failure.OTHER


def rejected_parameter(error: Exception, dropped: frozenset[str]) -> str | None:
    """The optional parameter, or the member of `Rejected`, that an error complains of."""
    if classify(error) in (Failure.OVERFLOW, Failure.REFUSAL, Failure.BAD_CALL, Failure.NO_TOOLS):
        return None  # these can name a parameter in passing
    words = words_of(error)
    if complaints := [name for name, pattern in _REJECTED.items() if pattern.search(words)]:
        return next((name for name in complaints if name not in dropped), None)
    if _status(error) not in (400, 422) or not _REJECTION.search(words):
        return None
    words = re.sub(r"\breasoning(_details|(?=['\"`]))", "reasoning_content", words)
    named = (name for name in _OPTIONAL_PARAMETERS if re.search(rf"\b{name}\b", words))
    return next((name for name in named if name not in dropped), None)


def rejects_constraint(error: Exception) -> bool:
    """Whether the server cannot follow a request's grammar or schema. It may do without."""
    return _status(error) in (400, 422, 500) and bool(_CONSTRAINT.search(words_of(error)))


def cannot_stream(error: Exception) -> bool:
    """The endpoint refused to stream, or sent a whole reply instead."""
    words = words_of(error)
    refused = _status(error) in (400, 403, 422, 501) and "stream" in words.lower()
    return refused or isinstance(error, NotImplementedError) or "No generations found" in words


def explain(failure: Failure, error: Exception, model: str, attempts: int) -> ForethoughtError:
    said = " ".join(faults.describe(error).split())[:400]
    provider = provider_of(model)
    if failure is Failure.KEY:
        key = provider.key_variables[0] if provider else "the API key"
        return ModelAccessError(f"{model} refused the key. Check {key}. ({said})")
    if failure is Failure.CREDIT:
        return ModelAccessError(f"The account for {model} has no credit left. Add some. ({said})")
    if failure is Failure.UNKNOWN_MODEL:
        advice = retirement(model, certain=False) or (
            f"Check the name and the base URL. It may have been retired. {HOW_TO_CHOOSE}."
        )
        return ModelAccessError(f"The endpoint does not know {model}. {advice} ({said})")
    if failure is Failure.NO_TOOLS:
        return ProviderError(f'{model} takes no native tools. Use protocol="text". ({said})')
    if failure is Failure.RATE_LIMIT:
        return ProviderError(
            f"{model} is unavailable, as its rate limit did not lift (attempts: {attempts}). "
            f"Try later; with a checkpointer, invoke(None, config) resumes. ({said})"
        )
    if failure is Failure.TRANSIENT:
        return ProviderError(
            f"{model} is unavailable (attempts: {attempts}). Check the base URL and the "
            f"connection, or try later; with a checkpointer, invoke(None, config) resumes. ({said})"
        )
    return ProviderError(f"{model} rejected the request. Check its options. ({said})")


def _status(error: Exception) -> int | None:
    """Gemini's adapter leaves the status on the error that it wraps."""
    return faults.status_of(error) or faults.status_of(error.__cause__ or error)


def words_of(error: Exception) -> str:
    return f"{faults.describe(error)[:2000]} {str(getattr(error, 'body', None) or '')[:2000]}"
