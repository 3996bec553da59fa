"""Storing one window's results, with all that follows from them, in one transaction."""

from collections.abc import Sequence
from dataclasses import replace

from governance.alerts import incidents
from governance.config import Monitored
from governance.pipeline.claim import Claim
from governance.runs import Result, Run
from governance.store import findings, runs, settings


def commit(claim: Claim, model: Monitored, evaluated: Sequence[tuple[Run, Result]]) -> None:
    with claim.writing() as connection:
        now, saved = claim.clock(), []
        settings.record_inventory(connection, model, now)
        for run, result in evaluated:
            saved.append(replace(run, id=runs.save(connection, run, result, now)))
            findings.save(connection, saved[-1], result.findings)
        incidents.observe(connection, model, saved, [f for _, result in evaluated for f in result.findings], now)
