"""Run LangChain's own tests of `create_agent` with `create_react` in its place.

    python -m benchmarks.langchain_suite [--folder DIR] [-- PYTEST_ARGUMENTS]

The source distribution of the installed langchain, and the packages that its tests need, are put
in the folder. A test counts if it calls `create_agent`. Failures are listed with their errors.
"""

import argparse
import os
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import pytest

TEST_PACKAGES = ["pytest-asyncio", "pytest-mock", "syrupy", "toml", "blockbuster", "forbiddenfruit"]
TEST_PACKAGES += ["langchain-tests", "pytest-recording", "vcrpy", "wrapt"]
# These need a shell, ripgrep or a provider's key.
LEFT_OUT = ["*test_shell_*", "*test_file_search*", "*_integration.py"]

_calls = []
_errors = {}


def pytest_configure():
    import langchain.agents
    import langchain.agents.factory

    from forethought import create_react

    def create_agent(*arguments, **options):
        _calls.append(True)
        return create_react(*arguments, **options)

    langchain.agents.create_agent = langchain.agents.factory.create_agent = create_agent


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.when == "teardown":
        _calls.clear()
    elif _calls and not report.skipped:
        _errors[item.nodeid] = call.excinfo.exconly() if report.failed and call.excinfo else None
    return report


def pytest_terminal_summary(terminalreporter):
    for name, error in _errors.items():
        if error:
            terminalreporter.line(f"{name.rpartition('/')[2]}: {' '.join(error.split())[:200]}")
    passed = sum(error is None for error in _errors.values())
    terminalreporter.line(f"{passed} of the {len(_errors)} tests that call create_agent pass.")


def fetch(folder):
    name = f"langchain-{version('langchain')}"
    if not (folder / name).exists():
        pip = [sys.executable, "-m", "pip", "--quiet"]
        wanted = ["--no-binary", "langchain", "--no-build-isolation", name.replace("-", "==")]
        subprocess.run([*pip, "download", "--no-deps", "--dest", folder, *wanted], check=True)
        target = ["--target", folder / "packages"]
        subprocess.run([*pip, "install", "--no-deps", *target, *TEST_PACKAGES], check=True)
        with tarfile.open(folder / f"{name}.tar.gz") as archive:
            tests = [each for each in archive if not each.name.startswith(f"{name}/langchain/")]
            archive.extractall(folder, tests, filter="data")
    return folder / name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keeps what is fetched for the next run")
    parser.add_argument("arguments", nargs="*")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        source = fetch(folder := (args.folder or Path(temporary)).resolve())
        # Their package `tests` must be found before ours.
        path = [source, folder / "packages", Path(__file__).resolve().parent.parent]
        env = {k: v for k, v in os.environ.items() if not k.endswith("_API_KEY")}
        env |= {"PYTHONPATH": os.pathsep.join(map(str, path)), "LANGSMITH_TRACING": "false"}
        options = ["-o", "addopts=", "-q", "--tb=no", "-rN", "--timeout=60", "--disable-warnings"]
        options += [f"--ignore-glob={pattern}" for pattern in LEFT_OUT]
        command = [sys.executable, "-m", "pytest", "-p", "benchmarks.langchain_suite", *options]
        subprocess.run([*command, "tests/unit_tests/agents", *args.arguments], cwd=source, env=env)


if __name__ == "__main__":
    main()
