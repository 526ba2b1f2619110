"""The arguments and the exit status. Heavy imports wait until a command needs them."""

from __future__ import annotations

import argparse
import codecs
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from forethought import __version__
from forethought.cli.output import Exit, say
from forethought.errors import ConfigurationError, ForethoughtError
from forethought.graphs import REGISTRY
from forethought.models.providers import EXAMPLE
from forethought.text.decoding import as_utf8
from forethought.tools.builtin import WITH_FLAGS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ConfigurationError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # The C locale names ASCII where nobody chose it, and the terminal shows UTF-8.
            is_ascii = codecs.lookup(stream.encoding).name == "ascii"
            stream.reconfigure(encoding="utf-8" if is_ascii else None, errors="backslashreplace")
    try:
        args = _parser().parse_args(argv)
        if args.command == "compare":
            from forethought.cli.compare_command import execute
        elif args.command == "library":
            from forethought.cli.library_command import execute
        elif args.command == "studio":
            from forethought.cli.studio_command import execute
        else:
            from forethought.cli.commands import execute

        return execute(args)
    except ForethoughtError as error:
        say(f"forethought: {error}")
        return Exit.USAGE if isinstance(error, ConfigurationError) else Exit.ERROR
    except KeyboardInterrupt:
        say("Interrupted.")
        if argv is None and "xllamacpp" in sys.modules:
            # The thread is stored by now, and llama.cpp would first read its prompt to the end.
            os._exit(Exit.INTERRUPTED)
        return Exit.INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="forethought",
        description="Answer a question with an agent pattern, or compare patterns on your tasks.",
        epilog="Exit status: 0 done, 1 error, 2 usage, 3 partial answer, 4 paused.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="answer one question")
    run.add_argument("question", type=as_utf8, nargs="+", metavar="QUESTION")
    chat = commands.add_parser("chat", help="hold a conversation")
    resume = commands.add_parser("resume", help="go on after Ctrl-C, a crash or a pause")
    resume.add_argument("thread", type=as_utf8, metavar="NAME")
    compare = commands.add_parser("compare", help="measure patterns on a file of tasks")
    _add_compare_flags(compare)
    studio = commands.add_parser("studio", help="open every pattern in LangGraph Studio")
    _add_studio_flags(studio)
    _add_library_flags(commands.add_parser("library", help="list, show or remove kept plans"))
    for command in (run, chat, resume, compare, studio):
        command.add_argument(
            "--model",
            metavar="M",
            help=f"such as {EXAMPLE} or local (default: FORETHOUGHT_MODEL, else a "
            "provider whose key is set, else local)",
        )
    for command in (run, chat):
        add = command.add_argument
        add(
            "--pattern",
            metavar="P",
            help=f"one of {', '.join(REGISTRY)} (default: react; plan_execute on the local model "
            "or with --library)",
        )
        add(
            "--thread",
            type=as_utf8,
            metavar="NAME",
            help="keep the conversation, and its options, by this name",
        )
    for command in (run, chat, studio):
        add = command.add_argument
        add(
            "--approve",
            action=argparse.BooleanOptionalAction,
            help="ask before a plan runs, and before an agent calls a tool that is not read-only",
        )
        add(
            "--approve-tool",
            type=as_utf8,
            metavar="TOOL",
            action="append",
            help="ask before each call of TOOL",
        )
    for command in (run, chat, compare, studio):
        _add_option_flags(command)
        _add_tool_flags(command)
    resume.add_argument("--database", metavar="URL", help="the thread's, with its password")
    run.add_argument("--plan", metavar="FILE", help="run this saved plan, with no planner call")
    run.add_argument(
        "--input", type=as_utf8, metavar="NAME=VALUE", action="append", help="an input of that plan"
    )
    run.add_argument("--save-plan", metavar="FILE", help="write the run's plan to this file")
    run.add_argument("--report", metavar="FILE", help="write the run's plan and timeline as HTML")
    for command in (run, resume):
        command.add_argument("--json", action="store_true", help="print the answer and the report")
    return parser


def _add_library_flags(command: argparse.ArgumentParser) -> None:
    command.usage = "%(prog)s DIR [--json] [show NAME | remove NAME]"
    command.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    command.add_argument("--library", metavar="DIR", help="the folder, as other commands take it")
    command.add_argument("--json", action="store_true", help="list the entries whole, as JSON")


def _add_option_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the pattern's options").add_argument
    add("--system-prompt", type=as_utf8, metavar="TEXT", help="instructions for every role")
    add("--library", metavar="DIR", help="use, and keep, plans in this folder")
    add(
        "--limit",
        metavar="NAME=VALUE",
        action="append",
        help="a limit of one turn, such as max_seconds=60 or max_tool_calls=10",
    )
    add(
        "--role-model",
        metavar="ROLE=M",
        action="append",
        help=f"another model for one role, such as planner={EXAMPLE}",
    )
    add(
        "--profile",
        metavar="[ROLE=]NAME",
        action="append",
        help="how models are asked: default or small (default: small only for local)",
    )
    add(
        "--fallback",
        choices=("react", "none"),
        help="have an agent carry on where a pattern's plan cannot",
    )


def _add_tool_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("tools, beside the calculator").add_argument
    switch = argparse.BooleanOptionalAction
    for each in WITH_FLAGS:
        if each.metavar:
            add(f"--{each.flag}", metavar=each.metavar, help=each.help)
        else:
            add(f"--{each.flag}", action=switch, help=each.help)
        if each.writes:
            add(f"--write-{each.flag}", action=switch, help=f"allow changes to the {each.flag}")
    add("--mcp", metavar="FILE", help="the tools of the MCP servers in this JSON file")
    add("--tools", metavar="MODULE:NAME", action="append", help="your own tool, or a list of them")


def _add_studio_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--port", metavar="N", type=int, help="on 127.0.0.1 (default: 2024; if taken, a free one)")
    add("--no-browser", action="store_true", help="only print Studio's address")
    add("--allow-blocking", action="store_true", help="let an async tool make a blocking call")


def _add_compare_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("tasks", metavar="TASKS", help="questions and answers: JSON Lines, JSON, CSV, TSV or xlsx")
    add("--patterns", metavar="A,B", help="default: react,rewoo,plan_execute,hybrid")
    add("--judge", metavar="MODEL", help="have this model grade free text and unsure answers")
    add(
        "--environment",
        metavar="MODULE:NAME",
        help="your context manager, which gives each run fresh tools and checks what it left",
    )
    add("--repeat", metavar="N", type=int, default=1, help="runs of each task (default: 1)")
    add("--concurrency", metavar="N", type=int, default=1, help="runs at once (default: 1)")
    add("--max-cost-usd", metavar="USD", type=float, help="stop at this cost for the comparison")
    add(
        "--price",
        metavar="[MODEL=]IN,OUT",
        action="append",
        help="US dollars for a million tokens, for a model whose price is unknown",
    )
    add("--out", metavar="DIR", help="for the results and the report (default: TASKS-comparison)")
    add("--fresh", action="store_true", help="reuse no saved result")
    add("--json", action="store_true", help="print the figures as JSON")
    add("--preview", action="store_true", help="show the first task, and run nothing")
    add = command.add_argument_group("how the task file is read").add_argument
    add(
        "--question-template",
        type=lambda text: as_utf8(text).replace("\\n", "\n"),
        metavar="TEXT",
        help="make each question of several columns, such as '{context}\\n{question}'",
    )
    add("--option-columns", type=as_utf8, metavar="A,B", help="a multiple choice's, or none")
    add("--answer-as", metavar="HOW", help="an answer's option: letter, text, from-0 or from-1")
    add("--question-column", type=as_utf8, metavar="NAME", help="a header, or a position from 1")
    add("--answer-column", type=as_utf8, metavar="NAME", help="the same, or none")
    add("--sheet", type=as_utf8, metavar="NAME", help="a workbook's sheet, or a JSON object's list")
    add("--delimiter", type=as_utf8, metavar="C", help="one character, tab or none")
    add("--encoding", metavar="NAME", help="such as gb18030 or cp1252")
    add("--decimal", metavar="MARK", help="the decimal mark in expected answers: . or ,")
