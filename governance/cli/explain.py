"""`governance explain` and `governance reasons`."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from governance import disk
from governance.cli.common import (
    DEFAULT_CONFIG,
    AsJson,
    ConfigPath,
    ModelName,
    Verbose,
    WindowDate,
    print_json,
    say,
    warn,
)
from governance.cli.recording import Who, name_of
from governance.errors import InputError
from governance.windows import instant, parse_instant, parse_time
from governance.words import counted, number, signed

if TYPE_CHECKING:
    from governance.cases import Case, Issued
    from governance.config import Config, Monitored
    from governance.config.explain import ExplainSpec

app = typer.Typer()

Version = Annotated[str | None, typer.Option(help="Only what this version of the model scored.")]
Reissue = Annotated[bool, typer.Option("--reissue", help="Work it out afresh. What was issued before is kept.")]
_MOST_PRINTED = 10


@app.command()
def explain(
    model: ModelName,
    event_id: Annotated[str, typer.Argument(metavar="EVENT_ID")],
    out: Annotated[
        Path | None, typer.Option(help="The folder for the documents. [default: explanations/MODEL]")
    ] = None,
    version: Version = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="The second, for an id that was scored twice.")] = None,
    reissue: Reissue = False,
    issue: Annotated[int | None, typer.Option(metavar="N", help="Produce an earlier issue again.")] = None,
    who: Who = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Explain one decision, and write the customer's letter."""
    from governance.pipeline.explaining.loading import Loader

    loaded, chosen, spec = _configured(config, model)
    loader = Loader(chosen)
    loader.anticipate(spec.file(version))  # in a process of its own, while this one imports the rest

    from governance.pipeline.explaining import issuing
    from governance.reports.files import explanations_of
    from governance.store import Store

    now = datetime.now(UTC)
    if reissue and issue is not None:
        raise InputError("Give either --reissue or --issue.")
    moment = parse_instant(at, "--at", chosen.timezone)
    with Store(loaded.store.url.get_secret_value()) as store:
        if issue is not None:
            issued = issuing.earlier(store, chosen, event_id, issue, name_of(who), now)
        else:
            issued = issuing.issue(
                store,
                loaded,
                chosen,
                event_id,
                name_of(who),
                now,
                version=version,
                moment=moment,
                again=reissue,
                loader=loader,
            )
    paths = _write(issued, out or explanations_of(loaded, model))
    if as_json:
        about = {"issue": issued.number, "issued_at": issued.at.isoformat(timespec="seconds"), "documents": paths}
        print_json({"model": model} | issued.case.record() | about)
    else:
        _print(issued.case)
        if issued.at != now:
            say(f"This is issue {issued.number} of {issued.at:%Y-%m-%d}, unchanged. --reissue works it out afresh.")
        letter = paths["customer"] or f"none. {issued.case.no_letter}"
        say(f"Internal record: {paths['internal']}\nCustomer's letter{' (draft)' * issued.case.draft}: {letter}")
    for caution in issued.case.cautions:
        warn(caution)


@app.command()
def reasons(
    model: ModelName,
    event_ids: Annotated[list[str] | None, typer.Argument(metavar="[EVENT_ID]...")] = None,
    ids: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A file of ids: one on each line, or a table with the id column."),
    ] = None,
    window: WindowDate = None,
    version: Version = None,
    out: Annotated[Path | None, typer.Option(help="Also write a .csv, .parquet or .jsonl file.")] = None,
    reissue: Reissue = False,
    who: Who = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Give the reasons for many decisions, as rows.

    It takes a list of ids, or every adverse decision of a window. The store's table `reasons` keeps the rows.
    """
    import msgspec

    from governance import tables
    from governance.pipeline.explaining import bulk
    from governance.sources.id_list import listed_in
    from governance.store import Store

    loaded, chosen, _ = _configured(config, model)
    if bool(event_ids or ids) == bool(window):
        raise InputError("Give either ids, as arguments or with --ids FILE, or --window DATE.")
    wanted = [*(event_ids or ()), *(listed_in(ids, chosen.columns.id or "id") if ids else ())]
    period = chosen.calendar.holding(instant(parse_time(window, "--window"), chosen.timezone)) if window else None
    with Store(loaded.store.url.get_secret_value()) as store:
        found = bulk.give(
            store, chosen, bulk.Request(wanted, period, version, reissue), name_of(who), datetime.now(UTC)
        )
    if out:
        tables.write(found.rows, out)
    if as_json:
        print_json(msgspec.to_builtins(found.rows.to_pylist()))
    else:
        places = "the store's table `reasons`" + (f" and in {out}" if out else "")
        say(
            f"{counted(found.decisions, 'decision')}, in {places}."
            if found.decisions
            else "No adverse decision was found."
        )
    if unapproved := found.rows["approved"].to_pylist().count(False):
        warn(f"{counted(unapproved, 'reason')} without approved wording. Add it to explain.reasons.")
    if found.problems:
        example = found.rows["problem"].drop_null()[0].as_py()
        warn(
            f"No reasons were given for {found.problems:,} of them; the column `problem` says why. The first: {example}"
        )
        raise typer.Exit(1)


def _configured(path: Path, name: str) -> "tuple[Config, Monitored, ExplainSpec]":
    from governance.config import load
    from governance.pipeline.explaining.setup import spec_of

    config = load(path)
    return config, config.model(name), spec_of(config.model(name))


def _write(issued: "Issued", folder: Path) -> dict[str, str | None]:
    """Each issue has its own files, so that a later one never passes for the one that was sent."""
    from governance.reports.files import safe_name

    with suppress(OSError):  # writing says what is wrong
        folder.mkdir(0o700, parents=True)
    stem = safe_name(issued.case.event.id) + (f".{issued.number}" if issued.number > 1 else "")
    paths: dict[str, str | None] = {"internal": None, "customer": None}
    for kind, page in zip(paths, (issued.internal, issued.letter), strict=True):
        if page is not None:
            disk.write(path := folder / f"{stem}.{kind}.html", page)
            paths[kind] = str(path)
    return paths


def _print(case: "Case") -> None:
    from governance.cases import scale
    from governance.reports.explanation import by_size, headline

    say(headline(case))
    for rank, reason in enumerate(case.reasons, start=1):
        say(f"  {rank}. {reason.text}")
    if (workings := case.workings) and case.decided_by == "model":
        unit, base = scale(workings.origin.output), number(workings.base_value)
        say(f"Largest contributions, in {unit}, from a baseline of {base}:")
        for name, value in by_size(workings)[:_MOST_PRINTED]:
            say(f"  {signed(value):>10}  {name}")
