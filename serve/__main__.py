"""Start PostgreSQL, Redis and Aegra's instances. Ctrl-C stops them again."""

from __future__ import annotations

import argparse
import fcntl
import json
import os
import signal
import sys
import time
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPException
from importlib.util import find_spec
from pathlib import Path

from serve import stores
from serve.processes import LOOPBACK, CannotServe, Program, free_port, running

ROOT = Path(__file__).resolve().parent.parent

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_FIXED = {
    "AEGRA_CONFIG": str(ROOT / "serve" / "aegra.json"),
    "REDIS_BROKER_ENABLED": "true",
    "CRON_ENABLED": "false",
    "FF_V2_EVENT_STREAMING": "false",
}
_UNLESS_SET = {
    "ENV_MODE": "PRODUCTION",
    "LANGSMITH_TRACING": "false",
    "OTEL_TARGETS": "",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Or a checkpoint could name any class to be built when it is read.
    "LANGGRAPH_STRICT_MSGPACK": "true",
}


def main() -> None:
    args = _arguments()
    for number in _STOP_SIGNALS:
        signal.signal(number, _stop)
    try:
        with ExitStack() as stack:
            _serve(args, stack)
    except (CannotServe, OSError) as error:
        sys.exit(f"serve: {error}")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m serve", description=__doc__)
    add = parser.add_argument
    add("--instances", type=int, default=2, metavar="N", help="default: %(default)s")
    add("--host", default=LOOPBACK, help="where the instances listen; default: %(default)s")
    add("--port", type=int, default=2026, help="the first instance's; 0 takes free ones")
    add("--settings", type=Path, metavar="FILE", help="default: serve/settings.toml")
    add("--state", type=Path, metavar="DIR", help="for the database, the token and the logs")
    args = parser.parse_args()
    if args.instances < 1:
        parser.error("--instances must be 1 or more")
    return args


def _stop(*_: object) -> None:
    for number in _STOP_SIGNALS:  # a second Ctrl-C must not leave programs behind
        signal.signal(number, signal.SIG_IGN)
    sys.exit(0)


def _serve(args: argparse.Namespace, stack: ExitStack) -> None:
    if sys.version_info < (3, 12) or not find_spec("aegra_api"):
        raise CannotServe("Aegra needs Python 3.12 or newer and the serve extra. Run: make serve")
    database_url = os.environ.get("FORETHOUGHT_DATABASE_URL")
    redis_url = os.environ.get("FORETHOUGHT_REDIS_URL")
    if bool(database_url) != bool(redis_url):
        raise CannotServe(
            "Set both FORETHOUGHT_DATABASE_URL and FORETHOUGHT_REDIS_URL, or neither."
        )
    if not database_url:
        stores.find_postgres()
        stores.find_redis()
    wanted = [args.port and args.port + number for number in range(args.instances)]
    for port in wanted:
        free_port(args.host, port)
    state = _claim(args.state, stack)
    _check_settings(args.settings, state)

    needed: list[Program] = []
    if not (database_url and redis_url):
        postgres, database_url = stack.enter_context(stores.postgres(state, args.instances))
        redis, redis_url = stack.enter_context(stores.redis(state))
        needed = [postgres, redis]
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    env = {**_UNLESS_SET, **os.environ, **_FIXED, "PYTHONPATH": path}
    env |= {"DATABASE_URL": database_url, "REDIS_URL": redis_url}
    # One after the other: the first creates the tables.
    instances = dict(
        _start_instance(number, args.host, port, state, env, stack)
        for number, port in enumerate(wanted, 1)
    )
    # Before any is waited for, or a stopping instance's runs would go to the next to stop.
    stack.callback(lambda: [each.process.terminate() for each in instances.values()])
    _announce(instances, needed, state, stack)
    _watch(list(instances.values()), needed)


def _claim(chosen: Path | None, stack: ExitStack) -> Path:
    from platformdirs import user_data_path

    # PostgreSQL's account cannot reach into root's home.
    usual = user_data_path("forethought") if os.geteuid() else Path("/var/lib/forethought")
    state = (chosen or usual / "serve").absolute()
    state.mkdir(mode=0o711, parents=True, exist_ok=True)
    os.umask(0o077)
    lock = stack.enter_context((state / "lock").open("w"))
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise CannotServe(f"A server is already running from {state}.") from None
    return state


def _check_expiry() -> None:
    from aegra_api.services.thread_ttl import get_thread_ttl_config

    from serve import guards, policy

    try:
        guards.check_expiry((ttl := get_thread_ttl_config()) and ttl.model_dump())
    except (policy.Refused, ValueError) as error:
        raise CannotServe(f"AEGRA_THREAD_TTL: {error}") from None


def _check_settings(file: Path | None, state: Path) -> None:
    """Here a mistake is one line. In an instance it would be a traceback in a log."""
    from forethought import ForethoughtError
    from serve import policy

    if file:
        os.environ[policy.SETTINGS_VARIABLE] = str(file.absolute())
    source = policy.TOKEN_VARIABLE
    if source not in os.environ:
        os.environ[source], source = stores.secret(state / "token"), str(state / "token")
    try:
        policy.token()
        policy.graphs()
    except ForethoughtError as error:
        raise CannotServe(str(error)) from None
    _check_expiry()
    print(f"The model is {policy.policy().model}. The token is in {source}.", flush=True)


def _start_instance(
    number: int, host: str, port: int, state: Path, env: dict[str, str], stack: ExitStack
) -> tuple[str, Program]:
    port = free_port(host, port)
    command = [sys.executable, "-m", "uvicorn", "aegra_api.main:app", "--no-access-log"]
    command += ["--host", host, "--port", str(port), "--timeout-graceful-shutdown", "5"]
    log = state / f"instance-{number}.log"
    program = stack.enter_context(running(f"Instance {number}", command, log, env=env))
    program.wait_until(lambda: _is_ready(host, port))
    return f"http://{f'[{host}]' if ':' in host else host}:{port}", program


def _is_ready(host: str, port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(host, port, 5)) as connection:
        connection.request("GET", "/ready")
        return connection.getresponse().status == 200
    return False


def _announce(
    instances: dict[str, Program], needed: list[Program], state: Path, stack: ExitStack
) -> None:
    facts = {
        "instances": [{"url": url, "pid": each.process.pid} for url, each in instances.items()],
        "stores": {each.name: each.process.pid for each in needed},
    }
    file, draft = state / "running.json", state / "running.new"
    draft.write_text(json.dumps(facts))
    draft.replace(file)
    stack.callback(file.unlink, missing_ok=True)
    print(f"Serving on {', '.join(instances)}. Logs are in {state}.", flush=True)


def _watch(instances: list[Program], needed: list[Program]) -> None:
    while instances:
        time.sleep(0.2)
        for program in [each for each in (*needed, *instances) if each.ended]:
            if program in needed:
                raise CannotServe(f"{program.name} ended. See {program.log}.")
            print(f"{program.name} ended. See {program.log}.", file=sys.stderr, flush=True)
            instances.remove(program)
    raise CannotServe("No instance is left.")


if __name__ == "__main__":
    main()
