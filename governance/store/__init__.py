"""The tables that hold results. Each module owns a few, with the queries that read and write them."""

from governance.store.database import Store

__all__ = ["Store"]
