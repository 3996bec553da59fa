"""Metrics window by window, with their intervals and limits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import nan
from typing import Literal

from governance.checks.catalogue import metric
from governance.findings import Finding, Status
from governance.reports import labels
from governance.reports.charts import Axis, Band, Chart, Line, Mark, Points, Tone
from governance.reports.charts.marks import or_gap
from governance.reports.contents import WindowReport
from governance.reports.section import Section
from governance.reports.story import Topic, by_check, worst_of_each
from governance.windows import Window
from governance.words import counted

Series = tuple[str, str, str | None, str | None, str | None]
History = Sequence[tuple[Window, Finding]]

_MOST_FLAGGED = 9
_FLAGS: dict[Status, tuple[Tone, Literal["diamond", "triangle"]]] = {
    Status.WARN: ("warn", "triangle"),
    Status.BREACH: ("breach", "diamond"),
}
_INTRO = (
    "Each check's main measure, and whatever is flagged now or breached in a recent window. A limit is drawn on the "
    "side that the value leans to. A value inside its limit can still breach by leaning one way for several windows."
)


def section(report: WindowReport) -> Section | None:
    drawn = charts(report, chosen(report))
    return Section("Trends", [_INTRO], drawn) if drawn else None


def charts(report: WindowReport, of: Sequence[Finding]) -> list[Chart]:
    histories = defaultdict(list)
    for run, finding in report.history:
        histories[series_of(finding)].append((run.window, finding))
    return [chart for finding in of if (chart := _chart(report, finding, histories[series_of(finding)]))]


def series_of(finding: Finding) -> Series:
    """Name a finding's trend. It runs on when one model version takes over from another."""
    return finding.check, finding.metric, finding.column, finding.segment, finding.class_label


def chosen(report: WindowReport) -> list[Finding]:
    """Return a finding for each trend that is worth drawing, the most pressing first."""
    flagged = [finding for finding in report.findings if finding.status in _FLAGS]
    pressing = [finding for finding in worst_of_each(flagged) if finding.value is not None]
    overall = (
        finding
        for finding in report.findings
        if finding.column in (None, report.model.columns.score) and metric(finding.check, finding.metric).tolerance
    )
    main = [min(found, key=lambda each: each.status is Status.INFO) for found in by_check(overall).values()]
    main += [f for f in report.findings if f.metric in ("coverage", "outside_share") and not f.segment]
    told = {Topic.of(finding) for finding in pressing}
    latest_first = sorted(report.history, key=lambda pair: pair[0].window, reverse=True)
    earlier = worst_of_each(f for _, f in latest_first if f.status is Status.BREACH and Topic.of(f) not in told)
    wanted = [*[*pressing, *earlier][:_MOST_FLAGGED], *main]
    return list({(series_of(finding), finding.model_version): finding for finding in wanted}.values())


def _chart(report: WindowReport, finding: Finding, history: History) -> Chart | None:
    history = _one_version(history, finding)
    if sum(each.value is not None for _, each in history) < 2:
        return None
    about, zone = metric(finding.check, finding.metric), report.model.timezone
    title = labels.title(finding)
    breaches = sum(each.status is Status.BREACH for _, each in history)
    window, last = history[-1]
    latest = f"{labels.value(last, last.value) or 'No value'} for {labels.period(window, zone)}."
    note = f"{latest} In breach in {breaches or 'none'} of {counted(len(history), 'window')}."
    return Chart(
        report.titled(title, last.model_version) if last.model_version else title,
        f"{about.meaning} {note}",
        Axis(kind="time", zone=zone),
        Axis(percent=about.unit == "share"),
        list(_marks(history)),
        note=note,
        status=last.status if window == report.window else None,
    )


def _one_version(history: History, finding: Finding) -> History:
    """Keep one finding for each window: this version's own, or else that of the version that ran then."""
    ranked = sorted(history, key=lambda pair: (pair[0], pair[1].model_version == finding.model_version))
    return list(dict(ranked).items())


def _marks(history: History) -> Iterator[Mark]:
    times = [window.start.timestamp() for window, _ in history]
    found = [finding for _, finding in history]
    values = [or_gap(finding.value) for finding in found]
    yield Band("95% interval", times, [or_gap(f.lower) for f in found], [or_gap(f.upper) for f in found])
    yield _limits(history)
    yield Line("Value", times, values)
    padded = [None, *(finding.value for finding in found), None]
    alone = [value if padded[i] is None and padded[i + 2] is None else nan for i, value in enumerate(values)]
    yield Points("", times, alone)
    for status, (tone, symbol) in _FLAGS.items():
        flagged = [value if finding.status is status else nan for value, finding in zip(values, found, strict=True)]
        yield Points(labels.STATUSES[status], times, flagged, tone, symbol=symbol)


def _limits(history: History) -> Line:
    """Give each window a dash of its own. Joined up, limits that change sides would zigzag across the values."""
    x, y = [], []
    for window, finding in history:
        middle, reach = window.start.timestamp(), 0.4 * (window.end - window.start).total_seconds()
        x += [middle - reach, middle + reach, nan]
        y += [or_gap(finding.limit)] * 3
    return Line("Limit", x, y, "ink")
