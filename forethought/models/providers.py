"""The OpenAI-compatible endpoints that have a name here."""

from __future__ import annotations

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    base_url: str
    url_variables: tuple[str, ...]
    """Environment variables that replace `base_url`, for another region or a proxy."""
    key_variables: tuple[str, ...]
    small_model: str | None = None
    """What the command line takes when this provider's key is set."""
    self_hosted: bool = False
    quota_is_per_minute: bool = False
    """Its 429 speaks of an insufficient quota, and means a rate limit."""

    def key(self) -> str | None:
        return _first_set(self.key_variables)

    def custom_url(self) -> str | None:
        return _first_set(self.url_variables)


PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1",
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        ("OPENAI_API_KEY",),
        "gpt-5-mini",
    ),
    "deepseek": Provider(
        "https://api.deepseek.com",
        ("DEEPSEEK_BASE_URL", "DEEPSEEK_API_BASE"),
        ("DEEPSEEK_API_KEY",),
        "deepseek-flash",
    ),
    "qwen": Provider(
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        ("DASHSCOPE_BASE_URL", "DASHSCOPE_API_BASE"),
        ("DASHSCOPE_API_KEY",),
        "qwen-flash",
        quota_is_per_minute=True,
    ),
    "kimi": Provider(
        "https://api.moonshot.cn/v1",
        ("MOONSHOT_BASE_URL", "MOONSHOT_API_BASE"),
        ("MOONSHOT_API_KEY",),
        "kimi-k2.6",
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
        "openai/gpt-5-mini",
    ),
    "ollama": Provider(
        "http://localhost:11434/v1", ("OLLAMA_BASE_URL",), ("OLLAMA_API_KEY",), self_hosted=True
    ),
    "vllm": Provider(
        "http://localhost:8000/v1", ("VLLM_BASE_URL",), ("VLLM_API_KEY",), self_hosted=True
    ),
}


def default_model() -> tuple[str, str]:
    """The model to take when none is named, and why."""
    if chosen := _first_set(("FORETHOUGHT_MODEL",)):
        return chosen, "from FORETHOUGHT_MODEL"
    for prefix, provider in PROVIDERS.items():
        variable = next((name for name in provider.key_variables if _first_set((name,))), None)
        if provider.small_model and variable:
            return f"{prefix}:{provider.small_model}", f"{variable} is set"
    return "local", "no API key is set"


def _first_set(variables: tuple[str, ...]) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)
