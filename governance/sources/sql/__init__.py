"""Events from a table or a query, in any database that SQLAlchemy can reach."""

from governance.sources.sql.source import SqlSource, table_names

__all__ = ["SqlSource", "table_names"]
