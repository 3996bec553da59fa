"""`governance verify`."""

from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli import retention
from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, Verbose, print_json, say
from governance.cli.recording import opened
from governance.errors import InputError

if TYPE_CHECKING:
    from governance.pipeline.studies.recomputing import Recomputed
    from governance.store.verification import Verification

app = typer.Typer()

_MOST_PRINTED = 20


@app.command()
def verify(
    head: Annotated[
        list[str] | None, typer.Option(metavar="N:HASH", help="A head kept elsewhere, such as in a report. Repeatable.")
    ] = None,
    recompute: Annotated[bool, typer.Option("--recompute", help="Also read the source again, and compare.")] = False,
    model: Annotated[list[str] | None, typer.Option(help="Recompute only this model.")] = None,
    period: Annotated[str | None, typer.Option(help="Recompute only this period, such as 2026-Q1.")] = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Check that the stored evidence is intact. Exits 1 if any record was altered, removed or reordered."""
    from governance.store import ledger, verification

    if (model or period) and not recompute:
        raise InputError("--model and --period narrow --recompute. The ledger is always checked whole.")
    kept, again = [ledger.Head.parse(each) for each in head or ()], []
    with opened(config) as (loaded, store, now):
        models = [loaded.model(name) for name in model or loaded.models]
        checked = verification.verify(store, kept)
        if recompute and not checked.problems:  # a damaged record is nothing to compare with
            from governance.pipeline.studies import recomputing

            again = [recomputing.recompute(store, each, period, now) for each in models]
    passed = not checked.problems and all(each.agrees for each in again)
    if as_json:
        problems, recomputed = [vars(each) for each in checked.problems], [each.record() for each in again]
        print_json({"ok": passed, "head": str(checked.head), "problems": problems, "recomputed": recomputed})
    else:
        _print_ledger(checked, vouched=max((each.position for each in kept), default=0))
        for each in again:
            _print_recomputed(each)
    if not passed:
        raise typer.Exit(1)
    if recompute and not any(each.windows for each in again):
        raise typer.Exit(4)


def _print_ledger(checked: "Verification", vouched: int) -> None:
    if checked.problems:
        say("The evidence is NOT intact.")
        _print_some([p.text + (f" (Ledger entry {p.position}.)" if p.position else "") for p in checked.problems])
        return
    say(f"The evidence is intact: {checked.head.position:,} records agree with the ledger.")
    if vouched:
        say(f"The head that you kept vouches for the first {vouched:,}.")
    else:
        say("Only a head kept elsewhere can show that the ledger itself was not rewritten. Pass one with --head.")
    say(f"Head: {checked.head}")


def _print_recomputed(again: "Recomputed") -> None:
    if again.error:
        say(f"{again.model}: cannot be recomputed. {again.error}")
        return
    say(f"{again.model}: {again.windows - again.changed:,} of {again.windows:,} windows give the stored result.")
    _print_some([f"{each.window}, {each.stage}: {each.text}" for each in again.differences])


def _print_some(lines: list[str]) -> None:
    for line in lines[:_MOST_PRINTED]:
        say(f"  - {line}")
    if len(lines) > _MOST_PRINTED:
        say(f"  There are {len(lines) - _MOST_PRINTED:,} more, which --json lists.")


app.add_typer(retention.app)
