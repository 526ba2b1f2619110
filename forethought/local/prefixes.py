"""Keep a prompt's examples, as the model has read them, on disk for the next process."""

from __future__ import annotations

import hashlib
import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx

from forethought.local import EXAMPLE
from forethought.local.notices import say

_BYTES_KEPT = 10**9  # a prompt takes 30 to 200 MB with the default model
_WORTH_SAVING = 64  # tokens


class Prefixes:
    """Has the server read each prompt up to its last example, before the first request for it."""

    def __init__(self, url: str, key: str, model: Path, folder: Path) -> None:
        headers = {"Authorization": f"Bearer {key}"}
        self._client = httpx.Client(base_url=url, headers=headers, timeout=None, trust_env=False)
        self._model, self._folder = model, folder
        self._ready: set[str] = set()
        self._lock = threading.Lock()

    def prepare(self, body: bytes) -> None:
        """Before a chat request. If anything fails, that request reads its whole prompt."""
        with suppress(OSError, ValueError, LookupError, httpx.HTTPError):
            request = json.loads(body)
            messages = request["messages"]
            ends = [n for n, message in enumerate(messages, 1) if message.get("name") == EXAMPLE]
            prefix = messages[: ends[0]]
            model = [str(self._model), self._model.stat().st_mtime_ns]
            name = hashlib.sha256(json.dumps([model, prefix]).encode()).hexdigest()[:32]
            with self._lock:
                if name not in self._ready:
                    self._ready.add(name)
                    self._load(self._folder / f"{name}.slot", prefix, request)

    def _load(self, file: Path, prefix: list[Any], request: dict[str, Any]) -> None:
        if file.exists():
            # Another prompt makes the server move the slot's present one into its cache.
            self._post("/completion", prompt=".", n_predict=1)
            with suppress(httpx.HTTPStatusError):
                self._post("/slots/0?action=restore", filename=file.name)
            file.touch()
        elif len(json.dumps(prefix)) > 1000:
            say("The local model is reading its examples. It keeps them, so later runs are faster.")
        timings = self._post(
            "/v1/chat/completions",
            messages=[*prefix, {"role": "user", "content": ""}],
            max_tokens=1,
            chat_template_kwargs=request.get("chat_template_kwargs", {}),
        )["timings"]
        if timings["prompt_n"] >= _WORTH_SAVING:
            self._save(file, timings["prompt_n"] + timings["cache_n"])

    def _save(self, file: Path, tokens: int) -> None:
        partial = file.with_name(f"{uuid4().hex}.slot")
        try:
            saved = self._post("/slots/0?action=save", filename=partial.name)["n_saved"]
            if saved == tokens:  # or else a user's request has taken the slot since
                partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)
        size = 0
        for each in sorted(self._folder.glob("*.slot"), key=lambda path: -path.stat().st_mtime):
            if (size := size + each.stat().st_size) > _BYTES_KEPT:
                each.unlink(missing_ok=True)

    def _post(self, path: str, **body: Any) -> Any:
        return self._client.post(path, json=body).raise_for_status().json()
