"""`governance report` and `governance sign`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from governance import disk
from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, ModelName, Verbose, WindowDate, print_json, say
from governance.cli.recording import Who, name_of, opened
from governance.errors import InputError

if TYPE_CHECKING:
    from governance.config import Monitored
    from governance.store import Store

app = typer.Typer()

Text = str | None


class Format(StrEnum):
    HTML = "html"
    PDF = "pdf"
    CSV = "csv"
    JSON = "json"


@app.command()
def report(
    model: ModelName,
    window: WindowDate = None,
    period: Annotated[Text, typer.Option(help="An audit report of 2026-Q1, 2026-03 or 2026-03-02..2026-04-15.")] = None,
    as_of: Annotated[Text, typer.Option(metavar="TIME", help="The period's report as it stood then.")] = None,
    issue: Annotated[
        bool, typer.Option("--issue", help="Store the period's report, so that it can be signed.")
    ] = False,
    issued: Annotated[int | None, typer.Option(metavar="N", help="An issued report, with its sign-offs.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the issued reports.")] = False,
    form: Annotated[Format | None, typer.Option("--format", help="By default, as --output ends, or html.")] = None,
    output: Annotated[Path | None, typer.Option(help="The file to write, in place of one among the reports.")] = None,
    who: Who = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Write the report of a window, or of a period for an audit.

    Unless one is named, it is the latest window's.
    """
    from governance.reports.documents import Documents

    if sum((window is not None, period is not None, issued is not None, listing)) > 1:
        raise InputError("Give only one of --window, --period, --issued and --list.")
    if (issue and as_of is not None) or (period is None and (issue or as_of is not None)):
        raise InputError("--issue and --as-of each need --period, such as --period 2026-Q1, and do not go together.")
    chosen = _format(form, output, of_figures=period is not None and not issue)
    with opened(config) as (loaded, store, now):
        if listing:
            return _list(store, loaded.model(model), as_json)
        documents = Documents(store, loaded, loaded.model(model), chosen, now)
        if issue and period is not None:
            issued = documents.issue(period, name_of(who))
        if issued is not None:
            path, content = documents.issued(issued)
        else:
            path, content = documents.window(window) if period is None else documents.period(period, as_of)
    disk.write(path := output or path, content)
    if as_json:
        print_json({"model": model, "report": str(path)} | ({} if issued is None else {"issue": issued}))
    else:
        say(f"Issue {issued}, which `governance sign` signs: {path}" if issue else str(path))
    return None


@app.command()
def sign(
    model: ModelName,
    number: Annotated[int, typer.Argument(metavar="ISSUE", help="The number that `report --issue` printed.")],
    role: Annotated[str, typer.Option(help="Such as validator, or committee chair.")],
    decision: Annotated[Literal["approved", "conditional", "rejected"], typer.Option()],
    comment: Annotated[str, typer.Option(help="The conditions, or the reasons.")] = "",
    who: Who = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Record your decision on an issued report. It cannot be withdrawn, only followed by another."""
    from governance.export import iso
    from governance.store import issued, ledger

    with opened(config) as (loaded, store, now):
        with store.writing() as connection:
            found = issued.get(connection, loaded.model(model).name, number)
            made = issued.sign(connection, found, name_of(who), role, issued.Decision(decision), comment, now)
        with store.reading() as connection:
            head = ledger.head(connection)
    if as_json:
        print_json(vars(made) | {"created_at": iso(made.created_at), "head": str(head)})
    else:
        say(f"Issue {number} of {model}: {made.decision} by {made.who} ({made.role}).\nHead, to keep elsewhere: {head}")


def _format(form: Format | None, output: Path | None, *, of_figures: bool) -> str:
    chosen = form or (output.suffix.lower().lstrip(".") if output else Format.HTML)
    if chosen not in list(Format):
        raise InputError(f"{output} names no format. End it with .html, .pdf, .csv or .json, or give --format.")
    if chosen in (Format.CSV, Format.JSON) and not of_figures:
        raise InputError(f"--format {chosen} needs --period, without --issue. `results --json` gives a window's.")
    return chosen


def _list(store: "Store", model: "Monitored", as_json: bool) -> None:
    from governance.export import iso
    from governance.reports import period
    from governance.store import issued

    with store.reading() as connection:
        issues = issued.of_model(connection, model.name)
        signed = issued.signed(connection, issues)
    records: list[dict[str, Any]] = [
        vars(each)
        | {"period": period.name(each.period, model.timezone), "created_at": iso(each.created_at)}
        | {"sign_offs": [vars(s) | {"created_at": iso(s.created_at)} for s in signed if s.report_id == each.id]}
        for each in issues
    ]
    if as_json:
        return print_json(records)
    for each in records:
        decisions = "; ".join(f"{s['decision']} by {s['who']} ({s['role']})" for s in each["sign_offs"]) or "not signed"
        say(f"Issue {each['id']}: {each['period']}, by {each['who']} on {each['created_at'][:10]}; {decisions}.")
    return None if records else say(f"No report of {model.name} has been issued.")
