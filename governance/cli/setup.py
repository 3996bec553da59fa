"""`governance init` and `governance validate`."""

from typing import Annotated

import typer

from governance import disk
from governance.cli.common import (
    DEFAULT_CONFIG,
    AsJson,
    ConfigPath,
    DateFormat,
    DecimalMark,
    Name,
    Positive,
    Sheet,
    Verbose,
    complain,
    print_json,
    say,
)
from governance.errors import GovernanceError, InputError

app = typer.Typer()


@app.command()
def init(
    source: Annotated[str, typer.Argument(help="A database URL or a file of scored events.")],
    table: Annotated[Name, typer.Option(help="The table or view that holds the events.")] = None,
    query: Annotated[Name, typer.Option(help="A query that returns them.")] = None,
    name: Annotated[Name, typer.Option(help="What to call the model.")] = None,
    task: Annotated[Name, typer.Option(help="binary, multiclass or regression, if it cannot be told.")] = None,
    score: Annotated[Name, typer.Option(help="The column of scores, if it cannot be told.")] = None,
    label: Annotated[Name, typer.Option(help="The column of outcomes, likewise.")] = None,
    time: Annotated[Name, typer.Option(help="The column of event times, likewise.")] = None,
    positive: Positive = None,
    sheet: Sheet = None,
    decimal: DecimalMark = None,
    date_format: DateFormat = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the configuration file if it exists.")] = False,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Inspect a source and write a commented configuration."""
    from governance import starter

    if config.exists() and not force:
        raise InputError(f"{config} already exists. Replace it with --force, or name another file with --config.")
    folder = config.resolve().parent
    proposal = starter.propose(
        source,
        table=table,
        query=query,
        folder=folder,
        name=name,
        task=task,
        score=score,
        label=label,
        time=time,
        positive=positive,
        sheet=sheet,
        decimal=decimal,
        date_format=date_format,
    )
    disk.write(config, proposal.text)
    if as_json:
        print_json({"config": str(config), "model": proposal.name, "notes": proposal.notes})
        return
    say(f"Wrote {config} for model {proposal.name}.")
    for note in proposal.notes:
        say(f"  - {note}")
    say("Read it over, then: governance run" + ("" if config == DEFAULT_CONFIG else f" --config {config}"))


@app.command()
def validate(config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False, _: Verbose = False) -> None:
    """Check the configuration, its connections and its columns.

    It changes nothing, and says when `serve` would next run each model.
    """
    from datetime import UTC, datetime
    from itertools import islice

    from governance.config import load
    from governance.export import iso
    from governance.pipeline import preflight, timetable
    from governance.words import listed

    loaded, status = load(config), 0
    records: list[dict[str, object]] = []
    preflight.validate_channels(loaded)
    preflight.validate_store(loaded)
    for model in loaded.models.values():
        try:
            source = preflight.validate(model)
        except GovernanceError as error:
            complain(f"{model.name}: {error}")
            records.append({"model": model.name, "next_run": None, "next_runs": [], "error": str(error)})
            status = max(status, error.exit_status)
            continue
        times = list(islice(timetable.run_times(model, datetime.now(UTC)), 3))
        records.append({"model": model.name, "next_run": iso(times[0]), "next_runs": [*map(iso, times)], "error": None})
        if not as_json:
            when = ", ".join(f"{time.astimezone(model.timezone):%a %Y-%m-%d %H:%M %Z}" for time in times)
            loads = ", and the model loads" if model.explain and model.explain.files else ""
            say(f"{model.name}: {source} has every column{loads}.\n  `serve` would run it at {when}.")
    if as_json:
        print_json(records)
    elif loaded.channels:
        say(f"Alerts go to {listed(list(loaded.channels))}. Try that with `governance alerts test`.")
    else:
        say("There is no [channels.NAME] table, so an incident sends no message.")
    raise typer.Exit(status)
