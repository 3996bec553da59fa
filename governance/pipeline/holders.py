"""Names for the holders of leases, by which a neighbour on Linux can tell that one has died."""

import os
import uuid
from pathlib import Path


def new() -> str:
    return f"{_place()} {os.getpid()} {_birth(str(os.getpid()))} {uuid.uuid4().hex}"


def has_died(holder: str) -> bool:
    """Say so only on proof. Of a process on another machine or in another container, nothing is known."""
    match holder.split(" "):
        case [place, pid, birth, _] if place and place == _place():
            return _birth(pid) != birth
    return False


def _place() -> str:
    """Name the set of processes that this one can see: a boot, a namespace of process ids, and a user."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}/{Path('/proc/self/ns/pid').readlink()}/{os.getuid()}"
    except OSError:
        return ""


def _birth(pid: str) -> str:
    """Return when a live process started, which tells it from a later one that was given the same id."""
    try:
        state, *fields = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return ""
    return "" if state == b"Z" else fields[18].decode()
