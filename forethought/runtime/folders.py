"""Where Forethought keeps what it can make again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    chosen = os.environ.get("FORETHOUGHT_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("forethought")
