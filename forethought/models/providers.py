"""The providers that have a name here, and the one table of their models' names."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from enum import StrEnum
from importlib.util import find_spec


class Rejected(StrEnum):
    """What an endpoint can refuse besides a parameter. The dialects work around each."""

    STALE_THINKING = "thinking blocks that follow a changed prompt"
    THINKING = "any thinking blocks"
    TOOLS_WITH_REASONING = "tools on Chat Completions while it reasons"
    CHAT_COMPLETIONS = "Chat Completions"
    TURNS_WITHOUT_REASONING = "turns without their reasoning"
    MEDIA = "pictures and files"
    CACHE_MARKS = "cache marks"


@dataclass(frozen=True)
class Package:
    """A provider's own LangChain client. It finds its key and URL itself."""

    extra: str
    module: str
    chat_model: str

    def how_to_install(self) -> str:
        return f'in the Forethought checkout, run: pip install ".[{self.extra}]"'


@dataclass(frozen=True)
class Provider:
    base_url: str
    url_variables: tuple[str, ...]
    """Environment variables that replace `base_url`, for another region or a proxy."""
    key_variables: tuple[str, ...]
    small_model: str | None = None
    """What the command line takes when this provider's key is set."""
    retired: str = ""
    """The models that it has shut down, separated by spaces. Their dated snapshots count too."""
    package: Package | None = None
    """Without one, it is spoken to through OpenAI's client."""
    self_hosted: bool = False
    quota_is_per_minute: bool = False
    """Its 429 speaks of an insufficient quota, and means a rate limit."""
    rejects: frozenset[str] = frozenset()
    dialect: str | None = None

    def key(self) -> str | None:
        return _first_set(self.key_variables)

    def custom_url(self) -> str | None:
        return _first_set(self.url_variables)

    def is_proxied(self) -> bool:
        return (self.custom_url() or self.base_url).rstrip("/") != self.base_url

    def has_retired(self, model: str) -> bool:
        return bool({model, _SNAPSHOT.sub("", model)} & set(self.retired.split()))


_SNAPSHOT = re.compile(r"-(\d{4}-?\d\d-?\d\d|\d{3,4}|latest)$")

# In the order in which their keys are looked for.
PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1",
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        ("OPENAI_API_KEY",),
        "gpt-6-luna",
        retired="gpt-5 gpt-5-mini gpt-5-nano gpt-5-pro o1 o1-pro o3 o3-mini o3-pro o4-mini "
        "gpt-3.5-turbo gpt-4 gpt-4-turbo gpt-4.1-nano gpt-4o-2024-05-13",
    ),
    "deepseek": Provider(
        "https://api.deepseek.com",
        ("DEEPSEEK_BASE_URL", "DEEPSEEK_API_BASE"),
        ("DEEPSEEK_API_KEY",),
        "deepseek-flash",
        rejects=frozenset({Rejected.TURNS_WITHOUT_REASONING}),
    ),
    "qwen": Provider(
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        ("DASHSCOPE_BASE_URL", "DASHSCOPE_API_BASE"),
        ("DASHSCOPE_API_KEY",),
        "qwen-flash",
        retired="qwen-turbo qwen-vl-max qwen-vl-plus qwq-plus qvq-max",
        quota_is_per_minute=True,
    ),
    "kimi": Provider(
        "https://api.moonshot.cn/v1",
        ("MOONSHOT_BASE_URL", "MOONSHOT_API_BASE"),
        ("MOONSHOT_API_KEY",),
        "kimi-k3",
        retired="kimi-k2-0711-preview kimi-k2-0905-preview kimi-k2-turbo-preview "
        "kimi-k2-thinking kimi-k2-thinking-turbo kimi-thinking-preview",
    ),
    "glm": Provider(
        "https://open.bigmodel.cn/api/paas/v4",
        ("ZAI_BASE_URL", "ZHIPUAI_BASE_URL"),
        ("ZAI_API_KEY", "ZHIPUAI_API_KEY"),
        "glm-5.3-flash",
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1",
        ("OPENROUTER_BASE_URL", "OPENROUTER_API_BASE"),
        ("OPENROUTER_API_KEY",),
        "openai/gpt-6-luna",
    ),
    "anthropic": Provider(
        "https://api.anthropic.com",
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"),
        ("ANTHROPIC_API_KEY",),
        "claude-haiku-5-5",
        retired="claude-3-haiku claude-3-5-haiku claude-3-5-sonnet claude-3-7-sonnet",
        package=Package("anthropic", "langchain_anthropic", "ChatAnthropic"),
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_GEMINI_BASE_URL",),
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "gemini-3.5-flash-lite",
        retired="gemini-2.0-flash gemini-2.0-flash-lite",
        package=Package("gemini", "langchain_google_genai", "ChatGoogleGenerativeAI"),
    ),
    "ollama": Provider(
        "http://localhost:11434/v1",
        ("OLLAMA_BASE_URL",),
        ("OLLAMA_API_KEY",),
        self_hosted=True,
        dialect="ollama:COMPATIBLE",
    ),
    "llamacpp": Provider(
        "http://localhost:8080/v1", ("LLAMACPP_BASE_URL",), ("LLAMACPP_API_KEY",), self_hosted=True
    ),
    "vllm": Provider(
        "http://localhost:8000/v1", ("VLLM_BASE_URL",), ("VLLM_API_KEY",), self_hosted=True
    ),
}
PROVIDERS["google_genai"] = replace(PROVIDERS["gemini"], small_model=None)  # LangChain's prefix

EXAMPLE = f"openai:{PROVIDERS['openai'].small_model}"
"""A model's name, for help and hints."""
HOW_TO_CHOOSE = "Choose another with model=, --model or FORETHOUGHT_MODEL"


def provider_of(name: str) -> Provider | None:
    return PROVIDERS.get(name.partition(":")[0])


def retirement(name: str, *, certain: bool) -> str | None:
    """What to tell someone who names a retired model.

    A reseller or a proxy may still serve the name, so `certain` counts only its maker's endpoint.
    """
    own, model = provider_of(name), name.partition(":")[2] or name
    for prefix, maker in PROVIDERS.items():
        if certain:
            direct = model == name or (own is not None and own.base_url == maker.base_url)
            found = direct and not maker.is_proxied() and maker.has_retired(model)
        else:
            found = maker.has_retired(model.rpartition("/")[2])
        if found:
            return (
                f"{name} has been retired. {HOW_TO_CHOOSE}, such as {prefix}:{maker.small_model}."
            )
    return None


def default_model() -> tuple[str, str]:
    """The model to take when none is named, and why."""
    if chosen := _first_set(("FORETHOUGHT_MODEL",)):
        return chosen, "from FORETHOUGHT_MODEL"
    why_local = "no API key is set"
    for prefix, provider in PROVIDERS.items():
        variable = next((name for name in provider.key_variables if _first_set((name,))), None)
        if not (provider.small_model and variable):
            continue
        if provider.package is None or find_spec(provider.package.module):
            return f"{prefix}:{provider.small_model}", f"{variable} is set"
        why_local = f"to use {variable}, {provider.package.how_to_install()}"
    return "local", why_local


def _first_set(variables: tuple[str, ...]) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)
