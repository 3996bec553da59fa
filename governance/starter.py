"""A first configuration, proposed from a look at the events."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from governance import resources
from governance.config import SourceSpec, parse
from governance.errors import InputError
from governance.sources import open_source
from governance.sources.roles import Roles, infer_roles
from governance.sources.traffic import ENOUGH_EVENTS, Schedule, Traffic
from governance.words import counted, listed

_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_SECRET_OPTION = re.compile(r"pass|pwd|secret|token|credential|api_?key|private_?key|odbc_connect", re.IGNORECASE)


@dataclass(frozen=True)
class Proposal:
    text: str  # commented TOML
    name: str
    notes: list[str]
    last_event: datetime


def propose(
    location: str,
    *,
    table: str | None,
    folder: Path,
    query: str | None = None,
    name: str | None = None,
    task: str | None = None,
    score: str | None = None,
    label: str | None = None,
    time: str | None = None,
    positive: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
) -> Proposal:
    """Inspect a database URL or a file, and propose a configuration that is to be saved in `folder`."""
    settings = {"table": table, "query": query, "sheet": sheet, "decimal": decimal, "date_format": date_format}
    given = _place(location, {key: value for key, value in settings.items() if value})
    source = open_source(parse(SourceSpec, given, origin="source"))
    roles = infer_roles(source, task=task, score=score, label=label, time=time)
    if positive is not None and roles.task != "binary":
        raise InputError(f"--positive is for a binary model, and this one's task is {roles.task}. Check --task.")
    assert roles.columns.time is not None
    traffic = Traffic.of(source, roles.columns.time)
    schedule = traffic.schedule()
    written = given | _written_place(source.spec, folder)
    name = name or _model_name(source.spec)
    needs_positive = bool(roles.label_words) and positive is None
    text = _render(
        name=name, source=written, roles=roles, schedule=schedule, positive=positive, needs_positive=needs_positive
    )
    notes = [*_role_notes(roles, needs_positive), *_schedule_notes(schedule), *_secret_notes(written)]
    return Proposal(text, name, notes, traffic.last_event)


def _place(location: str, settings: dict[str, str]) -> dict[str, str]:
    if "://" not in location and not location.lower().endswith(_DATABASE_SUFFIXES):
        return {"path": location} | settings
    url = location if "://" in location else f"sqlite:///{location}"
    return {"url": url} | ({} if settings.keys() & {"table", "query"} else {"table": _only_table(url)}) | settings


def _only_table(url: str) -> str:
    from governance.sources.sql import table_names

    match table_names(url):
        case [table]:
            return table
        case []:
            raise InputError("The database has no tables. Check its URL, or name one as --table SCHEMA.TABLE.")
        case tables:
            raise InputError(f"The database has the tables {listed(tables, most=20)}. Choose one with --table.")


def _written_place(spec: SourceSpec, folder: Path) -> dict[str, str]:
    """Spell the place as the file will: relative to its folder, and without secrets."""
    if spec.url is None:
        return {"path": _relative(str(spec.path), folder)}
    scheme, _, rest = spec.url.get_secret_value().partition("://")
    if scheme.startswith("sqlite"):
        return {"url": f"{scheme}:///{_relative(rest[1:], folder)}"}
    return {"url": _without_secrets(spec.url.get_secret_value())}


def _relative(path: str, folder: Path) -> str:
    target = Path(path).absolute()
    try:
        return Path(os.path.relpath(target.parent.resolve() / target.name, folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return target.as_posix()


def _without_secrets(address: str) -> str:
    from sqlalchemy import make_url

    url = make_url(address)
    hidden = {key: f"${{DATABASE_{key.upper()}}}" for key in url.query if _SECRET_OPTION.search(key)}
    url = url.update_query_dict(hidden).set(password="${DATABASE_PASSWORD}" if url.password else None)
    return re.sub(r"%24%7B(\w+)%7D", r"${\1}", url.render_as_string(hide_password=False))


def _model_name(spec: SourceSpec) -> str:
    origin = spec.path.name.partition(".")[0] if spec.path else (spec.table or "").rpartition(".")[2]
    return re.sub(r"\W+", "_", origin).strip("_").lower() or "model"


def _role_notes(roles: Roles, needs_positive: bool) -> Iterator[str]:
    columns = roles.columns
    chosen = {role: getattr(columns, role) for role in ("id", "time", "score", "label", "version")}
    if roles.task != "binary":
        classes = f" with the classes {listed(list(columns.scores), most=8)}" if columns.scores else ""
        yield f"Task: {roles.task}{classes}. If that is wrong, run this again with --force and --task."
    yield "Roles: " + ", ".join(f"{role} = {name}" for role, name in chosen.items() if name) + "."
    yield f"Features: {len(columns.numeric):,} numeric and {len(columns.categorical):,} categorical."
    for reason in dict.fromkeys(roles.left_out.values()):
        yield f"Left out {listed([name for name, why in roles.left_out.items() if why == reason], most=8)}: {reason}."
    if roles.likely_label:
        yield f"{roles.likely_label} may be the outcome: the score predicts it. If so, uncomment label in the file."
    elif columns.label is None:
        yield "No column looks like the outcome, so calibration and performance are not checked. Set label in the file."
    if needs_positive:
        values = listed([repr(word) for word in roles.label_words])
        yield f"{columns.label} holds {values}. To check outcomes, set positive and uncomment label in the file."
    if roles.score_kind == "percent":
        yield f'{columns.score} is read as a percentage. If it is not one, set score_kind to "raw".'
    if roles.score_kind == "raw":
        yield f'{columns.outputs[0]} is not a probability. If it is a "percent" or a "logit", set score_kind to that.'


def _schedule_notes(schedule: Schedule) -> Iterator[str]:
    yield (
        f"Windows of {schedule.length} hold about {counted(schedule.events_per_window, 'event')}. The reference is "
        f"{counted(schedule.reference_windows, 'window')} from {schedule.reference.start:%Y-%m-%d}; "
        "move it if the model was not healthy then."
    )
    if schedule.events_per_window < ENOUGH_EVENTS:
        yield "That is few events, so only large changes will show."
    if not schedule.later_windows:
        yield "All the events fall in the reference, so there is nothing to evaluate until more arrive."


def _secret_notes(source: dict[str, str]) -> Iterator[str]:
    for variable in re.findall(r"\$\{(\w+)\}", source.get("url", "")):
        yield f"The file holds no secret. Set {variable} in the environment, spelt as it is in the URL."


def _render(**values: object) -> str:
    loader = FileSystemLoader(resources.folder("templates"))
    environment = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"toml": _toml, "key": _key}
    return environment.get_template("governance.toml.j2").render(values)


def _toml(value: str | datetime) -> str:
    if isinstance(value, datetime):
        return value.isoformat() if value.hour else value.date().isoformat()
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")  # TOML's strings are JSON's, bar that one


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)
