"""Events from a database, a file or a data frame, as the same typed batches."""

from governance.config import SourceSpec
from governance.sources.changes import census, stamp
from governance.sources.files import FileSource
from governance.sources.frame import from_frame
from governance.sources.infer import infer_features
from governance.sources.reading import absent, no_column, read, statement, unplaceable
from governance.sources.source import Source

__all__ = [
    "Source",
    "absent",
    "census",
    "from_frame",
    "infer_features",
    "no_column",
    "open_source",
    "read",
    "stamp",
    "statement",
    "unplaceable",
]


def open_source(spec: SourceSpec) -> Source:
    if spec.path is not None:
        return FileSource(spec, spec.path)
    from governance.sources.sql import SqlSource  # SQLAlchemy is slow to import, and files do without it

    return SqlSource(spec)
