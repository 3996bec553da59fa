"""Runs revisions on the connection that the store hands over, inside the store's own transaction."""

from alembic import context

# A table name of our own, so that the store can share a database with another program that uses Alembic.
context.configure(connection=context.config.attributes["connection"], version_table="governance_version")
context.run_migrations()
