"""Start programs, and stop the same ones again."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LOOPBACK = "127.0.0.1"

_START_SECONDS = 120
_STOP_SECONDS = 45  # Aegra gives its runs 30 to finish


class CannotServe(Exception):
    """Shown as one line."""


@dataclass(frozen=True)
class Program:
    name: str
    process: subprocess.Popen[bytes]
    log: Path

    @property
    def ended(self) -> bool:
        return self.process.poll() is not None

    def wait_until(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not ready():
            if self.ended or time.monotonic() > deadline:
                raise CannotServe(f"{self.name} did not start. See {self.log}.")
            time.sleep(0.1)


@contextmanager
def running(
    name: str,
    command: Sequence[str | Path],
    log: Path,
    stop: signal.Signals = signal.SIGTERM,
    **options: Any,
) -> Iterator[Program]:
    options.setdefault("stdin", subprocess.DEVNULL)
    with log.open("ab") as output:
        # Its own session, or Ctrl-C would stop the database under the instances.
        process = subprocess.Popen(
            command, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield Program(name, process, log)
    finally:
        process.send_signal(stop)
        try:
            process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def free_port(host: str = LOOPBACK, wanted: int = 0) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, wanted), family=family) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise CannotServe(f"Cannot listen on {host} port {wanted}: {error}") from None
