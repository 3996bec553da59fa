"""The one Jinja environment. It escapes everything, so a user's text stays text."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2

from governance import __version__, resources, words
from governance.config.reports import ReportsSpec
from governance.errors import InputError
from governance.findings import Status
from governance.reports import charts, labels


@dataclass(frozen=True)
class _Letterhead:
    templates: Path | None = None
    logo: str = ""
    head: str = ""


_letterhead: ContextVar[_Letterhead | None] = ContextVar("letterhead", default=None)


@contextmanager
def letterhead(spec: ReportsSpec, head: object = "") -> Iterator[None]:
    """Give the pages that are rendered within the block a user's templates and logo, and the ledger's head."""
    token = _letterhead.set(_Letterhead(spec.templates, spec.embedded_logo(), str(head)))
    try:
        yield
    finally:
        _letterhead.reset(token)


def render(template: str, **context: object) -> str:
    own = _letterhead.get() or _Letterhead()
    try:
        page = environment(own.templates).get_template(template)
        return page.render({"logo": own.logo, "ledger_head": own.head} | context)
    except jinja2.TemplateError as error:
        if own.templates is None:
            raise
        where = f" ({error.name}, line {error.lineno})" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise InputError(f"{template} cannot be drawn with the templates in {own.templates}{where}: {error}") from None


@cache
def environment(overrides: Path | None = None) -> jinja2.Environment:
    """A file among the `overrides` replaces ours of the same name, which it can still extend as `builtin/NAME`."""
    builtin = jinja2.FileSystemLoader(resources.folder("templates"))
    theirs = jinja2.FileSystemLoader([overrides] if overrides else [])
    made = jinja2.Environment(
        loader=jinja2.ChoiceLoader([theirs, builtin, jinja2.PrefixLoader({"builtin": builtin})]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals.update(release=__version__, statuses=labels.STATUSES, draw=charts.draw, logo="", ledger_head="")
    made.filters.update(period=labels.period, moment=labels.moment, counted=words.counted)
    made.tests.update(status=lambda cell: isinstance(cell, Status))
    return made
