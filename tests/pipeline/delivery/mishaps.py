"""`governance run` in a process of its own, to which something happens. Forking saves each the time to import."""

import ctypes
import itertools
import multiprocessing
import os
import resource
import signal
import sys
from dataclasses import dataclass
from importlib import import_module

from governance.cli import app
from tests.project import day

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["governance.cli", "governance.pipeline.nightly", "alembic.command", "requests"])


@dataclass
class Ending:
    status: int
    said: str  # on standard error


def run(office, days, mishap, *details):
    words = ["run", "--config", str(office.project.config), "--as-of", day(days)]
    ours, theirs = _PROCESSES.Pipe(duplex=False)
    process = _PROCESSES.Process(target=_run, args=(words, theirs, mishap, details))
    process.start()
    theirs.close()
    with ours, open(ours.fileno(), closefd=False) as errors:
        said = errors.read()
    process.join()
    return Ending(process.exitcode, said)


def _run(words, errors, mishap, details):
    os.dup2(errors.fileno(), sys.stderr.fileno())
    mishap(*details)
    app(words)


def signal_after(number, module, name, nth):
    """Send this process a signal on the nth return from a function."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts by ignoring it
    module, calls = import_module(f"governance.{module}"), itertools.count(1)
    real = getattr(module, name)

    def signalling(*args, **options):
        result = real(*args, **options)
        if next(calls) == nth:
            signal.raise_signal(number)
        return result

    setattr(module, name, signalling)


def limit_files(size):
    """Have the system refuse to let a file grow past a size, as a full disk does."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def obey_permissions():
    """Give up the capabilities by which root writes where permissions forbid it."""
    if os.getuid() == 0:
        this_process, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(this_process, nothing) == 0
