"""What a provider's error means, in any provider's words."""

from __future__ import annotations

import re
from enum import Enum, auto
from json import JSONDecodeError

from langchain_core import exceptions

from forethought.errors import ForethoughtError, ModelAccessError, ProviderError
from forethought.models.catalog import Model
from forethought.models.providers import PROVIDERS
from forethought.runtime import faults
from forethought.runtime.modes import TimedOut


class Failure(Enum):
    OVERFLOW = auto()
    REFUSAL = auto()
    PASSING = auto()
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
    r"(上下文|输入|prompt).{0,12}(超长|过长|超过|超出)|(超过|超出).{0,12}(上下文|长度)",
)
_REFUSAL = _any_of(
    r"content exists risk|content.?(filter|policy|management)|data.?inspection.?failed",
    r"inappropriate content|high risk|moderation|(input|prompt).{0,20}flagged|"
    r"unsafe or sensitive|敏感内容",
)
_CREDIT = _any_of(
    r"insufficient.?(quota|balance|credits)|exceeded.{0,15}current.quota|arrearage|余额不足"
)
_UNKNOWN_MODEL = _any_of(
    r"model.{0,80}(not.found|not exist|不存在)|(unknown|invalid|not a valid|no such) model"
)
_NO_TOOLS = _any_of(
    r"(not|n't) support.{0,12}(tool|function)s?\b|no endpoints.{0,30}support tool",
    r"(tool|function).?(s|use|calling|calls).{0,12}not supported|enable-auto-tool-choice",
)
_OPTIONAL_PARAMETERS = (
    *("temperature", "top_p", "stop", "stream_options", "tool_choice", "parallel_tool_calls"),
    *("presence_penalty", "frequency_penalty", "seed", "response_format", "max_tokens"),
    "reasoning_content",
)
_REJECTION = _any_of(
    r"unsupported|not support|invalid|unknown|unrecognized|not (allowed|permitted)",
    r"only|unavailable|too large|不支持",
)


def classify(error: Exception) -> Failure:
    status, words = faults.status_of(error), _words(error)
    if status == 402 or (_CREDIT.search(words) and faults.retry_after(error) is None):
        return Failure.CREDIT
    if status == 429:  # "too many tokens a minute" is no overflow
        return Failure.PASSING
    if status == 401 or isinstance(error, exceptions.ModelAuthenticationError):
        return Failure.KEY
    overflow = isinstance(error, exceptions.ContextOverflowError) or status == 413
    if status != 403 and (overflow or _OVERFLOW.search(words)):  # llama.cpp says it with a 500
        return Failure.OVERFLOW
    if status and status >= 500:
        return Failure.PASSING
    if isinstance(error, exceptions.ModelRefusalError) or _REFUSAL.search(words):
        return Failure.REFUSAL
    if status == 403:
        return Failure.KEY
    if "tool_use_failed" in words:
        return Failure.BAD_CALL
    if _NO_TOOLS.search(words):
        return Failure.NO_TOOLS
    if status == 404 or _UNKNOWN_MODEL.search(words):
        return Failure.UNKNOWN_MODEL
    garbled = isinstance(error, JSONDecodeError) or "No generations found" in words
    in_stream = status is None and any(kind.__name__ == "APIError" for kind in type(error).__mro__)
    passing = getattr(error, "is_retryable", False) or faults.is_passing(error)
    if passing or garbled or in_stream or isinstance(error, TimedOut):
        return Failure.PASSING
    return Failure.OTHER


def rejected_parameter(error: Exception, dropped: frozenset[str]) -> str | None:
    """The optional parameter that a bad request complains of."""
    words = _words(error)
    if faults.status_of(error) not in (400, 422) or not _REJECTION.search(words):
        return None
    named = (name for name in _OPTIONAL_PARAMETERS if re.search(rf"\b{name}\b", words))
    return next((name for name in named if name not in dropped), None)


def cannot_stream(error: Exception) -> bool:
    """The endpoint refused to stream, or sent a whole reply instead."""
    words = _words(error)
    refused = faults.status_of(error) in (400, 403, 422, 501) and "stream" in words.lower()
    return refused or isinstance(error, NotImplementedError) or "No generations found" in words


def explain(failure: Failure, error: Exception, model: Model, attempts: int) -> ForethoughtError:
    said = " ".join(faults.describe(error).split())[:400]
    provider = PROVIDERS.get(model.name.partition(":")[0])
    if failure is Failure.KEY:
        key = provider.key_variables[0] if provider else "the API key"
        return ModelAccessError(f"{model.name} refused the key. Check {key}. ({said})")
    if failure is Failure.CREDIT:
        return ModelAccessError(
            f"The account for {model.name} has no credit left. Add some. ({said})"
        )
    if failure is Failure.UNKNOWN_MODEL:
        return ModelAccessError(
            f"The endpoint does not know {model.name}. Check the name and the base URL. ({said})"
        )
    if failure is Failure.NO_TOOLS:
        return ProviderError(f'{model.name} takes no native tools. Use protocol="text". ({said})')
    if failure is Failure.PASSING:
        return ProviderError(
            f"{model.name} is unavailable (attempts: {attempts}). Check the base URL and the "
            f"connection, or try later; with a checkpointer, invoke(None, config) resumes. ({said})"
        )
    return ProviderError(f"{model.name} rejected the request. Check its options. ({said})")


def _words(error: Exception) -> str:
    return f"{faults.describe(error)[:2000]} {str(getattr(error, 'body', None) or '')[:2000]}"
