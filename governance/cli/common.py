"""What all commands share: their usual options, their output, and how they fail."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from governance.errors import GovernanceError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from governance.findings import Finding

DEFAULT_CONFIG = Path("governance.toml")
_COLOURS = {"breach": "red", "error": "red", "warn": "yellow", "ok": "green"}


def _log(verbose: bool) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("governance").setLevel(logging.DEBUG if verbose else logging.WARNING)


ConfigPath = Annotated[Path, typer.Option("--config", help="The configuration file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Verbose = Annotated[bool, typer.Option("--verbose", callback=_log, help="Log details to standard error.")]
ModelName = Annotated[str, typer.Argument(metavar="MODEL", help="A model's name in the configuration.")]
Name = str | None
Positive = Annotated[Name, typer.Option(help="The label that high scores predict.")]
Sheet = Annotated[Name, typer.Option(help="The sheet of a workbook.")]
DecimalMark = Annotated[Name, typer.Option("--decimal", help="The decimal mark, where a file leaves it in doubt.")]
DateFormat = Annotated[Name, typer.Option(help="How dates are written, such as %d/%m/%Y, where that is in doubt.")]
Since = Annotated[str | None, typer.Option(metavar="TIME", help="Use the events from this date or time on.")]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Use the events before this date or time.")]
WindowDate = Annotated[str | None, typer.Option("--window", metavar="DATE", help="A date or time in the window.")]


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except GovernanceError as error:
            complain(str(error))
            raise typer.Exit(error.exit_status) from None
        except KeyboardInterrupt:
            complain("Interrupted. What was finished is stored, and the next run takes up the rest.")
            raise typer.Exit(130) from None


def say(text: str = "") -> None:
    typer.echo(_printable(text))


def complain(text: str) -> None:
    typer.echo(f"Error: {_printable(text)}", err=True)


def warn(text: str) -> None:
    typer.echo(f"Warning: {_printable(text)}", err=True)


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, allow_nan=False))


def print_verdict(title: str, findings: "Sequence[Finding]") -> None:
    from governance.reports.story import tell

    story = tell(findings)
    status = typer.style(story.status.replace("_", " ").upper(), _COLOURS.get(story.status), bold=True)
    typer.echo(f"{status}  {_printable(title)}")
    say(f"  {story.headline}")
    for point in story.points:
        say(f"  - {point}")


def _printable(text: str) -> str:
    """Names come from users' data, and a control character in one must not drive the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text)
