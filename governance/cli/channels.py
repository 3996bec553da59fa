"""`governance alerts test`, `outbox`, `retry` and `discard`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, Verbose, complain, print_json, say
from governance.errors import InputError, suggest

if TYPE_CHECKING:
    from governance.config import Config
    from governance.store.outbox import Entry

app = typer.Typer()


@app.command("test")
def try_channels(
    channels: Annotated[list[str] | None, typer.Argument(metavar="[CHANNEL]...", help="By default, all.")] = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
    _: Verbose = False,
) -> None:
    """Send a test message to each channel."""
    from governance.alerts import messages, transports
    from governance.config import load
    from governance.pipeline.claim import system_clock

    known = load(config).channels
    if not known:
        raise InputError(f"{config} has no channels. Add a table such as [channels.team] with a url.")
    for name in channels or ():
        if name not in known:
            raise InputError(f"There is no channel {name!r} in the configuration. {suggest(name, known)}")
    senders, records = {name: transports.sender(name, known[name]) for name in channels or known}, []
    for name, send in senders.items():
        message = messages.trial(name, system_clock())
        failure = send(replace(message, idempotency_key=message.thread), message.created_at)
        records.append({"channel": name, "delivered": failure is None, "error": failure and failure.reason})
        if failure:
            complain(f"{name}: {failure.reason}.")
        elif not as_json:
            say(f"{name}: delivered.")
    if as_json:
        print_json(records)
    raise typer.Exit(0 if all(record["delivered"] for record in records) else 1)


@app.command("outbox")
def list_outbox(
    everything: Annotated[bool, typer.Option("--all", help="Include delivered and discarded messages.")] = False,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """List the messages that have not been delivered, and why."""
    from governance.config import load
    from governance.store import Store, outbox

    loaded = load(config)
    with Store(loaded.store.url.get_secret_value(), create=False) as store, store.reading() as connection:
        entries = outbox.everything(connection) if everything else outbox.undelivered(connection)
    _show(entries, loaded, as_json=as_json)


@app.command()
def retry(config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False, _: Verbose = False) -> None:
    """Send the undelivered messages now, even refused ones."""
    from governance.config import load
    from governance.pipeline.claim import system_clock
    from governance.pipeline.delivery import Courier
    from governance.store import Store, outbox

    loaded = load(config)
    with Store(loaded.store.url.get_secret_value(), create=False) as store:
        with store.writing() as connection:
            for entry in outbox.undelivered(connection):
                outbox.update(connection, replace(entry, state=outbox.State.PENDING))
        courier = Courier(loaded, store, system_clock)
        courier.drain()
        left = courier.undelivered()
    _show(left, loaded, as_json=as_json)
    raise typer.Exit(1 if left else 0)


@app.command()
def discard(
    ids: Annotated[list[int], typer.Argument(metavar="MESSAGE...", help="Ids, as `alerts outbox` shows them.")],
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Give up on undelivered messages. They stay in the store, marked as discarded."""
    from governance.config import load
    from governance.store import Store, outbox

    loaded = load(config)
    with Store(loaded.store.url.get_secret_value(), create=False) as store, store.writing() as connection:
        waiting = {entry.id: entry for entry in outbox.undelivered(connection)}
        if unknown := sorted(set(ids) - set(waiting)):
            raise InputError(f"No message {unknown[0]} is waiting. `governance alerts outbox` shows those that are.")
        discarded = [replace(waiting[each], state=outbox.State.DISCARDED) for each in sorted(set(ids))]
        for entry in discarded:
            outbox.update(connection, entry)
    _show(discarded, loaded, as_json=as_json)


def why_undelivered(entry: "Entry", config: "Config") -> str:
    from governance.store.outbox import State
    from governance.words import counted

    if entry.channel not in config.channels:
        return "that channel is no longer in the configuration"
    if entry.state is State.REFUSED:
        return f"refused with {entry.error}; correct the channel, then run `governance alerts retry`"
    if entry.error:
        return (
            f"{entry.error} ({counted(entry.attempts, 'attempt')}; due again at {entry.due_at:%Y-%m-%d %H:%M:%S} UTC)"
        )
    return "waiting for its turn"


def _show(entries: "list[Entry]", config: "Config", *, as_json: bool) -> None:
    from governance.alerts.messages import Message
    from governance.store.outbox import State

    if as_json:
        print_json([_record(entry) for entry in entries])
        return
    for entry in entries:
        say(f"{entry.id}  {entry.state}  {entry.channel}  {Message.decode(entry.body).title}")
        if entry.state not in (State.DELIVERED, State.DISCARDED):
            say(f"    {why_undelivered(entry, config)}")
    if not entries:
        say("No message is waiting.")


def _record(entry: "Entry") -> dict[str, object]:
    import json

    from governance.export import iso

    return {name: getattr(entry, name) for name in ("id", "channel", "model", "state", "attempts", "error")} | {
        "due_at": iso(entry.due_at),
        "delivered_at": entry.delivered_at and iso(entry.delivered_at),
        "message": json.loads(entry.body),
    }
