"""`governance demo`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from governance.cli.common import AsJson, Verbose, say
from governance.cli.run import print_outcome, progress_bars

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Option("--dir", help="Where to put it.")] = Path("governance-demo"),
    as_json: AsJson = False,
    _: Verbose = False,
) -> None:
    """Monitor a simulated lender's models, with planted faults."""
    from governance.config import load
    from governance.demo import build
    from governance.pipeline import nightly

    typer.echo("Simulating a lender and training its models...", err=True)
    built = build(folder)
    config = load(built.config)
    with progress_bars() as progress:
        outcome = nightly.run(config, as_of=built.as_of, progress=progress)
    if not as_json:
        say("\n".join(["These faults were planted:", *(f"  - {fault}" for fault in built.planted), ""]))
    print_outcome(outcome, config, as_json=as_json)
    if not as_json:
        ideas = (
            "alerts list",
            f"explain credit {built.declined}",
            "report credit --period 2026-03..2026-05",
            "recalibrate credit",
            "baseline credit",
            "triage card_fraud",
            "verify",
            "serve --pages-only",
        )
        say("\n".join(["", "Next:", f"  cd {shlex.quote(str(folder))}", *(f"  governance {idea}" for idea in ideas)]))
    raise typer.Exit(1 if any(each.error for each in outcome.models) else 0)
