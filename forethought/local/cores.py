"""How many threads llama.cpp gets. They wait for each other, so one too many slows them all."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from forethought.errors import ConfigurationError

_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def thread_count() -> int:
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
