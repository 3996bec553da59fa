"""The page of a study that is made on request, and stored nowhere else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from governance.config import Config, Monitored
from governance.findings import Status
from governance.reports import pages
from governance.reports.section import Section
from governance.reports.story import Point


@dataclass(frozen=True)
class Study:
    kind: str
    model: Monitored
    facts: Mapping[str, str]  # for the page's head
    status: Status
    headline: str
    points: Sequence[Point]
    sections: Sequence[Section]


def render(study: Study, config: Config) -> str:
    with pages.letterhead(config.reports):
        return pages.render("study.html", study=study)
