"""`governance erase`, `expire` and `holds`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, ModelName, print_json, say
from governance.cli.recording import Who, name_of, opened
from governance.errors import InputError

if TYPE_CHECKING:
    from governance.store.holds import Hold

app = typer.Typer()
holds_app = typer.Typer(help="Keep personal data from erasure and expiry, for a legal case.", no_args_is_help=True)
app.add_typer(holds_app, name="holds")

Why = Annotated[str, typer.Option("--reason", help="Why. It is kept for ever, so name a case and not a person.")]


@app.command()
def erase(
    model: ModelName,
    event_ids: Annotated[list[str], typer.Argument(metavar="EVENT_ID...", help="The ids of one person's events.")],
    who: Who = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Erase some events' personal data, and their letters.

    The erasure itself is recorded.
    """
    from governance.pipeline import retention
    from governance.words import counted

    with opened(config) as (loaded, store, now):
        erased = retention.erase(store, loaded, loaded.model(model).name, event_ids, name_of(who), now)
    if as_json:
        print_json([{"model": model, "event_id": event_id, "erased": n} for event_id, n in erased.items()])
        return
    for event_id, n in erased.items():
        done = f"{counted(n, 'item')} erased" if n else "nothing was held"
        say(f"Event {event_id}: {done}, and nothing about it will be stored from now on.")


@app.command()
def expire(config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False) -> None:
    """Remove personal data that is past its retention.

    Each run does this too. It follows retention.personal_data, and spares what is on hold.
    """
    from governance.pipeline import retention
    from governance.words import counted

    with opened(config) as (loaded, store, now):
        if loaded.retention.personal_data is None:
            raise InputError('Nothing expires until retention.personal_data is set, as in personal_data = "25mo".')
        expired = retention.expire(store, loaded, now)
    if as_json:
        print_json([{"model": model, "expired": n} for model, n in expired.items()])
    else:
        say("\n".join(f"{model}: {counted(n, 'item')} expired." for model, n in expired.items()))


@holds_app.command()
def place(
    model: ModelName,
    why: Why,
    event: Annotated[list[str] | None, typer.Option(metavar="ID", help="Hold only this event. Repeatable.")] = None,
    who: Who = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Put a model's personal data, or some events', on legal hold."""
    from governance.store import holds

    with opened(config) as (loaded, store, now), store.writing() as connection:
        name = loaded.model(model).name
        placed = [holds.place(connection, name, each, name_of(who), why, now) for each in event or (None,)]
    _print(placed, as_json)


@holds_app.command()
def release(
    hold_id: Annotated[int, typer.Argument(metavar="HOLD", help="The hold's number.")],
    why: Why,
    who: Who = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """End a hold."""
    from governance.store import holds

    with opened(config) as (_, store, now), store.writing() as connection:
        released = holds.release(connection, hold_id, name_of(who), why, now)
    if as_json:
        print_json(_record(released))
    else:
        say(f"Hold {hold_id} is released.")


@holds_app.command("list")
def list_holds(config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False) -> None:
    """Print the holds that are in force."""
    from governance.store import holds

    with opened(config) as (_, store, _), store.reading() as connection:
        _print(holds.in_force(connection), as_json)


def _print(found: "list[Hold]", as_json: bool) -> None:
    if as_json:
        print_json([_record(hold) for hold in found])
        return
    for hold in found:
        what = "one event" if hold.pseudonym else "all events"
        say(f"Hold {hold.id} on {what} of {hold.model}, placed by {hold.who} on {hold.created_at:%Y-%m-%d}: {hold.why}")
    if not found:
        say("No hold is in force.")


def _record(hold: "Hold") -> dict[str, Any]:
    from governance.export import iso

    return vars(hold) | {"created_at": iso(hold.created_at)}
