"""The graphs that aegra.json names."""

from aegra_api.core.auth_middleware import get_auth_instance

from forethought import ConfigurationError
from serve.auth import auth
from serve.policy import graphs
from serve.takeover import served

# Where Aegra cannot load its handlers, it logs a warning and lets everybody in.
if get_auth_instance() is not auth:
    raise ConfigurationError('aegra.json must have "auth": {"path": "serve.auth:auth"}.')

globals().update({name: served(graph) for name, graph in graphs().items()})
