"""`python -m serve` as an operator starts it, with a scripted model behind it."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from serve.processes import CannotServe
from serve.stores import find_postgres, find_redis
from tests.endpoint import Endpoint, Say, text_of
from tests.helpers import code, goal, plan, step
from tests.mishaps import role_of, wants_goals

ROOT = Path(__file__).parent.parent
PYTHON = ROOT / os.environ.get("SERVE_VENV", ".venv-serve") / "bin" / "python"
MODEL = 'model = "openai:usual"\n'
TOOLS = f'tools = ["{Path(__file__).with_name("served_tools.py")}:TOOLS"]\n'
ANSWER = "All done."

_programs = set()
_errands = {}


def what_is_missing():
    probe = [PYTHON, "-c", "import aegra_api"]
    if not PYTHON.exists() or subprocess.run(probe, capture_output=True).returncode:
        return "Aegra's virtualenv is missing. With Python 3.12 or newer, run: make serve-env"
    try:
        find_postgres()
        find_redis()
    except CannotServe as missing:
        return str(missing)
    return None


def errand(*calls, as_code=False):
    """A name for a task whose plan is these (tool, text) calls, one after the other."""
    name = f"errand-{uuid.uuid4().hex}"
    _programs.update([name] * as_code)
    _errands[name] = [(tool, {"errand": name, "text": text}) for tool, text in calls]
    return name


def script(body):
    name = re.findall(r"errand-[0-9a-f]{32}", text_of(body))[-1]
    calls = _errands[name]
    if name in _programs and role_of(body) == "planner":
        return plan(code(1, "\n".join(f"{tool}(**{args!r})" for tool, args in calls)))
    if wants_goals(body):
        return plan(goal(1, f"Do {name}"))
    if role_of(body) == "planner":
        return plan(
            *(
                step(number, tool, needs=[f"E{number - 1}"] if number > 1 else [], **args)
                for number, (tool, args) in enumerate(calls, 1)
            )
        )
    made = sum(message["role"] == "tool" for message in body["messages"])
    if role_of(body) == "agent" and made < len(calls):
        return Say(calls=[calls[made]])
    return ANSWER


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(0.05)
    return found


@dataclass
class Server:
    folder: Path
    endpoint: Endpoint
    clients: dict
    """By the instance's process id."""
    stores: dict

    @property
    def api(self):
        return next(iter(self.clients.values()))

    def journal(self, name):
        """(process id, text) for each call that began."""
        file = self.folder / name
        lines = file.read_text().splitlines() if file.exists() else []
        return [(int(pid), text) for pid, text in map(str.split, lines)]

    def texts(self, name):
        return [text for _, text in self.journal(name)]

    def release(self, name):
        (self.folder / f"{name}.go").touch()


@contextmanager
def scratch():
    # Not tmp_path: under root, PostgreSQL's account could not reach into it.
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o711)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def command(folder, settings, *flags):
    file = folder / "settings.toml"
    file.write_text(settings)
    where = ["--settings", file, "--state", folder / "state"]
    return [PYTHON, "-m", "serve", "--port", "0", *where, *flags]


def environment(**more):
    theirs = ("FORETHOUGHT_", "OPENAI_", "LANGSMITH_", "LANGCHAIN_", "OTEL_")
    return {name: v for name, v in os.environ.items() if not name.startswith(theirs)} | more


@contextmanager
def launched(folder, settings, instances, model=script, **variables):
    facts, log = folder / "state" / "running.json", folder / "launcher.log"
    with Endpoint(model) as endpoint, log.open("wb") as output:
        launcher = subprocess.Popen(
            command(folder, settings, "--instances", str(instances)),
            cwd=ROOT,
            env=environment(OPENAI_BASE_URL=endpoint.url, SERVED_FOLDER=str(folder), **variables),
            stdout=output,
            stderr=output,
        )
        clients = {}
        try:
            until(lambda: facts.exists() or launcher.poll() is not None, 200)
            if not facts.exists():
                logs = [file.read_text()[-3000:] for file in sorted(folder.rglob("*.log"))]
                raise RuntimeError("The server did not start:\n" + "\n".join(logs))
            running = json.loads(facts.read_text())
            token = variables.get("FORETHOUGHT_TOKEN") or facts.with_name("token").read_text()
            headers = {"Authorization": f"Bearer {token}"}
            for each in running["instances"]:
                options = {"headers": headers, "timeout": 60, "trust_env": False}
                clients[each["pid"]] = httpx.Client(base_url=each["url"], **options)
            yield Server(folder, endpoint, dict(clients), running["stores"])
        finally:
            for client in clients.values():
                client.close()
            launcher.terminate()
            launcher.wait()
