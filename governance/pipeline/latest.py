"""The report of a model's latest window, which a run with nothing new does not draw again."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from governance import __version__, disk
from governance.config import Config, Monitored
from governance.reports import files
from governance.store import Store, incidents, runs


def report(store: Store, config: Config, model: Monitored, *, changed: bool) -> Path | None:
    """Write the report, unless a note beside it shows that it was drawn from just what there is now."""
    with store.reading() as connection:
        latest, known = runs.holding(connection, model.name), incidents.listed(connection, model.name)
    if not latest:
        return None
    path = config.reports.dir / files.location(model, latest[0].window)
    note = path.with_name(".latest")
    basis = sha256(repr((__version__, config.reports, model, latest, known)).encode()).hexdigest()
    with suppress(OSError):
        if not changed and path.exists() and note.read_bytes() == basis.encode():
            return path
    files.write_window(store, config, model)
    disk.write(note, basis)
    return path
