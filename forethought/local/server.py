"""llama.cpp's server, inside this process, on loopback and behind a random key."""

from __future__ import annotations

import asyncio
import atexit
import os
import secrets
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import openai
import xllamacpp
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from forethought.errors import ConfigurationError, ModelAccessError
from forethought.local.notices import Watch, telling
from forethought.local.prefixes import Prefixes
from forethought.runtime.folders import cache_folder
from forethought.runtime.threads import in_thread

_CONTEXT_TOKENS = 16384
_REPLY_TOKENS = 1024
_BATCH_TOKENS = 256  # the server answers, or drops a cancelled call, only between batches

_starting = threading.Lock()
_servers: dict[Path, tuple[Any, str]] = {}
atexit.register(_servers.clear)
_helpers: dict[Path, tuple[Watch, Prefixes]] = {}
_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def serve(path: Path) -> ChatOpenAI:
    """A client for the model in `path`. One server for each file lives as long as the program."""
    with _starting:
        if path not in _servers:
            with telling(lambda: f"Still loading {path}."):
                _servers[path] = _start(path)
        server, key = _servers[path]
        if path not in _helpers:
            url = server.listening_address
            _helpers[path] = Watch(url, key), Prefixes(url, key, path, _prefix_folder())
        watch, prefixes = _helpers[path]

    def before(request: httpx.Request) -> None:
        watch.called()
        prefixes.prepare(request.content)

    async def abefore(request: httpx.Request) -> None:
        await asyncio.wrap_future(in_thread(partial(before, request)))

    return ChatOpenAI(
        model=path.stem,
        base_url=f"{server.listening_address}/v1",
        api_key=SecretStr(key),
        temperature=0,
        max_completion_tokens=_REPLY_TOKENS,
        # Parallel steps queue for the one slot, and a CPU reads slowly.
        timeout=3600,
        use_responses_api=False,
        extra_body={"chat_template_kwargs": {"enable_thinking": False}},
        # A proxy from the environment must not see loopback traffic or the key.
        openai_proxy=None,
        http_client=openai.DefaultHttpxClient(trust_env=False, event_hooks={"request": [before]}),
        http_async_client=openai.DefaultAsyncHttpxClient(
            trust_env=False, event_hooks={"request": [abefore]}
        ),
    )


def file_at(base_url: str) -> Path | None:
    served = {f"{server.listening_address}/v1": path for path, (server, _) in _servers.items()}
    return served.get(base_url.rstrip("/"))


def _prefix_folder() -> Path:
    return cache_folder() / "prompts"


def _start(path: Path) -> tuple[Any, str]:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ModelAccessError(f"{path} is not a GGUF model file.")
    key = secrets.token_urlsafe(32)
    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.cors_origins, params.cors_origins_explicit = "http://127.0.0.1", True
    params.cors_credentials = params.ui = params.warmup = False
    params.endpoint_slots = True
    with suppress(OSError):  # with no such folder, examples are read in each process
        _prefix_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        params.slot_save_path = f"{_prefix_folder()}{os.sep}"
    if on_cpu := all(device["name"] in ("CPU", "BLAS") for device in xllamacpp.get_device_info()):
        params.n_batch = _BATCH_TOKENS
    params.n_ctx, params.cache_ram_mib = _CONTEXT_TOKENS, 2048
    params.verbosity = -1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = thread_count()
    # As many layers as a GPU has room for, if the wheel has a backend for one.
    params.n_gpu_layers, params.fit_params = -1, True
    if on_cpu:
        # On a CPU, flash attention slows each token far more as the prompt grows.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    try:
        return xllamacpp.Server(params), key
    except Exception as error:
        raise ModelAccessError(
            f"llama.cpp could not load {path}: {error}. If the file is damaged, delete it and "
            "fetch it again."
        ) from error


def thread_count() -> int:
    """Choose how many threads llama.cpp gets. One too many slows them all."""
    if chosen := os.environ.get("FORETHOUGHT_THREADS", "").strip():
        if not chosen.isdecimal() or int(chosen) < 1:
            raise ConfigurationError(f"FORETHOUGHT_THREADS must be 1 or more, not {chosen!r}.")
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Beyond a few, the count is mostly hyper-threads.
    count = max(min(cores or 1, 4), (cores or 1) // 2)
    # A container sees all of its host's cores, and may use only its quota.
    with suppress(OSError, ValueError):
        quota, period = map(int, _QUOTA.read_text(encoding="ascii").split())
        return max(min(count, quota // period), 1)
    return count
