"""What stands after FROM: the table or the query that the configuration names."""

import re

import sqlalchemy as sa

from governance.config import SourceSpec

_QUOTED = r""" "[^"]*" | `[^`]*` | \[[^\]]*\] """
_NAME_PART = re.compile(rf"{_QUOTED} | [^.]+", re.VERBOSE)
_TOKEN = re.compile(rf"(?P<filler> --[^\n]* | /\*.*?\*/ | ; ) | '[^']*' | {_QUOTED} | \S", re.VERBOSE | re.DOTALL)


def relation(spec: SourceSpec, *, as_written: bool = False) -> sa.FromClause:
    """`as_written` leaves each ${NAME} of a query unfilled, for a statement that is to be stored or shown."""
    if spec.query is None:
        return _table(spec.table or "")
    return _subquery(spec.query.written if as_written else spec.query.filled())


def _table(name: str) -> sa.FromClause:
    """Read `events`, `risk.events` or `risk."events.v2"`."""
    *schema, table = (part[1:-1] if part[0] in '"`[' else part for part in _NAME_PART.findall(name) or [name])
    return sa.table(table, schema=".".join(schema) or None)


def _subquery(query: str) -> sa.FromClause:
    # A closing semicolon cannot go inside brackets, and SQLAlchemy would take :name for a parameter.
    end = max((token.end() for token in _TOKEN.finditer(query) if not token["filler"]), default=0)
    return sa.text(query[:end].replace(":", r"\:") + "\n").columns().subquery("source")
