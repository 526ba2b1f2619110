"""A PostgreSQL and a Redis of our own, on loopback and behind passwords."""

from __future__ import annotations

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from serve.processes import LOOPBACK, CannotServe, Program, free_port, running

_CONNECTIONS_AN_INSTANCE = 50  # Aegra's two pools, at their default sizes


def find_postgres() -> Path:
    """The folder of the server's programs. Debian keeps it off the PATH."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    versions = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    if newest := max(versions, key=lambda path: float(path.parts[-3]), default=None):
        return newest.parent
    raise CannotServe("PostgreSQL's initdb was not found. On Debian: apt-get install postgresql")


def find_redis() -> str:
    if found := shutil.which("redis-server"):
        return found
    raise CannotServe("redis-server was not found. On Debian: apt-get install redis-server")


def secret(file: Path) -> str:
    """The same at every start."""
    if not file.exists():
        with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as new:
            new.write(secrets.token_hex(24).encode())
    return file.read_text(encoding="utf-8").strip()


@contextmanager
def postgres(state: Path, instances: int) -> Iterator[tuple[Program, str]]:
    programs, account, log = find_postgres(), _account(), state / "postgres.log"
    password = secret(state / "postgres-password")
    data = _own_folder(state / "postgres", account) / "data"
    if not (data / "PG_VERSION").exists():
        _initdb(programs, data, password, account)
    port = free_port()
    settings = {
        "listen_addresses": LOOPBACK,
        "port": port,
        "unix_socket_directories": "",
        "max_connections": _CONNECTIONS_AN_INSTANCE * instances + 20,
    }
    command = [programs / "postgres", "-D", data, *(f"--{k}={v}" for k, v in settings.items())]
    probe = [programs / "pg_isready", "-q", "-h", LOOPBACK, "-p", str(port), "-U", "forethought"]
    with running("PostgreSQL", command, log, signal.SIGINT, cwd="/", **account) as program:
        program.wait_until(lambda: subprocess.run(probe).returncode == 0)
        yield program, f"postgresql://forethought:{password}@{LOOPBACK}:{port}/postgres"


@contextmanager
def redis(state: Path) -> Iterator[tuple[Program, str]]:
    """Keeps nothing on disk: Aegra finds queued runs again in PostgreSQL."""
    port, password = free_port(), secrets.token_hex(24)
    # On standard input, because every local user can read a command line.
    settings = f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\n'
    command, log = [find_redis(), "-"], state / "redis.log"
    with running("Redis", command, log, stdin=subprocess.PIPE, cwd="/", **_account()) as program:
        assert program.process.stdin
        with suppress(BrokenPipeError), program.process.stdin as pipe:
            pipe.write(settings.encode())
        program.wait_until(lambda: _listens(port))
        yield program, f"redis://:{password}@{LOOPBACK}:{port}/0"


def _initdb(programs: Path, data: Path, password: str, account: dict[str, Any]) -> None:
    file = data.with_name("password")
    file.write_text(password, encoding="utf-8")
    if account:
        os.chown(file, account["user"], account["group"])
    command = [programs / "initdb", "-D", data, "-U", "forethought", f"--pwfile={file}"]
    command += ["--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, cwd="/", **account)
    finally:
        file.unlink()
    if done.returncode:
        reason = done.stderr.strip().partition("\n")[0]
        hint = " Choose a --state folder that other users can pass through." if account else ""
        raise CannotServe(f"{reason}.{hint}")


def _account() -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if os.geteuid():
        return {}
    try:
        user = pwd.getpwnam("postgres")
    except KeyError:
        user = pwd.getpwnam("nobody")
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


def _own_folder(folder: Path, account: dict[str, Any]) -> Path:
    folder.mkdir(mode=0o700, exist_ok=True)
    if account:
        os.chown(folder, account["user"], account["group"])
    return folder


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
