"""From a database URL to an engine, and from a driver's failure to a sentence that holds no password."""

import re
from typing import Any
from urllib.parse import quote, quote_plus

import sqlalchemy as sa

from governance.errors import InputError

_EXTRAS = {"psycopg": "postgresql", "pymysql": "mysql"}
_SECRET_OPTION = re.compile(r"pass|pwd|secret|token|key|credential|odbc_connect", re.IGNORECASE)


def engine(url: str, **options: Any) -> sa.Engine:
    """Return an engine for `url`, without connecting. The options are those of `sqlalchemy.create_engine`."""
    address = parse(url)
    try:
        return sa.create_engine(address, hide_parameters=True, **options)
    except sa.exc.NoSuchModuleError:
        raise InputError(
            f"No installed driver understands {address.drivername}://. Start the URL with sqlite://, postgresql:// "
            "or mysql://, or install the SQLAlchemy dialect for your database."
        ) from None
    except ImportError as error:
        extra = _EXTRAS.get(address.get_driver_name())
        package = f"'model-governance[{extra}]'" if extra else error.name or address.get_driver_name()
        raise InputError(
            f"{without_secrets(url)} needs a driver that is not installed. Run: pip install {package}"
        ) from None
    except (sa.exc.ArgumentError, ValueError) as error:
        raise InputError(f"Correct the database URL {without_secrets(url)}: {describe(error, url)}") from None


def parse(url: str) -> sa.URL:
    """Return the parts of `url`. One that names no driver gets the driver that the extras install."""
    try:
        address = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        address = None
    # An @ that is not escaped ends the password early, and would put the rest of it on show as the host.
    if address is None or "@" in (address.host or "") or (address.password and "@" in (address.database or "")):
        raise InputError(
            "The database URL cannot be read. Write one such as sqlite:///events.db or "
            "postgresql://user:password@host:5432/database, with any @ in the password as %40."
        )
    usual = {"postgres": "postgresql", "mysql": "mysql+pymysql", "mariadb": "mariadb+pymysql"}
    return address.set(drivername=usual.get(address.drivername, address.drivername))


def without_secrets(url: str) -> str:
    """Name a database for messages and reports. The options are left out too, since any of them may be a secret."""
    address = parse(url)
    if address.get_backend_name() == "sqlite":
        return address.database or ":memory:"
    return str(sa.URL.create(address.get_backend_name(), None, None, address.host, address.port, address.database))


def describe(error: BaseException, url: str) -> str:
    """Return the first line of what the driver said, without the URL's secrets."""
    cause = getattr(error, "orig", None) or error
    numbered = len(cause.args) == 2 and isinstance(cause.args[0], int)
    message = str(cause.args[1] if numbered else cause)
    for secret in sorted(_secrets(parse(url)), key=len, reverse=True):
        message = message.replace(secret, "***")
    return " ".join(message.strip().partition("\n")[0].split()).rstrip(".") or type(cause).__name__


def _secrets(address: sa.URL) -> set[str]:
    options = (
        value for key, values in address.normalized_query.items() if _SECRET_OPTION.search(key) for value in values
    )
    secrets = filter(None, [address.password, *options])
    return {spelling for secret in secrets for spelling in (secret, quote(secret, safe=""), quote_plus(secret))}
