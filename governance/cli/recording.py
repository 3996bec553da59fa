"""What the commands that work on the stored evidence share."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from governance.errors import InputError

if TYPE_CHECKING:
    from governance.config import Config
    from governance.store import Store

Who = Annotated[str | None, typer.Option(metavar="NAME", help="Whose act this is. By default, your login name.")]


@contextmanager
def opened(config: Path) -> "Iterator[tuple[Config, Store, datetime]]":
    """Yield the configuration, its store, which must exist, and the present time."""
    from governance.config import load
    from governance.store import Store

    loaded = load(config)
    with Store(loaded.store.url.get_secret_value(), create=False) as store:
        yield loaded, store, datetime.now(UTC)


def name_of(who: str | None) -> str:
    try:
        name = getpass.getuser() if who is None else who.strip()
    except (OSError, KeyError):  # a container's user may have no name
        name = ""
    if not name:
        raise InputError("Give your name with --who: it is kept with the record.")
    return name
