"""Agent reasoning patterns as LangGraph graphs behind one interface."""

import lazy_loader

__version__ = "0.2.0"

# The names are in __init__.pyi. They load at first use, so that `--help` never imports LangGraph.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
