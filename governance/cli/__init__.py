"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import os

import typer

from governance import __version__
from governance.cli import (
    alerts,
    backtest,
    baseline,
    check,
    demo,
    explain,
    recalibrate,
    report,
    results,
    run,
    serve,
    setup,
    triage,
    users,
    verify,
)
from governance.cli.common import Commands

app = typer.Typer(
    cls=Commands,
    help="Watch models in production: drift, calibration, explanations, audit reports and alerts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, passwords among them
    rich_markup_mode=None,
)
for module in (
    *(demo, check, setup, run, serve, results, report, alerts, backtest),
    *(explain, recalibrate, baseline, triage, verify, users),
):
    app.add_typer(module.app)


def _version(wanted: bool) -> None:
    if wanted:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def _options(_: bool = typer.Option(False, "--version", callback=_version, help="Print the version.")) -> None:
    pass


def main() -> None:
    # The matrices here are small. BLAS's threads would spin beside ours, and starting them slows NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # imports and findings make many small objects, and few cycles
    app(prog_name="governance")
