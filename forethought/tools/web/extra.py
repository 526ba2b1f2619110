"""Say at once, and by name, that the extra is missing."""

from importlib.util import find_spec

from forethought.errors import ConfigurationError


def require(module: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise ConfigurationError(
            f"{purpose} needs the extra forethought[web] ({module} is missing). "
            'In the Forethought checkout, run: pip install ".[web]"'
        )
