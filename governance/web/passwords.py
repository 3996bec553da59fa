"""Checking a password, slowly enough that guessing gets nowhere."""

import secrets
import threading
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache

from werkzeug.exceptions import TooManyRequests
from werkzeug.security import check_password_hash

from governance.web import users
from governance.web.users import User

_MOST_FAILURES = 10
_MEMORY = timedelta(minutes=15)


@dataclass(frozen=True)
class Doorkeeper:
    """Counts failures by name and address together, so that a stranger elsewhere cannot lock a user out."""

    _failures: deque[tuple[int, datetime]] = field(default_factory=lambda: deque(maxlen=100_000))
    _turn: threading.Lock = field(default_factory=threading.Lock)  # each hash takes 32 MB

    def admits(self, user: User | None, name: str, password: str, address: str | None, now: datetime) -> bool:
        caller = hash((name, address))
        with self._turn:
            if sum(who == caller and now - when < _MEMORY for who, when in self._failures) >= _MOST_FAILURES:
                message = f"Too many wrong passwords. Try again in {_MEMORY // timedelta(minutes=1)} minutes."
                raise TooManyRequests(message, retry_after=_MEMORY.seconds)
            admitted = check_password_hash((user and user.password_hash) or _decoy(), password)
            if not admitted:
                self._failures.append((caller, now))
            return admitted


@cache
def _decoy() -> str:
    """An unknown name takes as long to refuse as a known one."""
    return users.hashed(secrets.token_hex())
