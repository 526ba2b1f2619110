"""A harbour's tools, and a scripted model that is taken for the local one."""

import pytest
from langchain_core.messages import AIMessage
from typing_extensions import TypedDict

from forethought import tool_options
from forethought.testing import ScriptedModel

reads = tool_options(read_only=True)


class Passage(TypedDict):
    text: str


@tool_options(read_only=True, passages=True)
def search(query: str) -> list[Passage]:
    """Search the notes."""
    return [{"text": {"Ada": "Ada sails the Tern.", "周岚": "燕鸥号"}.get(query, "1,200 seats")}]


@reads
def fleet() -> list[dict]:
    """The ships."""
    return [{"key": "S-41", "name": "Tern"}]


@pytest.fixture
def moored():
    return []


@pytest.fixture
def tools(moored):
    def moor(ship_id: str, day: str = "") -> str:
        """Moor a ship.

        Examples:
            >>> moor("S-00")
        """
        moored.append(ship_id)
        return "Moored."

    return [search, fleet, moor]


class Local(ScriptedModel):
    extra_body: dict = {}  # noqa: RUF012
    grammars: list = []  # noqa: RUF012

    objections: dict = {}  # noqa: RUF012
    """By a text that a one-word question holds, the answer. All others let the reply stand."""
    questions: list = []  # noqa: RUF012

    def _next(self, messages, options):
        said = messages[-1].text
        if said.endswith(("this tool does?", "tool is it?", "sent something?")):
            self.questions.append(said)
            return AIMessage(next((v for k, v in self.objections.items() if k in said), "Fine"))
        self.grammars.append(options.get("extra_body", {}).get("grammar"))
        return super()._next(messages, options)


@pytest.fixture
def local(monkeypatch):
    def script(*replies, objections=()):
        model = Local(replies)
        model.objections = dict(objections)
        monkeypatch.setattr("forethought.models.catalog.open_local", lambda _: model)
        return model

    return script
