"""The output folder: `results.jsonl`, with a line added for each result, and `results.csv`."""

from __future__ import annotations

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from forethought.comparison.result import Result
from forethought.errors import ConfigurationError, ForethoughtError

RESULTS, REPORT, TABLE = "results.jsonl", "report.html", "results.csv"
FORMAT, VERSION = "forethought-compare", 1
_LOCK = ".lock"
_USAGE = ("input_tokens", "output_tokens", "cost_usd", "model_calls", "tool_calls")
_HEADER = (
    *("task", "question", "expected", "pattern", "repeat", "answer", "result", "graded_by"),
    *("stop_reason", "error", "seconds", *_USAGE, "wrong_change"),
)
_YES_OR_NO = {True: "yes", False: "no", None: ""}
# Also after a semicolon, a tab or a line end, where a spreadsheet that expects those cuts the cell.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[=+\-@＝＋－＠])|^(?=\s)")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


class ResultStore:
    """Saved trials, by key: in a folder that is locked until `close`, or else in memory."""

    def __init__(self, folder: str | os.PathLike[str] | None, *, fresh: bool = False) -> None:
        self.folder = None if folder is None else Path(os.path.expanduser(folder))  # noqa: PTH111
        self._entries: dict[str, dict[str, Any]] = {}
        self._ends_torn = False
        with ExitStack() as stack:
            try:
                if self.folder is not None:
                    self._load(self.folder, stack)
            except (OSError, UnicodeError) as error:
                raise ConfigurationError(
                    f"Cannot keep results in {self.folder}: {error}. Choose another with --out."
                ) from error
            self.close = stack.pop_all().close
        self._stale: set[str] = set()
        if fresh:
            self._stale, self._entries = set(self._entries), {}

    def discard_stale(self, keys: Iterable[str]) -> None:
        """Note what `fresh` replaces, or resuming after Ctrl-C would bring the old runs back."""
        if stale := sorted(self._stale.intersection(keys)):
            self._append({"format": FORMAT, "version": VERSION, "kind": "discard", "keys": stale})

    def get(self, key: str) -> dict[str, Any] | None:
        return self._entries.get(key)

    def put(self, key: str, entry: dict[str, Any]) -> None:
        self._entries[key] = entry = {"format": FORMAT, "version": VERSION, "key": key, **entry}
        self._append(entry)

    def _append(self, entry: dict[str, Any]) -> None:
        if self.folder is None:
            return
        line = "\n" * self._ends_torn + json.dumps(entry, ensure_ascii=False) + "\n"
        try:
            with (self.folder / RESULTS).open("ab") as file:
                self._ends_torn = True
                file.write(line.encode("utf-8", "backslashreplace"))
                file.flush()
                os.fsync(file.fileno())
                self._ends_torn = False
        except OSError as error:
            raise ForethoughtError(f"Cannot save a result in {self.folder}: {error}") from error

    def _load(self, folder: Path, held: ExitStack) -> None:
        path = folder / RESULTS
        for name in (REPORT, TABLE):
            if (folder / name).exists() and not path.exists():
                raise _not_ours(folder / name)
        folder.mkdir(parents=True, exist_ok=True)
        _lock(folder, held)
        with path.open("a+b") as file:
            file.seek(0)
            for line in file:
                self._ends_torn = not line.endswith(b"\n")
                try:
                    entry = json.loads(line)
                except ValueError:
                    continue  # torn by a crash; that one run is made again
                if not isinstance(entry, dict) or entry.get("format") != FORMAT:
                    raise _not_ours(path)
                if entry.get("version") != VERSION:
                    raise ConfigurationError(
                        f"{path} was written by a newer Forethought (version "
                        f"{entry.get('version')}). Upgrade, or choose another folder with --out."
                    )
                if entry.get("kind") == "discard":
                    for key in entry["keys"]:
                        self._entries.pop(key, None)
                else:
                    self._entries[entry["key"]] = entry


def _lock(folder: Path, held: ExitStack) -> None:
    """Lock the folder, or two comparisons would each pay for a trial. A crash frees the lock."""
    try:
        held.enter_context(FileLock(folder / _LOCK, timeout=0))
    except Timeout:
        raise ConfigurationError(
            f"Another comparison is using {folder}. Wait for it, or choose another with --out."
        ) from None
    except OSError:
        pass  # some network drives have no locks


def _not_ours(path: Path) -> ConfigurationError:
    return ConfigurationError(
        f"{path} is not from a comparison, and would be changed. Choose another folder with --out."
    )


def csv_of(results: Sequence[Result]) -> bytes:
    """Write a row for each run, as CSV that a spreadsheet opens safely."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_HEADER)
    for result in sorted(results, key=lambda result: result.task_index):
        task, run = result.task, result.run
        row: list[Any] = [task.id, task.question, " | ".join(task.accepted), result.pattern]
        row += [result.repeat, run and run["answer"], result.status, result.graded_by]
        if run:
            usage: dict[str, Any] = dict(run["usage"])
            row += [run["stop_reason"], run["error"] or result.note, run["seconds"]]
            row += [*(usage[name] for name in _USAGE), _YES_OR_NO[result.wrong_change]]
        writer.writerow([*map(_as_text, row), *[""] * (len(_HEADER) - len(row))])
    return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark to read Chinese


def _as_text(value: Any) -> Any:
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return _FORMULA.sub("'", value.replace("\0", ""))
