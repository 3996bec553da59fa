"""`governance triage`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from governance.cli.aligned import print_table
from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, ModelName, Verbose, WindowDate, say, warn

if TYPE_CHECKING:
    import pyarrow as pa

app = typer.Typer()

_SHOWN = 20
_NUMBERS = ("score", "lower", "upper", "mass_above", "priority")


@app.command()
def triage(
    model: ModelName,
    window: WindowDate = None,
    policy: Annotated[str | None, typer.Option(help="What must reach the threshold: point, mass or interval.")] = None,
    threshold: Annotated[float | None, typer.Option(help="The score at which an event is escalated.")] = None,
    mass_level: Annotated[float | None, typer.Option(help="The mass above the threshold that escalates.")] = None,
    rank: Annotated[
        str | None, typer.Option(help="z for SDs above the baseline, or mass for the mass above it.")
    ] = None,
    baseline: Annotated[float | None, typer.Option(help="The score to rank against; by default the threshold.")] = None,
    max_width: Annotated[float | None, typer.Option(help="Abstain where the interval is wider than this.")] = None,
    top: Annotated[int | None, typer.Option(min=1, help="Keep only the first so many events of the queue.")] = None,
    output: Annotated[Path | None, typer.Option(help="Write the queue as .csv, .parquet, .json or .jsonl.")] = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
    _: Verbose = False,
) -> None:
    """Decide and rank a window's events under uncertainty.

    Unless one is named, it is the last event's window.
    """
    from governance import tables
    from governance.config import load
    from governance.pipeline import preflight
    from governance.pipeline.claim import system_clock
    from governance.pipeline.fitting import triage
    from governance.reports import labels
    from governance.summaries.logged import terms
    from governance.windows import instant, parse_time

    given = {"policy": policy, "mass_level": mass_level, "rank": rank, "baseline": baseline, "max_width": max_width}
    chosen = triage.adjusted(load(config).model(model), threshold, given)
    feed, zone = preflight.connect(chosen), chosen.timezone
    when = chosen.calendar.holding(instant(parse_time(window, "--window"), zone)) if window else None
    when = when or triage.latest(feed, chosen) or chosen.calendar.holding(system_clock())
    triaged = triage.triage(feed, chosen, when, system_clock())
    for doubt in triaged.doubts:
        warn(doubt)
    kept, title = triaged.events.slice(0, top), f"{model}, {labels.period(when, zone)}"
    if output:
        tables.write(kept, output)
    if as_json:
        typer.echo(tables.as_json(kept))
    elif len(kept):
        say(f"{title}: {_tally(triaged.events, triage.DECISIONS)}.\n{terms(chosen).label}")
        _print_queue(kept.slice(0, top or _SHOWN).to_pylist())
        say(f"Queue: {output}" if output else "Add --output PATH or --json for the whole queue.")
    if not len(kept):
        warn(f"{title}: there are no events.")
        raise typer.Exit(4)


def _tally(events: "pa.Table", decisions: tuple[str, ...]) -> str:
    counts = {each["values"]: each["counts"] for each in events["decision"].value_counts().to_pylist()}
    return ", ".join(f"{counts.get(name, 0):,} {name}" for name in decisions)


def _print_queue(events: list[dict[str, Any]]) -> None:
    from governance.words import number

    rows: list[tuple[str, ...]] = [("rank", "event", *_NUMBERS, "decision")]
    for event in events:
        numbers = ("" if event[name] is None else number(event[name]) for name in _NUMBERS)
        decision = ": ".join(filter(None, [event["decision"], event["reason"]]))
        rows.append((str(event["rank"]), event["event_id"] or "", *numbers, decision))
    print_table(rows)
