"""Look into a SQL database. SQLAlchemy is imported only when the tools are made."""
