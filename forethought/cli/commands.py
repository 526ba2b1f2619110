"""The `run`, `chat` and `resume` commands."""

from __future__ import annotations

import argparse
import asyncio
import shlex
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TextIO

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, StateSnapshot

from forethought.cli import plan_files, threads
from forethought.cli.choices import Choices
from forethought.cli.library_command import keep
from forethought.cli.output import Exit, own_stdout, print_answer, print_json, say
from forethought.cli.questions import answer_to, read_line
from forethought.cli.view import View
from forethought.comparison.attempt import finished_trial
from forethought.comparison.contenders import require_fallback
from forethought.comparison.page.writing import run_page
from forethought.comparison.recorder import Recorder
from forethought.errors import ConfigurationError, ForethoughtError
from forethought.graphs import REGISTRY, pattern_named
from forethought.graphs.blueprint import Graph
from forethought.library.plan_library import PlanLibrary
from forethought.models.catalog import ModelSource
from forethought.models.providers import default_model
from forethought.runtime.faults import describe
from forethought.runtime.files import check_target, write_whole
from forethought.runtime.modes import Awaiting

_TAKE_A_PLAN = [name for name, pattern in REGISTRY.items() if pattern.takes_plan]
_KEEPS = " /keep adds the last plan to the library."
_BEST_ON_LOCAL = "plan_execute"  # see docs/figures.md


def execute(args: argparse.Namespace) -> Exit:
    with own_stdout() as out:
        return asyncio.run(_execute(args, out))


async def _execute(args: argparse.Namespace, out: TextIO) -> Exit:
    question = " ".join(getattr(args, "question", ())).strip()
    if args.command == "run" and not question:
        raise ConfigurationError("The question is empty.")
    saved = plan_files.plan_input(getattr(args, "plan", None), getattr(args, "input", None) or [])
    if save_to := getattr(args, "save_plan", None):
        check_target(save_to, "plan")
    async with threads.open_saver(args.thread) as saver:
        stored = await threads.stored_choices(saver, args.thread)
        if args.command == "resume" and stored is None:
            raise ConfigurationError(f"There is no thread named {args.thread!r}.")
        choices = (stored or Choices()).changed_by(args)
        if (saved or save_to) and pattern_named(choices.pattern) not in _TAKE_A_PLAN:
            if args.pattern:
                raise ConfigurationError(
                    f"{args.pattern} makes no plan. Choose from {', '.join(_TAKE_A_PLAN)}."
                )
            choices = replace(choices, pattern="rewoo")
        why = "from --model" if args.model is not None else "as before in this thread"
        model, why = default_model() if choices.model is None else (choices.model, why)
        is_open = not (stored or args.pattern or saved or save_to)
        if is_open and (choices.library or ModelSource(model, {}).is_local):
            choices = replace(choices, pattern=_BEST_ON_LOCAL)
        if getattr(args, "fallback", None) and choices.tuning.fallback:
            require_fallback([pattern_named(choices.pattern)])
        toolbox = choices.toolbox()
        graph = choices.build(model, toolbox, saver)
        report_to = getattr(args, "report", None)
        page = _RunReport(report_to, question, choices.pattern) if report_to else None
        await Awaiting().call(lambda: open_models(model, why, choices.tuning.models))
        config = threads.config_for(args.thread, replace(choices, model=model))
        talk = _Talk(graph, config, args.thread, out, getattr(args, "json", False), save_to)
        talk.library = choices.plan_library
        talk.writers = toolbox.specs.keys() - toolbox.read_only
        if page:
            talk.page, config["callbacks"] = page, [page.recorder]
        if args.command == "chat":
            return await talk.chat()
        with page.written_however_it_ends() if page else nullcontext():
            return await (talk.ask(question, **saved) if args.command == "run" else talk.resume())


def open_models(model: str, why: str, by_role: Mapping[str, str]) -> None:
    _open_model(model, why)
    for role, name in by_role.items():
        _open_model(name, f"for the {role}")


def _open_model(model: str, why: str) -> None:
    """Open the model and say which it is, so that a download ends before the live view starts."""
    source, line = ModelSource(model, {}), f"Model: {model} ({why})."
    if source.is_local:
        say(line)
    source.open()
    if not source.is_local:
        say(line)


@dataclass
class _Talk:
    graph: Graph
    config: RunnableConfig
    thread: str | None
    out: TextIO
    as_json: bool
    save_to: str | None
    page: _RunReport | None = None
    library: PlanLibrary | None = None
    writers: set[str] = field(default_factory=set)
    """The tools that may change something."""
    writers_called: set[str] = field(default_factory=set)
    """Those of them that this turn has called."""

    async def chat(self) -> Exit:
        say("Ctrl-D or /exit ends the conversation." + _KEEPS * bool(self.library))
        status = Exit.DONE
        while status != Exit.PAUSED:
            try:
                question = await read_line("> ")
            except EOFError:
                break
            if question in ("/exit", "/quit"):
                break
            try:
                if question == "/keep":
                    keep(self.library, (await self.graph.aget_state(self.config)).values)
                elif question:
                    status = await self.ask(question)
            except ForethoughtError as error:  # the conversation is worth more than one turn
                say(f"forethought: {error}")
                status = Exit.ERROR
        return status

    async def ask(self, question: str, **more: Any) -> Exit:
        self.writers_called.clear()
        return await self._finish(await self._advance({"messages": [("user", question)], **more}))

    async def resume(self) -> Exit:
        had_tasks = (await self.graph.aget_state(self.config)).tasks
        # Whatever the state shows: a nested pause may have been answered before a crash, and a
        # task at a node that this graph lacks is not shown at all.
        state = await self._advance(None)
        if not had_tasks:
            say("That thread had finished. This was its answer:")
        return await self._finish(state)

    async def _advance(self, value: Any) -> StateSnapshot:
        try:
            with View() as view, self.page.recorder.observing() if self.page else nullcontext():
                async for event in self.graph.astream(value, self.config, stream_mode="custom"):
                    view.show(event)
                    self._note_call(event)
        except BaseException:
            if self.thread or self.writers_called:
                say(self._how_to_go_on())
            raise
        return await self.graph.aget_state(self.config)

    async def _finish(self, state: StateSnapshot) -> Exit:
        while state.interrupts:
            try:
                answers = {pause.id: await answer_to(pause.value) for pause in state.interrupts}
            except EOFError:
                say(f"Paused. {self._how_to_go_on()}")
                if self.page:
                    self.page.write("paused")
                if self.as_json:
                    paused = [pause.value for pause in state.interrupts]
                    print_json({"answer": None, "report": None, "paused": paused}, self.out)
                return Exit.PAUSED
            state = await self._advance(Command(resume=answers))
        answer, report = str(state.values["messages"][-1].text), state.values["report"]
        if self.as_json:
            print_json({"answer": answer, "report": report}, self.out)
        else:
            print_answer(answer, self.out)
        usage, reason = report["usage"], report["stop_reason"]
        say(f"{reason}; model calls: {usage['model_calls']}, tool calls: {usage['tool_calls']}")
        if self.page:
            self.page.write(reason, answer=answer, report=report)
        if self.save_to:
            plan_files.save_plan(report["plan"], self.save_to)
        return Exit.DONE if reason == "done" else Exit.PARTIAL

    def _note_call(self, event: Any) -> None:
        match event:
            case {"type": "step_started", "tool": str(tool)} if tool in self.writers:
                self.writers_called.add(tool)

    def _how_to_go_on(self) -> str:
        called = ", ".join(sorted(self.writers_called))
        done = f"Any change made by {called} is not undone. " * bool(called)
        if self.thread is None:
            return f"{done}This turn cannot be resumed; with --thread NAME it could be."
        return f"{done}To go on: forethought resume {shlex.quote(self.thread)}"


class _RunReport:
    """Records the calls of one run, and writes the page of `run --report`."""

    def __init__(self, file: str, question: str, pattern: str) -> None:
        check_target(file, "report")
        self._file, self._question, self._pattern = file, question, pattern
        self.recorder, self._is_written = Recorder(), False

    @contextmanager
    def written_however_it_ends(self) -> Iterator[None]:
        try:
            yield
        except (KeyboardInterrupt, asyncio.CancelledError):
            self.write("interrupted")
            raise
        except Exception as error:
            is_ours = isinstance(error, ForethoughtError)
            self.write("error", error=str(error) if is_ours else describe(error))
            raise

    def write(
        self,
        stop_reason: str,
        *,
        answer: str | None = None,
        report: dict[str, Any] | None = None,
        error: str | None = None,
    ) -> None:
        if self._is_written:
            return
        now, self._is_written = time.time(), True
        steps = [step["started"] for step in report["steps"] if step["started"]] if report else []
        started = min([now, *steps, *(call["started"] for call in self.recorder.calls)])
        run = finished_trial(
            self.recorder, answer, stop_reason, report, started, now - started, error
        )
        write_whole(Path(self._file), run_page(self._question, self._pattern, run))
        say(f"Report: {self._file}")
