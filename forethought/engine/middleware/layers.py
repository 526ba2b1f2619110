"""Call through the wrappers of several middleware, the first outermost."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from forethought.engine.app import Wrapper
from forethought.engine.node_run import NodeRun
from forethought.errors import CheckpointError
from forethought.models.call import NoNativeTools
from forethought.runtime.budget import Stop
from forethought.runtime.modes import Abandoned, run_blocking
from forethought.runtime.pauses import forget_answer


class _Passing(BaseException):
    """Carries an exception of ours past wrappers that catch every `Exception`."""


async def through(
    run: NodeRun,
    wrapper: Wrapper,
    layers: Sequence[Any],
    request: Any,
    innermost: Callable[[Any], Awaitable[Any]],
    leaving: Callable[[int, Any], Any] = lambda depth, result: result,
    entering: Callable[[int, Any], None] = lambda depth, request: None,
) -> Any:
    """`entering` is told each depth's request. `leaving` gives the result that is passed up."""

    async def guarded(request: Any) -> Any:
        try:
            return await innermost(request)
        except (Stop, NoNativeTools, CheckpointError, Abandoned) as error:
            raise _Passing(error) from None

    def blocking(depth: int, request: Any) -> Any:
        entering(depth, request)
        if depth == len(layers):
            return leaving(depth, run_blocking(guarded(request)))
        wrap = getattr(layers[depth], wrapper)
        return leaving(depth, wrap(request, partial(blocking, depth + 1)))

    async def awaiting(depth: int, request: Any) -> Any:
        entering(depth, request)
        if depth == len(layers):
            return leaving(depth, await guarded(request))
        wrap = getattr(layers[depth], f"a{wrapper}")
        return leaving(depth, await wrap(request, partial(awaiting, depth + 1)))

    try:
        with run.app_channels():
            return await awaiting(0, request) if run.mode.is_async else blocking(0, request)
    except _Passing as passing:
        ours: BaseException = passing.args[0]
    finally:
        await forget_answer(run.mode)  # a wrapper may have asked a person, with interrupt()
    raise ours
