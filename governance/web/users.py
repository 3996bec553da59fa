"""Named users. They have a file of their own, so that whoever can query the store sees no password's hash."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec
from werkzeug.security import generate_password_hash

from governance import disk
from governance.config.web import Permission
from governance.errors import InputError, suggest
from governance.store.incidents import MONITOR

_SHORTEST_PASSWORD = 12
_LONGEST_NAME = 100


@dataclass(frozen=True)
class User:
    can: tuple[Permission, ...]
    password_hash: str | None = None  # none for someone whom the proxy signs in


def load(path: Path) -> dict[str, User]:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=dict[str, User])
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as the file that `governance users` writes: {error}") from None


def save(path: Path, users: dict[str, User]) -> None:
    usual = os.umask(0o077)  # for its owner alone, from its first byte
    try:
        disk.write(path, msgspec.json.format(msgspec.json.encode(users, order="sorted")) + b"\n")
    finally:
        os.umask(usual)


def check_name(name: str) -> None:
    """A name goes into the evidence, and before the colon of HTTP's Basic credentials."""
    if not 0 < len(name) <= _LONGEST_NAME or name != name.strip() or not name.isprintable() or ":" in name:
        raise InputError(f"A name has up to {_LONGEST_NAME} printable characters, no colon, and no space at its ends.")
    if name == MONITOR:
        raise InputError(f"{MONITOR!r} names the steps that no person took. Choose another name.")


def permissions(names: Iterable[str]) -> tuple[Permission, ...]:
    wanted = {name.strip() for name in names}
    if unknown := sorted(wanted - set(Permission)):
        raise InputError(f"There is no permission {unknown[0]!r}. {suggest(unknown[0], map(str, Permission))}")
    if Permission.ACT in wanted and Permission.VIEW not in wanted:
        raise InputError("Nobody can act on what they cannot view. Give both: --can view,act")
    return tuple(permission for permission in Permission if permission in wanted)


def hashed(password: str) -> str:
    if len(password) < _SHORTEST_PASSWORD:
        raise InputError(f"A password needs at least {_SHORTEST_PASSWORD} characters.")
    return generate_password_hash(password, method="scrypt")
