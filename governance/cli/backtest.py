"""`governance backtest`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.alerts import described
from governance.cli.aligned import print_table
from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, ModelName, Verbose, print_json, say, warn
from governance.cli.run import progress_bars
from governance.errors import explained

if TYPE_CHECKING:
    from governance.checks.sensitivity import Sensitivity
    from governance.config import Config, Monitored
    from governance.pipeline.studies.backtest import Backtest

app = typer.Typer()


@app.command()
def backtest(
    model: ModelName,
    as_of: Annotated[str | None, typer.Option(metavar="TIME", help="Stop at this time, not now.")] = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
    _: Verbose = False,
) -> None:
    """Replay the history to see which incidents it would raise.

    It also prints the smallest changes that can be detected. Nothing is stored or sent.
    """
    from governance.config import load
    from governance.findings import Status
    from governance.pipeline.studies import backtest
    from governance.windows import parse_time

    until, loaded = parse_time(as_of, "--as-of") if as_of else None, load(config)
    chosen = loaded.model(model)
    try:
        with progress_bars() as progress:
            result = backtest.backtest(chosen, until, progress)
    except Exception as error:
        raise explained(error, "The backtest") from None
    if as_json:
        print_json(_record(result, model))
    elif result.runs:
        _print(result, chosen, loaded)
    else:
        say(f"{model}: nothing to replay, as no window has ended since the reference.")
    if failed := {run.window for run in result.runs if run.status is Status.ERROR}:
        warn(f"A check failed in {len(failed):,} of the windows, so incidents may be missing. `run` says why.")
    raise typer.Exit(1 if failed else 0 if any(run.status.judged for run in result.runs) else 4)


def _record(result: "Backtest", model: str) -> dict[str, object]:
    from governance.store import incidents

    names = ("check", "metric", "column", "segment", "class_label", "model_version")
    return {
        "model": model,
        "windows": len(result.windows),
        "incidents": [incidents.record(incident) for incident in result.incidents],
        "messages": result.messages,
        "detectable": [
            dict(zip(names, each.finding.subject, strict=True))
            | {"usual": each.usual, "at_once": each.at_once, "in_time": each.in_time, "windows": each.windows}
            for each in result.sensitivities
        ],
    }


def _print(result: "Backtest", model: "Monitored", config: "Config") -> None:
    from governance.alerts.diagnosis import when
    from governance.words import counted

    first, last = (when(window.start, model) for window in (result.windows[0], result.windows[-1]))
    say(
        f"{model.name}: {counted(len(result.windows), 'window')} from {first} to {last} would have raised "
        f"{counted(len(result.incidents), 'incident')} and {counted(result.messages, 'message')}, recoveries apart."
    )
    for incident in result.incidents:
        say(f"\n{described(incident, config)}")
    if rows := list(_rows(result.sensitivities)):
        say("\nThe smallest lasting change that is found four times in five, in windows of the usual size:\n")
        rows.insert(0, ("check", "measure", "where hardest", "usual", "in 1 window", "in time"))
        print_table(rows, "  ")
        say("\nShift is in standard deviations. --json gives every column and segment.")


def _rows(found: "Sequence[Sensitivity]") -> Iterator[tuple[str, ...]]:
    from governance.checks.catalogue import metric
    from governance.reports import labels

    by_metric: dict[tuple[str, str], list[Sensitivity]] = {}
    for each in found:
        if each.finding.segment is None:
            by_metric.setdefault((each.finding.check, each.finding.metric), []).append(each)
    for (check, name), alike in by_metric.items():
        worst = max(alike, key=lambda each: each.change)
        usual, at_once, in_time = (labels.value(worst.finding, x) for x in (worst.usual, worst.at_once, worst.in_time))
        later = f"{in_time} in {worst.windows} windows" if in_time and worst.windows > 1 else ""
        yield check, metric(check, name).title, labels.scope(worst.finding), usual, at_once or "none", later
