"""The graphs that aegra.json names."""

from aegra_api.core.auth_middleware import get_auth_instance

from forethought import ConfigurationError
from serve.auth import auth
from serve.policy import graphs
from serve.takeover import served

# Where Aegra cannot load its handlers, it logs a warning and lets everybody in.
if get_auth_instance() is not auth:
    raise ConfigurationError('aegra.json must have "auth": {"path": "serve.auth:auth"}.')

react = served(graphs()["react"])
plan_execute = served(graphs()["plan_execute"])
rewoo = served(graphs()["rewoo"])
hybrid = served(graphs()["hybrid"])
direct = served(graphs()["direct"])
cot = served(graphs()["cot"])
act = served(graphs()["act"])
plan_solve = served(graphs()["plan_solve"])
reflexion = served(graphs()["reflexion"])
self_discover = served(graphs()["self_discover"])
tree_of_thoughts = served(graphs()["tree_of_thoughts"])
auto = served(graphs()["auto"])
