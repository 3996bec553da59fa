"""`governance alerts list`, `show`, `ack`, `snooze` and `resolve`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli import channels
from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, print_json, say
from governance.cli.recording import Who, name_of, opened
from governance.errors import InputError
from governance.words import in_utc

if TYPE_CHECKING:
    from datetime import datetime

    import sqlalchemy as sa

    from governance.config import Config
    from governance.store.incidents import Incident

app = typer.Typer()
alerts = typer.Typer(help="List incidents and respond to them.", no_args_is_help=True)
alerts.add_typer(channels.app)
app.add_typer(alerts, name="alerts")

IncidentId = Annotated[int, typer.Argument(metavar="ID", help="An incident's number, from `alerts list`.")]
Why = Annotated[str, typer.Option("--reason", help="Why. It is kept with the incident.")]


@alerts.command("list")
def list_incidents(
    everything: Annotated[bool, typer.Option("--all", help="Include those that are resolved.")] = False,
    model: Annotated[str | None, typer.Option(help="Only this model's.")] = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """List the incidents that are not resolved, oldest first."""
    from governance.store import incidents

    with opened(config) as (loaded, store, _), store.reading() as connection:
        name = None if model is None else loaded.model(model).name
        found = incidents.listed(connection, name, include_resolved=everything)
    if as_json:
        print_json([incidents.record(incident) for incident in found])
    else:
        none = "There are no incidents." if everything else "No incident is open."
        say("\n\n".join(described(incident, loaded) for incident in found) or none)


@alerts.command()
def show(incident_id: IncidentId, config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False) -> None:
    """Print an incident's breaches and every step taken."""
    from governance import export
    from governance.store import incidents

    with opened(config) as (loaded, store, _), store.reading() as connection:
        incident, steps = incidents.get(connection, incident_id), incidents.steps(connection, incident_id=incident_id)
    found = [symptom.finding for symptom in incident.symptoms]
    if as_json:
        breaches = [export.record(finding, incident.model) for finding in found]
        taken = [{"kind": s.kind.value, "who": s.who, "why": s.why, "at": export.iso(s.at)} for s in steps]
        print_json(incidents.record(incident) | {"findings": breaches, "steps": taken})
        return
    say(f"{described(incident, loaded)}\n\nThe latest breach of each measure:")
    for finding in found:
        subject = filter(None, [finding.check, finding.metric, finding.column, finding.segment, finding.class_label])
        say(f"  {' '.join(subject)}: {finding.reason}")
    say("\nSteps:")
    for step in steps:
        say(f"  {in_utc(step.at)}  {step.kind} by {step.who}. {step.why}".rstrip())


@alerts.command()
def ack(
    incident_id: IncidentId,
    *,
    why: Why = "",
    who: Who = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Record that someone is working on an incident. It is announced again only if it grows much worse."""
    from governance.alerts.responses import acknowledge

    _respond(config, as_json, partial(acknowledge, incident_id=incident_id, who=name_of(who), why=why))


@alerts.command()
def snooze(
    incident_id: IncidentId,
    *,
    length: Annotated[str | None, typer.Option("--for", metavar="LENGTH", help="Such as 12h, 3d or 2w.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="A date or time, on the model's clock.")] = None,
    why: Why,
    who: Who = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Keep an incident quiet for a time. It is announced again if it still breaches after that."""
    from governance.alerts import responses
    from governance.config import load
    from governance.store import incidents
    from governance.windows import Length, instant, parse_time

    def respond(connection: "sa.Connection", now: "datetime") -> "Incident":
        try:
            if until is None:
                end = Length.parse(length or "").after(now)
            else:
                model = load(config).model(incidents.get(connection, incident_id).model)
                end = instant(parse_time(until, "--until"), model.timezone)
        except (ValueError, OverflowError) as error:
            raise InputError(f"{'--for' if until is None else '--until'}: {error}.") from None
        return responses.snooze(connection, incident_id, who=name_of(who), why=why, now=now, until=end)

    if (length is None) == (until is None):
        raise InputError("Say when the snooze ends, with either --for (such as 3d) or --until (such as 2026-03-01).")
    _respond(config, as_json, respond)


@alerts.command()
def resolve(
    incident_id: IncidentId, *, why: Why, who: Who = None, config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False
) -> None:
    """Close an incident. A fault that goes on opens a new one; to accept a change, adopt a new reference."""
    from governance.alerts.responses import resolve

    _respond(config, as_json, partial(resolve, incident_id=incident_id, who=name_of(who), why=why))


def described(incident: "Incident", config: "Config") -> str:
    from governance.alerts.diagnosis import span

    state = incident.state + (f" until {in_utc(incident.snoozed_until)}" if incident.snoozed_until else "")
    model = config.models.get(incident.model)  # it may have left the configuration since
    windows = f", breached {span(incident, model)}" if model else ""
    return f"Incident {incident.id} of {incident.model} ({incident.severity}, {state}){windows}\n  {incident.summary}"


def _respond(config: Path, as_json: bool, respond: "Callable[..., Incident]") -> None:
    from governance.store import incidents

    with opened(config) as (loaded, store, now), store.writing() as connection:
        incident = respond(connection, now=now)
    if as_json:
        print_json(incidents.record(incident))
    else:
        say(described(incident, loaded))
