"""Telling whether a source has changed, without reading its events."""

from hashlib import sha256
from pathlib import Path

from governance import databases
from governance.config import SourceSpec
from governance.events import Layout
from governance.sources.reading import as_spelt
from governance.sources.source import Countable, Source
from governance.windows import Window


def stamp(spec: SourceSpec) -> str | None:
    """Return what any write to a file or a SQLite database changes. A server has no such thing."""
    if spec.url is None:
        paths = [spec.path] if spec.path else []
    else:
        url = databases.parse(spec.url.get_secret_value())
        paths = [Path(f"{url.database}{end}") for end in ("", "-wal")] if url.get_backend_name() == "sqlite" else []
    found = [stat for path in paths if path.exists() and (stat := path.stat()).st_size]
    return " ".join(f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}" for stat in found) or None


def census(source: Source, layout: Layout, period: Window | None) -> str | None:
    """Return a digest of a period's counts, which a late row or label changes, if the source can count for itself."""
    if not isinstance(source, Countable):
        return None
    counts = source.count(as_spelt(source, layout)[0], period)
    return sha256(repr(sorted(map(repr, counts))).encode()).hexdigest()[:16]
