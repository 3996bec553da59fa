"""`governance run`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.channels import why_undelivered
from governance.cli.common import (
    DEFAULT_CONFIG,
    AsJson,
    ConfigPath,
    Name,
    Verbose,
    complain,
    print_json,
    print_verdict,
    say,
    warn,
)

if TYPE_CHECKING:
    from governance.config import Config
    from governance.pipeline.monitor import Progress
    from governance.pipeline.nightly import ModelOutcome, Outcome

app = typer.Typer()

_MOST_WARNINGS = 5


@app.command()
def run(
    model: Annotated[list[str] | None, typer.Option(help="Run only this model.")] = None,
    as_of: Annotated[str | None, typer.Option(metavar="TIME", help="Stop at this time, not now.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Apply changed settings to the windows from this date on.")
    ] = None,
    wait: Annotated[
        int, typer.Option(metavar="SECONDS", min=0, help="How long to wait for another process that has a model.")
    ] = 300,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Read and count in this many processes.")] = None,
    scheduler: Annotated[Name, typer.Option(metavar="ADDRESS", help="Read and count on this Dask cluster.")] = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
    _: Verbose = False,
) -> None:
    """Evaluate what is due, write the reports and send the alerts."""
    from governance.config import load
    from governance.config.file import parse
    from governance.config.workers import WorkersSpec
    from governance.pipeline import nightly
    from governance.windows import parse_time

    until = parse_time(as_of, "--as-of") if as_of else None
    redo_since = parse_time(since, "--since") if since else None
    loaded = load(config)
    if workers is not None or scheduler:
        given = {"count": 1 if workers is None else workers, "scheduler": scheduler}
        loaded = loaded.model_copy(update={"workers": parse(WorkersSpec, given, origin="--workers")})
    with progress_bars() as progress:
        outcome = nightly.run(loaded, model or (), as_of=until, redo_since=redo_since, progress=progress, patience=wait)
    print_outcome(outcome, loaded, as_json=as_json)
    raise typer.Exit(outcome.exit_status)


@contextmanager
def progress_bars() -> "Iterator[Progress]":
    """Show a bar for each model that has several windows to do, if a person is watching."""
    from rich import console, progress

    terminal = console.Console(stderr=True)
    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    counts = progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    with progress.Progress(
        *columns, *counts, console=terminal, transient=True, disable=not terminal.is_terminal
    ) as bars:
        tasks = {}

        def show(model: str, done: int, total: int) -> None:
            if model not in tasks:
                tasks[model] = bars.add_task(model, total=total, visible=total > 1)
            bars.update(tasks[model], completed=done)

        yield show


def print_outcome(outcome: "Outcome", config: "Config", *, as_json: bool) -> None:
    for each in outcome.models:
        if each.error:
            complain(f"{each.model}: {each.error}")
        elif not as_json:
            _print_model(each, config)
    for entry in outcome.undelivered[:_MOST_WARNINGS]:
        warn(
            f"Message {entry.id} about {entry.model} has not reached {entry.channel}: {why_undelivered(entry, config)}."
        )
    if outcome.undelivered:
        warn(f"{len(outcome.undelivered)} undelivered in all, and kept. See `governance alerts outbox`.")
    if as_json:
        print_json([_record(each, outcome) for each in outcome.models])
    elif outcome.index:
        say(f"All models: {outcome.index}")


def _print_model(outcome: "ModelOutcome", config: "Config") -> None:
    from governance.alerts.diagnosis import headline
    from governance.words import counted

    if outcome.window is None:
        why = (
            "its reference period has not ended, or no event has arrived" if outcome.waiting else "no window is due yet"
        )
        say(f"{outcome.model}: nothing to judge, as {why}.\n")
        return
    model = config.model(outcome.model)
    start = outcome.window.start.astimezone(model.timezone)
    done = f"{counted(outcome.evaluated, 'window')} evaluated" if outcome.evaluated else "nothing new"
    print_verdict(f"{outcome.model}, window of {start:%Y-%m-%d %H:%M} ({done})".replace(" 00:00", ""), outcome.findings)
    for point in outcome.last_final:
        say(f"  - {point}")
    for incident in outcome.incidents:
        say(f"  Incident {incident.id} ({incident.severity}, {incident.state}): {headline(incident, model)}")
    say(f"  Report: {outcome.report}\n")


def _record(outcome: "ModelOutcome", whole: "Outcome") -> dict[str, object]:
    from governance.export import iso

    return {
        "model": outcome.model,
        "status": outcome.status.value,
        "evaluated": outcome.evaluated,
        "window_start": outcome.window and iso(outcome.window.start),
        "window_end": outcome.window and iso(outcome.window.end),
        "report": outcome.report and str(outcome.report),
        "open_incidents": [incident.id for incident in outcome.incidents],
        "undelivered": sum(entry.model == outcome.model for entry in whole.undelivered),
        "error": outcome.error and str(outcome.error),
    }
