"""The models that one piece of work has loaded. This imports little, so that loading can start before the rest does."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from threading import Thread

from governance.config import Model
from governance.config.explain import ModelFile
from governance.errors import InputError
from governance.explain import Predictor, load

# Permission to run code is not among these, so it is never taken from the store.
_HOW = {"model", "features", "categories", "iterations"}


class Loader:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._started: dict[tuple[str, str], Future[Predictor]] = {}

    def anticipate(self, file: ModelFile) -> None:
        """Start on a model that will probably be wanted. What is wrong with it matters only if it is."""
        with suppress(InputError):
            content = read(file)
            self._start(file, sha256(content).hexdigest(), lambda: content)

    def predictor(self, file: ModelFile, digest: str, content: Callable[[], bytes]) -> Predictor:
        return self._start(file, digest, content).result()

    def close(self) -> None:
        for started in self._started.values():
            started.add_done_callback(_close)
        self._started.clear()

    def _start(self, file: ModelFile, digest: str, content: Callable[[], bytes]) -> Future[Predictor]:
        key = digest, how(file)
        if key not in self._started:
            self._started[key] = Future()
            # An executor's thread would hold up the exit for a model that nobody wanted.
            Thread(target=self._load, args=(self._started[key], file, content), daemon=True).start()
        return self._started[key]

    def _load(self, future: Future[Predictor], file: ModelFile, content: Callable[[], bytes]) -> None:
        try:
            future.set_result(load(content(), file, self._model))
        except Exception as error:
            future.set_exception(error)


def _close(done: Future[Predictor]) -> None:
    if done.exception() is None:
        done.result().close()


def how(file: ModelFile) -> str:
    """Return a file's name and the keys that say how to read it, as JSON."""
    return file.model_dump_json(include=_HOW, exclude_defaults=True)


def read(file: ModelFile) -> bytes:
    """Return a model's bytes. A function has only its name."""
    if file.function:
        return file.function.encode()
    path = file.model or Path()
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"The model file {path} cannot be read: {error.strerror}. Correct explain.model.") from None
