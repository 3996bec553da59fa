"""A child process for each model, because a damaged file can make its library abort the interpreter."""

import logging
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
import weakref
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, Any, cast

from governance.errors import GovernanceError, InputError, explained

PATIENCE = 3_600.0  # seconds for one answer; a model that hangs must not hold up every later run
_START = "import sys; sys.path[:] = sys.argv[1:]; from governance.explain.worker import serve; serve()"


class Worker:
    def __init__(self, name: str) -> None:
        self._name = name
        self._turn = threading.Lock()
        command = [sys.executable, "-c", _START, *sys.path, str(Path(__file__).parents[2])]
        # OpenMP's threads spin while they wait, which on a busy machine makes a small prediction many times slower.
        environment = {"OMP_WAIT_POLICY": "passive"} | dict(os.environ)
        process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment)
        self._requests, self._replies = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        self._kill = process.kill
        self.close = weakref.finalize(self, _stop, process)

    def ask(self, method: str, *arguments: object) -> Any:
        """Call `load`, or a method of the engine that it made."""
        with self._turn:
            started, alarm = time.monotonic(), threading.Timer(PATIENCE, self._kill)
            alarm.daemon = True
            alarm.start()
            try:
                _send((method, arguments), self._requests)
                answer, trace = pickle.load(self._replies)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                self.close()
                if time.monotonic() - started >= PATIENCE:
                    raise GovernanceError(
                        f"{self._name} gave no answer in {PATIENCE:,.0f} s. Explain fewer events at a time."
                    ) from None
                raise InputError(
                    f"{self._name} crashed the library that reads it, or ran out of memory. Save the model again."
                ) from None
            finally:
                alarm.cancel()
        if isinstance(answer, GovernanceError):
            logging.getLogger(__name__).debug("%s failed\n%s", self._name, trace)
            raise answer
        return answer


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def serve() -> None:
    """Answer requests until the parent closes the pipe."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a model prints must not get into the replies
    import pyarrow as pa

    from governance.explain.engine import Engine

    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        method, arguments = pickle.load(sys.stdin.buffer)
        try:
            if method == "load":
                engine = Engine(*arguments)
                answer = engine.features, engine.output, engine.classes
            else:
                answer = getattr(engine, method)(*(pa.ipc.open_stream(table).read_all() for table in arguments))
            _send((answer, None), replies)
        except Exception as error:
            _send((explained(error, "The model"), traceback.format_exc()), replies)
