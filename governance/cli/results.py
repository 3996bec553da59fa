"""`governance results`."""

from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.aligned import print_table
from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, ModelName, WindowDate, print_json, say

if TYPE_CHECKING:
    from datetime import tzinfo

    from governance.findings import Finding
    from governance.runs import Run

app = typer.Typer()


@app.command()
def results(
    model: ModelName,
    check: Annotated[str | None, typer.Option(help="Only this check's findings.")] = None,
    window: WindowDate = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Print a window's findings.

    Unless one is named, it is the latest, or with --json every window.
    """
    from governance import export
    from governance.config import load
    from governance.reports.results import checks, runs_of
    from governance.store import Store, findings, runs
    from governance.windows import parse_instant

    loaded = load(config)
    zone = loaded.model(model).timezone
    wanted = checks(check)
    moment = parse_instant(window, "--window", zone)
    with Store(loaded.store.url.get_secret_value(), create=False) as store, store.reading() as connection:
        chosen = runs_of(connection, model, moment) if as_json else runs.holding(connection, model, moment)
        found = findings.of_runs(connection, chosen, checks=wanted)
    if as_json:
        print_json([export.record(finding, model, run) for run, finding in found])
    elif found:
        _print_findings(found, zone)
    else:
        say(f"No findings are stored for {model}" + (f" at {window}." if window else "."))


def _print_findings(found: "list[tuple[Run, Finding]]", zone: "tzinfo") -> None:
    from governance.words import number

    window = found[0][0].window
    say(
        f"Window from {window.start.astimezone(zone):%Y-%m-%d %H:%M} to {window.end.astimezone(zone):%Y-%m-%d %H:%M %Z}"
    )
    versioned = len({f.model_version for _, f in found} - {None}) > 1
    rows = [("status", "check", "metric", "of", "value", "limit", "reason")]
    for _, f in sorted(found, key=lambda pair: pair[1].status.rank):
        subject = " ".join(filter(None, [f.model_version if versioned else None, f.column, f.segment, f.class_label]))
        value, limit = ("" if x is None else number(x) for x in (f.value, f.limit))
        rows.append((f.status, f.check, f.metric, subject, value, limit, f.reason))
    print_table(rows)
