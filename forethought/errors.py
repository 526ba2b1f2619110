"""What a programmer or an operator must fix. Everything else ends a run with a `stop_reason`."""


class ForethoughtError(Exception):
    """The base of every exception that Forethought raises."""


class ConfigurationError(ForethoughtError, ValueError):
    """An argument, a setting or an input is wrong."""


class ModelAccessError(ForethoughtError):
    """The model cannot be used: its key is missing or refused, or it is unknown."""


class ProviderError(ForethoughtError):
    """The provider stayed down or rejected the request. With a checkpointer, the run resumes."""


class CheckpointError(ForethoughtError):
    """The checkpointer could not store the run, or has lost a part of the thread."""


class TransientToolError(ForethoughtError):
    """Raise this in a tool to say that the fault will pass and that repeating the call is safe."""
