"""The manual's code runs, its links lead somewhere, and it names all that is public.

A scripted endpoint takes the local model's place.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import forethought
from docs.generate import WRITERS
from forethought import PATTERNS, events, testing
from tests.endpoint import Say, text_of
from tests.helpers import plan, step
from tests.mishaps import role_of

ROOT = Path(__file__).parent.parent
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])
}
CALLS = {
    "send_mail": {"to": "Ada", "text": "We leave at 9."},
    "weather": {"city": "Oslo"},
    "search_docs": {"query": "Gull Island"},
}


def blocks(page):
    """The others install, serve or measure."""
    found = re.findall(r"```(python|sh)\n(.*?)```", PAGES[page], re.DOTALL)
    return [(kind, code) for kind, code in found if kind == "python" or "forethought " in code]


def script(body):
    if role_of(body) != "planner":
        return Say("An answer.")
    offered = [name for name in CALLS if f"- {name}(" in text_of(body)]
    return plan(*(step(1, name, **CALLS[name]) for name in offered[:1]))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_the_code_runs(page, endpoint, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples" / "notes", tmp_path / "examples" / "notes")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    endpoint.script, names = script, {"__name__": "__main__"}
    for kind, code in blocks(page):
        if kind == "python":
            exec(compile(code.replace('"local"', '"openai:scripted"'), page, "exec"), names)
        else:
            done = subprocess.run(["bash", "-ec", code], capture_output=True, encoding="utf-8")
            assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_all_that_is_public_is_in_the_manual_and_has_a_docstring():
    manual = "\n".join(PAGES.values())
    for module in (forethought, events, testing):
        assert [name for name in module.__all__ if not re.search(rf"\b{name}\b", manual)] == []
        for name in {*module.__all__} - {"Event"}:
            docstring = getattr(module, name).__doc__
            assert docstring and not docstring.startswith(f"{name}("), name  # as a dataclass makes


def test_every_pattern_has_its_row_and_its_drawing():
    page = PAGES["docs/choosing-a-pattern.md"]
    assert [name for name in PATTERNS if f"<!-- drawing: {name} -->" not in page] == []
    assert [name for name in PATTERNS if f"| [`{name}`](#{name}) |" not in page] == []


@pytest.mark.parametrize("file", WRITERS)
def test_what_follows_from_the_registry_is_current(file):
    text = (ROOT / file).read_text(encoding="utf-8")
    assert WRITERS[file](text) == text, "run: make generate"
