"""Look into a SQL database. SQLAlchemy is imported only when the tools are made."""

from forethought.tools.builtin.database.tools import create_database_tools

__all__ = ["create_database_tools"]
