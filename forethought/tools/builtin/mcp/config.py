"""Read the `mcpServers` format that MCP hosts share. No error here repeats a secret's value."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from io import StringIO
from pathlib import Path
from typing import Any

from forethought.errors import ConfigurationError
from forethought.text.decoding import decode
from forethought.text.sloppy_json import unfence, without_repeats
from forethought.text.values import as_text
from forethought.tools.builtin.mcp.variables import Place, expanded, workspace_of
from forethought.tools.factories import require_extra

Config = str | os.PathLike[str] | Mapping[str, Any]

_EXAMPLE = '{"mcpServers": {"name": {"command": "python", "args": ["server.py"]}}}'
_TRANSPORTS = {"stdio": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse"}
_URL_KEYS = ("url", "serverUrl", "httpUrl")
# What is never closed is matched once, to the end, and is kept for JSON's error to point at.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_OPEN_COMMENT = r"/\*(?!.*?\*/).*"
# Editors allow both in their own copies of this file.
_COMMENT = re.compile(rf"({_STRING}|{_OPEN_COMMENT})|//[^\r\n]*+|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])", re.DOTALL)
_LEFT_OUT_KEYS = ("disabledTools", "disabled_tools", "excludeTools")
_ONLY_KEYS = ("enabledTools", "enabled_tools", "includeTools", "allowedTools", "tools")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """Which of a server's tools are offered, by names or patterns."""

    left_out: tuple[str, ...] = ()
    only: tuple[str, ...] = ("*",)

    def offers(self, tool: str) -> bool:
        def is_among(patterns: tuple[str, ...]) -> bool:
            return any(each == tool or fnmatchcase(tool, each) for each in patterns)

        return is_among(self.only) and not is_among(self.left_out)


@dataclass(frozen=True)
class Program(Entry):
    """A server that is started here, and spoken to through its standard streams."""

    command: str
    args: list[str]
    env: dict[str, str] = field(repr=False)
    cwd: Path


@dataclass(frozen=True)
class Remote(Entry):
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    sse: bool


def read_config(config: Config, cwd: str | os.PathLike[str] = ".") -> dict[str, Program | Remote]:
    """The servers that are not disabled, by name. `cwd` is for the programs that name no folder."""
    cwd = Path(cwd).absolute()
    if isinstance(config, str | os.PathLike):
        path = Path(os.path.expanduser(config)).absolute()  # noqa: PTH111  (never raises)
        data, source = _read_file(path), str(path)
        place = Place(path.parent, cwd, workspace_of(path) or cwd)
    else:
        data, source, place = config, "The MCP configuration", Place(Path.cwd(), cwd, cwd)
    listed = data.get("mcpServers", data.get("servers")) if isinstance(data, Mapping) else None
    if not isinstance(listed, Mapping):
        raise ConfigurationError(f'{source} needs an object "mcpServers", as in {_EXAMPLE}.')
    servers = {}
    for name, entry in listed.items():
        try:
            if not isinstance(entry, Mapping):
                raise ValueError('it must be an object with a "command" or a "url"')
            if not _flag(entry, "disabled", False) and _flag(entry, "enabled", True):
                left_out, only = _tools(entry, _LEFT_OUT_KEYS), _tools(entry, _ONLY_KEYS)
                servers[str(name)] = replace(
                    _server(entry, place),
                    left_out=left_out or (),
                    only=("*",) if only is None else only,
                )
        except ValueError as problem:
            raise ConfigurationError(f"{source}, server {name!r}: {problem}.") from None
    return servers


def _read_file(path: Path) -> Any:
    def blank(match: re.Match[str]) -> str:
        return match[1] or re.sub(r"\S", " ", match[0])  # so that errors have the right place

    try:
        text = unfence(decode(path.read_bytes()))
        text = _LAST_COMMA.sub(blank, _COMMENT.sub(blank, text))
        return json.loads(text, object_pairs_hook=without_repeats)
    except OSError as error:
        where = "" if '"' in str(path) else f" {path}"  # JSON text, with its keys, for a path
        raise ConfigurationError(f"Cannot read the MCP file{where}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        hint = r" In a Windows path, write \\ or /." if "escape" in str(error) else ""
        raise ConfigurationError(f"{path} cannot be read as JSON: {error}.{hint}") from None


def _server(entry: Mapping[str, Any], place: Place) -> Program | Remote:
    command, url = entry.get("command"), next(filter(None, map(entry.get, _URL_KEYS)), None)
    written = entry.get("type") or entry.get("transport") or ""
    transport = _TRANSPORTS.get(re.sub(r"[\s_-]", "", str(written).lower()))
    if written and not transport:
        raise ValueError(f'its "type" must be stdio, http or sse, not {written!r}')
    if not transport and bool(command) == bool(url):
        raise ValueError('it needs either a "command" or a "url"')
    if transport == "stdio" or (not transport and command):
        return _program(entry, place)
    url = _text(url or "", "url", place).strip()
    if not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
        raise ValueError('it needs a "url" that starts with http:// or https://')
    headers = {name: value.strip() for name, value in _texts(entry, "headers", place).items()}
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"the header {name!r} must be one line of ASCII")
    looks_older = url.partition("?")[0].rstrip("/").endswith("/sse")
    return Remote(url, headers, sse=transport == "sse" if transport else looks_older)


def _program(entry: Mapping[str, Any], place: Place) -> Program:
    command = _text(entry.get("command") or "", "command", place).strip()
    args = entry.get("args") or []
    if not command:
        raise ValueError('it needs a "command"')
    if not isinstance(args, list | tuple):
        raise ValueError('"args" must be a list, with one item for each argument')
    folder = _at_home(_text(entry.get("cwd") or "", "cwd", place))
    cwd = place.base / folder if folder else place.cwd
    if not os.path.isdir(cwd):  # noqa: PTH112  (never raises)
        raise ValueError(f'its "cwd", {cwd}, is no folder')
    arguments = [_at_home(_text(argument, "args", place)) for argument in args]
    env = _env_file(entry, place) | _texts(entry, "env", place)
    return Program(_at_home(command), arguments, env, cwd)


def _env_file(entry: Mapping[str, Any], place: Place) -> dict[str, str]:
    if not entry.get("envFile"):
        return {}
    require_extra("mcp", "dotenv")
    from dotenv import dotenv_values

    path = place.workspace / _at_home(_text(entry["envFile"], "envFile", place))
    try:
        text = StringIO(decode(path.read_bytes()), newline=None)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise ValueError(f'its "envFile", {path}, cannot be read: {cause}') from None
    values = dotenv_values(stream=text, interpolate=False)
    return {name: value for name, value in values.items() if value is not None}


def _tools(entry: Mapping[str, Any], keys: tuple[str, ...]) -> tuple[str, ...] | None:
    """The names under these keys, or None if there is no such list."""
    found: tuple[str, ...] | None = None
    for key in (key for key in keys if entry.get(key) is not None):
        if isinstance(names := entry[key], list | tuple) and all(type(n) is str for n in names):
            found = (*(found or ()), *names)
        elif key != "tools":  # some hosts keep descriptions there
            raise ValueError(f'"{key}" must be a list of the names of tools')
    return found


def _at_home(text: str) -> str:
    return os.path.expanduser(text) if text.startswith(("~/", "~\\")) else text  # noqa: PTH111


def _flag(entry: Mapping[str, Any], key: str, default: bool) -> bool:
    if not isinstance(value := entry.get(key), bool | None):
        raise ValueError(f'"{key}" must be true or false, without quotes')
    return default if value is None else value


def _texts(entry: Mapping[str, Any], key: str, place: Place) -> dict[str, str]:
    if not isinstance(given := entry.get(key) or {}, Mapping):
        raise ValueError(f'"{key}" must be an object')
    return {
        str(name): _text(value, key, place) for name, value in given.items() if value is not None
    }


def _text(value: Any, key: str, place: Place) -> str:
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(value, str | int | float):
        raise ValueError(f'"{key}" has a {type(value).__name__} where text belongs')
    return expanded(as_text(value), key, place)
