"""What earlier windows add to a verdict: when a breach began, and which have only just stopped."""

from collections import defaultdict
from collections.abc import Iterator

from governance.findings import FLAGS, Status
from governance.reports import labels
from governance.reports.contents import WindowReport
from governance.reports.story import Point, Topic, by_check
from governance.windows import Window
from governance.words import counted, listed

_LATELY = 7  # windows


def since(report: WindowReport) -> dict[Topic, str]:
    """Date the breaches that began before this window. A spell of warnings does not interrupt one."""
    flagged: defaultdict[Topic, set[Window]] = defaultdict(set)
    breached: set[tuple[Topic, Window]] = set()
    for run, finding in report.history:
        if finding.status in FLAGS:
            flagged[Topic.of(finding)].add(run.window)
        if finding.status is Status.BREACH:
            breached.add((Topic.of(finding), run.window))
    windows, dates = _latest_first(report), {}
    for topic in (topic for topic, window in breached if window == report.window):
        for window in windows[1:]:
            if window not in flagged[topic]:
                break
            if (topic, window) in breached:
                open_ended = " or earlier" if window == windows[-1] else ""
                dates[topic] = labels.moment(window.start, report.model.timezone) + open_ended
    return dates


def lapsed(report: WindowReport) -> Iterator[Point]:
    """Mention each check that breached lately and does not now, since one quiet window is no recovery."""
    lately = _latest_first(report)[1 : _LATELY + 1]
    breaching = by_check(finding for finding in report.findings if finding.status is Status.BREACH)
    past = [(run.window, f) for run, f in report.history if f.status is Status.BREACH and run.window in lately]
    for check, found in by_check(finding for _, finding in past if finding.check not in breaching).items():
        windows = {window for window, finding in past if finding.check == check}
        columns = listed(list(dict.fromkeys(finding.column for finding in found if finding.column)))
        yield Point(
            Status.INFO,
            f"{check.capitalize()} of {columns}" if columns else check.capitalize(),
            f"Not in breach now, but it was in {len(windows)} of the {counted(len(lately), 'window')} before this "
            f"one, most recently {labels.period(max(windows), report.model.timezone)}.",
        )


def _latest_first(report: WindowReport) -> list[Window]:
    return sorted({run.window for run, _ in report.history}, reverse=True)
