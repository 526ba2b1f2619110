"""Tools for a real server. Each call leaves a line in a journal that outlives the process."""

import os
import time
from pathlib import Path

from forethought import tool_options


def note(errand: str, text: str) -> str:
    """Write something down."""
    with Path(os.environ["SERVED_FOLDER"], errand).open("a") as journal:
        journal.write(f"{os.getpid()} {text}\n")
    return f"noted {text}"


def send(errand: str, text: str) -> str:
    """Send something, once a person agrees."""
    return note(errand, text)


@tool_options(read_only=True)
def look(errand: str, text: str) -> str:
    """Look something up."""
    return note(errand, text)


@tool_options(read_only=True, timeout=200)
def hold(errand: str, text: str) -> str:
    """Wait until the test says so."""
    result = note(errand, text)
    while not Path(os.environ["SERVED_FOLDER"], f"{errand}.go").exists():
        time.sleep(0.05)
    return result


TOOLS = [note, send, look, hold]
