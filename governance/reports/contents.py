"""All that the report of one window is drawn from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from governance.config import Model
from governance.findings import Finding, Status
from governance.reports.story import Topic
from governance.runs import Run, Summaries
from governance.summaries.reference import Reference
from governance.summaries.summary import Version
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
    history: Sequence[tuple[Run, Finding]] = ()  # recent breaches and trends, oldest first, up to this window

    @property
    def events(self) -> int:
        parts = (summary.inputs or summary.outcomes for summary in self.summaries.values())
        return sum(part.rows for part in parts if part)

    def titled(self, title: str, version: Version) -> str:
        """Add the version to a title, if there is another to tell it from."""
        return f"{title} (version {version or 'not named'})" if len(self.summaries) > 1 else title

    def onsets(self) -> dict[Topic, datetime]:
        """Return when each breach began that has lasted, unbroken, from an earlier window into this one."""
        breached: defaultdict[Topic, set[Window]] = defaultdict(set)
        for run, finding in self.history:
            if finding.status is Status.BREACH:
                breached[Topic.of(finding)].add(run.window)
        onsets = {}
        for topic, windows in breached.items():
            ending = {window.end: window for window in windows}
            first = self.window if self.window in windows else None
            while first and first.start in ending:
                first = ending[first.start]
                onsets[topic] = first.start
        return onsets
