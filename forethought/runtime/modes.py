"""The only code that has a sync and an async form.

All logic is written once, as coroutines that wait only through a `Mode`. `Awaiting` suspends as
usual. `Blocking` blocks its thread instead, so under `invoke` the coroutines never suspend and
`run_blocking` finishes them without an event loop.
"""

from __future__ import annotations

import asyncio
import inspect
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from concurrent import futures
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar, cast

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.errors import GraphBubbleUp
from langgraph.func import task

from forethought.runtime.threads import background_loop, in_thread

T = TypeVar("T")
Started = tuple[Future[T], Callable[[], object]]
_Ending = tuple[Any, BaseException | None]
"""What a call returned, or else raised."""

_TASK_SIGNATURE = inspect.signature(lambda step: None)


class TimedOut(Exception):
    """A call outlasted its timeout. A sync one may still be running."""


class Abandoned(GraphBubbleUp):
    """Leaves a task without a result, so that it runs when the run is resumed."""


class Handoff(GraphBubbleUp):
    """Carries a tool's `ParentCommand` past our nested graphs, which would take it as their own."""


def signal(future: Future[None]) -> None:
    if not future.done():
        with suppress(futures.InvalidStateError):
            future.set_result(None)


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]
    coroutine.close()
    raise RuntimeError("A node awaited something other than its mode under invoke().")


def _submit(name: str, function: Any, step: object) -> Future[Any]:
    """`task` renames the function that it is given, so each must be a fresh one."""
    function.__signature__ = _TASK_SIGNATURE  # or LangGraph works it out for every step
    return cast(Future[Any], cast(Any, task)(name=name)(function)(step=step))


class Mode(ABC):
    is_async: bool

    @abstractmethod
    async def wait(self, future: Future[Any], timeout: float | None = None) -> bool:
        """Wait for `future`, and say whether it is done."""

    @abstractmethod
    def start_task(
        self, name: str, body: Callable[[], Coroutine[Any, Any, T]], step: object
    ) -> Future[T]:
        """Run `body` as a LangGraph task. A resumed run gets its stored result instead.

        `step` is the task's input in streams and traces. It is not stored.
        """

    @abstractmethod
    def spawn(self, body: Callable[[], Coroutine[Any, Any, T]]) -> Started[T]:
        """Run `body` beside the caller, from any thread. Nothing of it is stored."""

    @abstractmethod
    async def invoke(
        self, graph: Runnable[Any, T], value: Any, config: RunnableConfig, **options: Any
    ) -> T:
        """Run a nested graph."""

    @abstractmethod
    async def _call_async(
        self, function: Callable[[], Awaitable[Any]], timeout: float | None
    ) -> _Ending:
        """Await `function` in a task of its own, which is cancelled unless it ends in time."""

    async def sleep(self, seconds: float) -> None:
        await self.wait(Future(), seconds)

    async def call(
        self,
        blocking: Callable[[], T] | None,
        awaiting: Callable[[], Awaitable[T]] | None = None,
        timeout: float | None = None,
    ) -> T:
        """Make a call in the form that suits this mode, or else in the form that it has."""
        if awaiting and (self.is_async or blocking is None):
            value, error = await self._call_async(awaiting, timeout)
        else:
            assert blocking is not None
            value, error = await self._ending(in_thread(blocking), timeout)
        if isinstance(error, SystemExit | asyncio.CancelledError | StopIteration):
            # These came from the callee; raised as they are, they would end the caller.
            raise RuntimeError(f"{type(error).__name__}({error})") from error
        if error is not None:
            raise error
        return cast(T, value)

    async def _ending(self, future: Future[Any], timeout: float | None) -> _Ending:
        if not await self.wait(future, timeout):
            raise TimedOut
        error = future.exception()
        return future.result() if error is None else None, error


class Blocking(Mode):
    is_async = False

    def __init__(self, caller: Mode | None = None) -> None:
        """Ctrl-C reaches only the main thread, so a graph inside a tool shares its caller's."""
        self._abandoned: Future[None] = (
            caller._abandoned if isinstance(caller, Blocking) else Future()
        )

    async def wait(self, future: Future[Any], timeout: float | None = None) -> bool:
        with self._hearing_ctrl_c():
            futures.wait([future, self._abandoned], timeout, futures.FIRST_COMPLETED)
        if self._abandoned.done():
            raise Abandoned
        return future.done()

    def start_task(
        self, name: str, body: Callable[[], Coroutine[Any, Any, T]], step: object
    ) -> Future[T]:
        return _submit(name, lambda step: run_blocking(body()), step)

    def spawn(self, body: Callable[[], Coroutine[Any, Any, T]]) -> Started[T]:
        return in_thread(lambda: run_blocking(body())), lambda: None

    async def invoke(
        self, graph: Runnable[Any, T], value: Any, config: RunnableConfig, **options: Any
    ) -> T:
        # On a thread of its own, or Ctrl-C would wait there for the whole plan to finish.
        with self._hearing_ctrl_c():
            return in_thread(partial(graph.invoke, value, config, **options)).result()

    @contextmanager
    def _hearing_ctrl_c(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            signal(self._abandoned)
            raise

    async def _call_async(
        self, function: Callable[[], Awaitable[Any]], timeout: float | None
    ) -> _Ending:
        future, cancel = background_loop.start(function)
        try:
            return await self._ending(future, timeout)
        except BaseException:
            cancel()
            raise


class Awaiting(Mode):
    is_async = True

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()

    def spawn(self, body: Callable[[], Coroutine[Any, Any, T]]) -> Started[T]:
        running = asyncio.run_coroutine_threadsafe(body(), self._loop)
        return running, running.cancel

    async def together(self, calls: Iterable[Awaitable[T]]) -> list[T | BaseException]:
        """Start `calls` in their order, and wait until each has returned or raised."""
        return await asyncio.gather(*calls, return_exceptions=True)

    async def wait(self, future: Future[Any], timeout: float | None = None) -> bool:
        if future.done():
            return True
        loop = asyncio.get_running_loop()
        woken = loop.create_future()

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # a hung call may outlive the loop
                loop.call_soon_threadsafe(_resolve, woken, None)

        future.add_done_callback(wake)
        timer = None if timeout is None else loop.call_later(timeout, _resolve, woken, None)
        try:
            await woken
        finally:
            if timer:
                timer.cancel()
        return future.done()

    def start_task(
        self, name: str, body: Callable[[], Coroutine[Any, Any, T]], step: object
    ) -> Future[T]:
        async def awaiting(step: object) -> T:
            return await body()

        outcome: Future[T] = Future()

        def copy(done: Future[T]) -> None:
            if error := (Abandoned() if done.cancelled() else done.exception()):
                outcome.set_exception(error)
            else:
                outcome.set_result(done.result())

        _submit(name, awaiting, step).add_done_callback(copy)
        return outcome

    async def invoke(
        self, graph: Runnable[Any, T], value: Any, config: RunnableConfig, **options: Any
    ) -> T:
        return await graph.ainvoke(value, config, **options)

    async def _call_async(
        self, function: Callable[[], Awaitable[Any]], timeout: float | None
    ) -> _Ending:
        # With the loop's own future: one that threads can share is a dozen objects, and with many
        # runs at once, the garbage collector's walks over all that waits are a third of the cost.
        loop = asyncio.get_running_loop()
        ended: asyncio.Future[_Ending | None] = loop.create_future()
        running = loop.create_task(_deliver(ended, function))
        timer = None if timeout is None else loop.call_later(timeout, _resolve, ended, None)
        try:
            ending = await ended
        finally:
            running.cancel()
            if timer:
                timer.cancel()
        if ending is None:
            raise TimedOut
        return ending


async def _deliver(ended: asyncio.Future[Any], function: Callable[[], Awaitable[Any]]) -> None:
    """Hand over every outcome. Left alone, a `SystemExit` would stop the event loop."""
    try:
        _resolve(ended, (await function(), None))
    except BaseException as error:
        _resolve(ended, (None, error))


def _resolve(future: asyncio.Future[Any], value: object) -> None:
    if not future.done():
        future.set_result(value)
