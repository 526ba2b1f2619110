"""A model that runs in this process on llama.cpp."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from langchain_core.language_models import BaseChatModel

from forethought.errors import ModelAccessError

DEFAULT_REPO = "HuggingFaceTB/SmolLM3-3B"
EXAMPLE = "example"
"""The `name` of the message that ends a prompt's examples. All up to it is kept on disk."""
_NEEDED = ("xllamacpp", "gguf", "huggingface_hub", "filelock", "ml_dtypes", "safetensors")


def open_local(source: str) -> BaseChatModel:
    """Fetch the model if need be, and start it. `source` is a hub repository or a GGUF file."""
    if missing := [module for module in _NEEDED if find_spec(module) is None]:
        raise ModelAccessError(
            f"The local model needs the extra forethought[local] ({missing[0]} is missing). "
            'In the Forethought checkout, run: pip install ".[local]"'
        )
    # OpenMP reads this as it loads. A thread that spins while it waits for one without a core
    # keeps that one from getting a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    from forethought.local.fetch import find_gguf
    from forethought.local.server import serve

    return serve(find_gguf(DEFAULT_REPO + source if source[:1] in ("", "@") else source))


def schema_grammar(schema: dict[str, Any]) -> str | None:
    """A JSON Schema as GBNF, or None for one that llama.cpp cannot follow."""
    import xllamacpp

    with suppress(Exception):
        return str(xllamacpp.json_schema_to_grammar(json.dumps(schema)))
    return None
