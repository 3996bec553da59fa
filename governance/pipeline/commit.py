"""Storing one window's results, with all that follows from them, in one transaction."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from governance.alerts import incidents
from governance.config import Monitored
from governance.pipeline.claim import Claim
from governance.runs import Result, Run
from governance.store import findings, runs, settings


def commit(claim: Claim, model: Monitored, evaluated: Sequence[tuple[Run, Result]]) -> None:
    digest = _model_digest(model)
    with claim.writing() as connection:
        now, saved = claim.clock(), []
        settings.record_inventory(connection, model, now)
        for run, result in evaluated:
            saved.append(replace(run, id=runs.save(connection, run, result, now, digest)))
            findings.save(connection, saved[-1], result.findings)
        incidents.observe(connection, model, saved, [f for _, result in evaluated for f in result.findings], now)


def _model_digest(model: Monitored) -> str | None:
    """A file that cannot be read is for the explanations to report, and costs the other stages nothing."""
    digests = []
    for file in model.explain.files if model.explain else ():
        with suppress(OSError):
            digests += [_file_digest(file.model, file.model.stat().st_ctime_ns)] if file.model else []
    return " ".join(digests) or None


@lru_cache
def _file_digest(path: Path, _changed: int) -> str:
    return sha256(path.read_bytes()).hexdigest()
