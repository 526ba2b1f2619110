"""Every pattern's factory, by its name."""

from collections.abc import Callable

from forethought.graphs import REGISTRY, factory_of
from forethought.graphs.blueprint import Graph

PATTERNS: dict[str, Callable[..., Graph]] = {name: factory_of(name) for name in REGISTRY}
