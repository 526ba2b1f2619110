"""Read the `mcpServers` format that MCP hosts share. No error here repeats a secret's value."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from forethought.errors import ConfigurationError
from forethought.text.decoding import decode
from forethought.text.sloppy_json import unfence, without_repeats
from forethought.text.values import as_text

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
_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>[^{}](?:(?!:-)[^{}])*+)(?::-(?P<default>[^{}]*))?\}")


@dataclass(frozen=True)
class Program:
    """A server that is started here, and spoken to through its standard streams."""

    command: str
    args: list[str]
    env: dict[str, str] = field(repr=False)
    cwd: Path


@dataclass(frozen=True)
class Remote:
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    sse: bool


def read_config(config: Config, cwd: str | os.PathLike[str] = ".") -> dict[str, Program | Remote]:
    """The servers that are not disabled, by name. `cwd` is for the programs that name no folder."""
    if isinstance(config, str | os.PathLike):
        path = Path(os.path.expanduser(config)).absolute()  # noqa: PTH111  (never raises)
        data, base, source = _read_file(path), path.parent, str(path)
    else:
        data, base, source = config, Path.cwd(), "The MCP configuration"
    listed = data.get("mcpServers", data.get("servers")) if isinstance(data, Mapping) else None
    if not isinstance(listed, Mapping):
        raise ConfigurationError(f'{source} needs an object "mcpServers", as in {_EXAMPLE}.')
    servers = {}
    for name, entry in listed.items():
        try:
            if not isinstance(entry, Mapping):
                raise ValueError('it must be an object with a "command" or a "url"')
            if not _flag(entry, "disabled", False) and _flag(entry, "enabled", True):
                servers[str(name)] = _server(entry, base, Path(cwd).absolute())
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


def _server(entry: Mapping[str, Any], base: Path, cwd: Path) -> Program | Remote:
    command, url = entry.get("command"), next(filter(None, map(entry.get, _URL_KEYS)), None)
    written = entry.get("type") or entry.get("transport") or ""
    transport = _TRANSPORTS.get(re.sub(r"[\s_-]", "", str(written).lower()))
    if written and not transport:
        raise ValueError(f'its "type" must be stdio, http or sse, not {written!r}')
    if not transport and bool(command) == bool(url):
        raise ValueError('it needs either a "command" or a "url"')
    if transport == "stdio" or (not transport and command):
        return _program(entry, base, cwd)
    url = _text(url or "", "url").strip()
    if not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
        raise ValueError('it needs a "url" that starts with http:// or https://')
    headers = {name: value.strip() for name, value in _texts(entry, "headers").items()}
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"the header {name!r} must be one line of ASCII")
    looks_older = url.partition("?")[0].rstrip("/").endswith("/sse")
    return Remote(url, headers, sse=transport == "sse" if transport else looks_older)


def _program(entry: Mapping[str, Any], base: Path, cwd: Path) -> Program:
    command, args = _text(entry.get("command") or "", "command").strip(), entry.get("args") or []
    if not command:
        raise ValueError('it needs a "command"')
    if not isinstance(args, list | tuple):
        raise ValueError('"args" must be a list, with one item for each argument')
    cwd = base / _at_home(_text(entry["cwd"], "cwd")) if entry.get("cwd") else cwd
    if not os.path.isdir(cwd):  # noqa: PTH112  (never raises)
        raise ValueError(f'its "cwd", {cwd}, is no folder')
    arguments = [_at_home(_text(argument, "args")) for argument in args]
    return Program(_at_home(command), arguments, _texts(entry, "env"), cwd)


def _at_home(text: str) -> str:
    return os.path.expanduser(text) if text.startswith(("~/", "~\\")) else text  # noqa: PTH111


def _flag(entry: Mapping[str, Any], key: str, default: bool) -> bool:
    if not isinstance(value := entry.get(key), bool | None):
        raise ValueError(f'"{key}" must be true or false, without quotes')
    return default if value is None else value


def _texts(entry: Mapping[str, Any], key: str) -> dict[str, str]:
    if not isinstance(given := entry.get(key) or {}, Mapping):
        raise ValueError(f'"{key}" must be an object')
    return {str(name): _text(value, key) for name, value in given.items() if value is not None}


def _text(value: Any, key: str) -> str:
    def expanded(variable: re.Match[str]) -> str:
        found = os.environ.get(variable["name"])
        if found is None and variable["default"] is None:
            raise ValueError(f'"{key}" uses the variable {variable["name"]}, which is not set')
        return found or variable["default"] or ""

    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(value, str | int | float):
        raise ValueError(f'"{key}" has a {type(value).__name__} where text belongs')
    return _VARIABLE.sub(expanded, as_text(value))
