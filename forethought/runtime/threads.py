"""Run work on daemon threads, so that a hung call never keeps the process from exiting."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

_Inbox = SimpleQueue[tuple[Callable[[], Any], Future[Any]]]

_STALL_SECONDS = 0.5
_THREADS_KEPT = 64
_idle: list[_Inbox] = []
if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_idle.clear)
_on_background_loop: ContextVar[bool] = ContextVar("on_background_loop", default=False)


def in_thread(function: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    job = partial(copy_context().run, function), future
    try:
        _idle.pop().put(job)
    except IndexError:
        inbox: _Inbox = SimpleQueue()
        inbox.put(job)
        threading.Thread(target=_work, args=(inbox,), daemon=True).start()
    return future


def _work(inbox: _Inbox) -> None:
    """A few threads stay for later calls: a new one is slow to start, and runs cold."""
    stays = True
    while stays:
        function, future = inbox.get()
        try:
            settle = partial(future.set_result, function())
        except BaseException as error:
            settle = partial(future.set_exception, error)
        if stays := len(_idle) < _THREADS_KEPT:
            _idle.append(inbox)
        settle()
        del function, future, settle


async def settle(future: Future[T], function: Callable[[], Awaitable[T]]) -> None:
    """Hand every outcome to `future`. Left alone, a `SystemExit` would stop the event loop."""
    try:
        future.set_result(await function())
    except BaseException as error:
        future.set_exception(error)


class _BackgroundLoop:
    """One event loop for async tools under `invoke`: their clients and locks belong to a loop."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None

    def start(self, function: Callable[[], Awaitable[T]]) -> tuple[Future[T], Callable[[], object]]:
        """The future of `function`, and a way to cancel it."""
        future: Future[T] = Future()
        if _on_background_loop.get():
            # An async tool that calls `invoke` blocks the shared loop until this call returns.
            in_thread(lambda: asyncio.run(settle(future, function)))
            return future, lambda: None
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, daemon=True).start()
            loop = self._loop

        async def marked() -> None:
            _on_background_loop.set(True)
            await settle(future, function)

        running = asyncio.run_coroutine_threadsafe(marked(), loop)
        return future, lambda: (running.cancel(), self._replace_if_stalled(loop))

    def _replace_if_stalled(self, loop: asyncio.AbstractEventLoop) -> bool:
        """A tool that blocks inside `async def` must not hang every later one."""
        answered = threading.Event()
        loop.call_soon_threadsafe(answered.set)
        stalled = not answered.wait(_STALL_SECONDS)
        with self._lock:
            if stalled and self._loop is loop:
                self._loop = None
        return stalled


background_loop = _BackgroundLoop()
