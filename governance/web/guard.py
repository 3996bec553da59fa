"""Which addresses the pages may be offered on."""

from ipaddress import ip_address

from governance.config import Config
from governance.errors import InputError


def check_address(config: Config, host: str) -> None:
    """Refuse to listen where another machine could read the pages without signing in."""
    if not _is_loopback(host):
        raise InputError(f"--host {host} would open the pages to other machines, with no sign-in. Use 127.0.0.1.")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
