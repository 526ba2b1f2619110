"""A graph's state, input and output: the pattern's keys and the app's together."""

from collections.abc import Mapping
from typing import Annotated, Any, get_type_hints

from langgraph.graph import StateGraph

from forethought.engine.app import schema_of
from forethought.engine.formatter import typed_channel
from forethought.engine.setup import Setup
from forethought.errors import ConfigurationError
from forethought.state import STRUCTURED, Messages, Report


class Schemas:
    def __init__(self, setup: Setup, state: type[Any], given: type[Any]) -> None:
        self._setup, self._state, self._input = setup, state, given
        self._outputs: dict[str, Any] = {setup.report_key: Report | None}
        if form := setup.answer_format:
            self._outputs[STRUCTURED] = Annotated[form.type | None, typed_channel(form)]
        for key in setup.app.fields.keys() & {*_fields(state), setup.report_key}:
            advice = "Pass report_key=..." if key == setup.report_key else "Rename the app's key."
            raise ConfigurationError(
                f"{setup.pattern} has a key {key!r} of its own in the state. {advice}"
            )

    def graph(self) -> StateGraph[Any, Any, Any, Any]:
        app = self._setup.app
        state, given = self._state, self._input
        if app.fields or app.messages is not Messages:
            state = self._merged("State", state, app.fields)
            given = self._merged("Input", given, app.fields_of("input"))
        outputs = {"messages": app.messages, **app.fields_of("output"), **self._outputs}
        return StateGraph(
            state,
            context_schema=self._setup.options.get("context_schema"),
            input_schema=given,
            output_schema=schema_of("Output", outputs),
        )

    def after_the_turn(self) -> Any:
        """The input of a node that reads the report."""
        report = {self._setup.report_key: Report | None}
        return self._merged("Answered", self._state, {**self._setup.app.fields, **report})

    def _merged(self, name: str, own: type[Any], more: Mapping[str, Any]) -> Any:
        more = {key: self._outputs.get(key, hint) for key, hint in more.items()}
        return schema_of(name, {**_fields(own), "messages": self._setup.app.messages, **more})


def _fields(schema: type[Any]) -> dict[str, Any]:
    return get_type_hints(schema, include_extras=True)
