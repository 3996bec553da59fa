"""The one Jinja environment. It escapes everything, so a user's text stays text."""

from functools import cache

import jinja2

from governance import __version__, resources, words
from governance.findings import Status
from governance.reports import charts, labels


def render(template: str, **context: object) -> str:
    return environment().get_template(template).render(context)


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.folder("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals.update(release=__version__, statuses=labels.STATUSES, draw=charts.draw)
    made.filters.update(period=labels.period, counted=words.counted)
    made.tests.update(status=lambda cell: isinstance(cell, Status))
    return made
