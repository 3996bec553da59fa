"""All that the report of one window is drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from governance.config import Model
from governance.findings import Finding
from governance.reports.story import Point
from governance.runs import Run, Stage, Summaries
from governance.store.incidents import Incident, Step
from governance.summaries.reference import Reference
from governance.summaries.summary import Summary, Version
from governance.windows import Window


@dataclass(frozen=True)
class WindowReport:
    model: Model
    origin: str  # the name of the source or file
    findings: Sequence[Finding]
    summaries: Summaries  # with the stages added together
    reference: Reference | None
    window: Window | None = None  # a one-off check has no window, runs or history
    runs: Sequence[Run] = ()
    history: Sequence[tuple[Run, Finding]] = ()  # recent flags and trends, oldest first, up to this window
    stage_references: Mapping[Stage, Reference] = field(default_factory=dict)  # of the stages that have their own
    incidents: Sequence[Incident] = ()  # that were open in the window
    steps: Sequence[Step] = ()  # of those incidents
    last_final: Sequence[Point] = ()  # how the outcomes last stood, while this window's are provisional

    @property
    def events(self) -> int:
        return sum(summary.rows for summary in self.summaries.values())

    def usual(self, version: Version) -> Summary:
        """Return a version's own reference, which is empty if it has none. Scores and outcomes cannot be borrowed."""
        profile = self.reference.profile(version) if self.reference else None
        return profile.summary if profile and profile.version == version else Summary()

    def titled(self, title: str, version: Version) -> str:
        """Add the version to a title, if there is another to tell it from."""
        return f"{title} (version {version or 'not named'})" if len(self.summaries) > 1 else title
