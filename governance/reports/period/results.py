"""The sections that hold a period's figures: pooled outcomes, pooled inputs, and trends."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from governance.checks.catalogue import metric
from governance.findings import Finding
from governance.reports import labels
from governance.reports.charts import Chart
from governance.reports.contents import WindowReport
from governance.reports.period.contents import PeriodReport
from governance.reports.period.pooling import Pool
from governance.reports.section import Section, Table
from governance.reports.sections import distributions, multiclass, regression, reliability, trends
from governance.runs import Stage
from governance.windows import Window
from governance.words import FEWEST_TO_NAME, counted

_KEY = ("observed_expected", "slope", "auc", "bias", "mae", "accuracy", "overconfidence", "coverage")
_OF_SEGMENTS = ("observed_expected", "auc", "bias", "mae", "accuracy", "coverage", "selection_ratio")
_OF_COLUMNS = {"ks": "KS", "missing_share": "Missing", "unseen_share": "New levels"}
_OF_INPUTS = ("quality", "drift")  # the checks that the table of columns sums up
_MOST_ROWS = 60
_POOLED = (
    "These figures add up the windows' stored summaries. They describe the period and are not judged: a short fault "
    "can vanish in a long total. Intervals take events as independent, so they are too narrow if whole days move."
)
_COARSE = (
    "Stored scores are merged into groups of at most 0.25% of a window's events. Counts and observed over expected "
    "are exact; AUC is off by at most half the share of pairs that fall in one group, and usually by under 0.001."
)
_TRENDS = (
    "Each measure that breached, and each check's main one. Every window keeps the limit that applied when it was "
    "judged. A value inside its limit can still breach by leaning one way for several windows."
)


def key_figures(report: PeriodReport) -> Iterator[Table]:
    """The few that a committee looks at, from the latest settings."""
    for pool in [pool for pool in report.pools if pool.stage is Stage.OUTCOMES][-1:]:
        for version in pool.summaries:
            own = (f for f in pool.figures if f.model_version == version and not f.segment and not f.class_label)
            title = _as_window(pool, ()).titled(f"Key figures, {report.during([pool.span])}", version)
            yield _measures(report, pool, title, [finding for finding in own if finding.metric in _KEY])


def outcomes(report: PeriodReport) -> Section:
    intro, charts = [_POOLED], []
    tables: list[Table] = []
    for pool in (pool for pool in report.pools if pool.stage is not Stage.INPUTS):
        title = _title(report, pool)
        tables += _tables(report, pool, pool.stage.capitalize(), pool.figures)
        for build in (reliability.section, regression.section, multiclass.section):
            if pool.stage is Stage.OUTCOMES and (part := build(_as_window(pool, pool.figures))):
                charts += _dated(report, pool, part.charts)
                tables += [replace(table, title=f"{table.title}, {title}", folded=False) for table in part.tables]
    if not tables:
        intro = ["No window of the period has final outcomes, so there is nothing to pool."]
    elif report.model.task == "binary":
        intro.append(_COARSE)
    if waiting := {run.window for run in report.runs if run.provisional}:
        intro.append(f"Left out: {counted(len(waiting), 'window')} whose labels are still arriving.")
    return Section("Pooled outcomes", intro, charts, [table for table in tables if table.rows])


def inputs(report: PeriodReport) -> Section:
    charts, tables = [], []
    for pool in (pool for pool in report.pools if pool.stage is Stage.INPUTS):
        own = {run.id for run in pool.runs}
        breaches = [(run.window, finding) for run, finding in report.breaches if run.id in own]
        part = distributions.section(_as_window(pool, [finding for _, finding in breaches]))
        charts += _dated(report, pool, part.charts if part else ())
        rest = [finding for finding in pool.figures if finding.check not in _OF_INPUTS]
        tables += [_columns(report, pool, breaches), *_tables(report, pool, "Other measures", rest)]
    intro = "The score, and each column that breached in some window, over the whole period beside the reference."
    return Section(
        "Pooled inputs", [intro if tables else "The period has no events."], charts, [t for t in tables if t.rows]
    )


def over_time(report: PeriodReport) -> Section:
    versions = {version: summary for pool in report.pools for version, summary in pool.summaries.items()}
    charts = trends.charts(WindowReport(report.model, "", (), versions, None, history=report.series), report.trends)
    return Section("Trends", [_TRENDS if charts else "A trend needs two windows with a value."], charts)


def _tables(report: PeriodReport, pool: Pool, subject: str, found: Sequence[Finding]) -> Iterator[Table]:
    for version in dict.fromkeys(finding.model_version for finding in found):
        own = [finding for finding in found if finding.model_version == version]
        title = _as_window(pool, ()).titled(_title(report, pool), version)
        yield _measures(report, pool, f"{subject}, {title}", [finding for finding in own if not finding.segment])
        yield _segments(own, title)


def _measures(report: PeriodReport, pool: Pool, title: str, shown: Sequence[Finding]) -> Table:
    others = [{f.subject: f for f in found} for found in (pool.usual, *pool.parts.values())]
    rows = [
        (
            labels.title(f),
            *(_value(other.get(f.subject)) for other in others),
            _value(f),
            labels.interval(f),
            "" if f.n is None else f"{f.n:,}",
        )
        for f in shown
    ]
    heads = ("Measure", "Reference", *(_part(report, span) for span in pool.parts), "Period", "95% interval", "n")
    return _capped(Table(title, heads, rows, figures=heads[1:]))


def _columns(report: PeriodReport, pool: Pool, breaches: Sequence[tuple[Window, Finding]]) -> Table:
    breached = Counter(key for _, key in {(window, (f.column, f.model_version)) for window, f in breaches})
    whole, *parts = (
        {(f.metric, f.column, f.model_version): f for f in found if f.check in _OF_INPUTS and not f.segment}
        for found in (pool.figures, *pool.parts.values())
    )
    keys = list(dict.fromkeys(key[1:] for key in whole if key[0] in ("psi", "missing_share")))
    keys.sort(
        key=lambda key: (-breached[key], -((psi.value or 0) if (psi := whole.get(("psi", key[0], key[1]))) else 0))
    )
    rows = [
        (
            _as_window(pool, ()).titled(str(key[0]), key[1]),
            *(_value(found.get(("psi", *key))) for found in (*parts, whole)),
            *(_value(whole.get((name, *key))) for name in _OF_COLUMNS),
            f"{breached[key]:,}",
        )
        for key in keys
    ]
    psis = (*(f"PSI, {_part(report, span)}" for span in pool.parts), "PSI")
    heads = ("Column", *psis, *_OF_COLUMNS.values(), "Windows in breach")
    return _capped(Table(f"Columns against the reference, {_title(report, pool)}", heads, rows, figures=heads[1:]))


def _segments(figures: Sequence[Finding], title: str) -> Table:
    found = [f for f in figures if f.segment and f.metric in _OF_SEGMENTS and not f.class_label]
    titles = {f.metric: metric(f.check, f.metric).title for f in found}
    groups: dict[str, dict[str, Finding]] = {}
    for finding in found:
        groups.setdefault(str(finding.segment), {})[finding.metric] = finding
    rows = [
        (name, f"{max(f.n or 0 for f in own.values()):,}", *(labels.with_interval(own.get(each)) for each in titles))
        for name, own in sorted(groups.items())
    ]
    heads = ("Segment", "n", *titles.values())
    note = f"Brackets hold 95% intervals. A window counts only where the group has {FEWEST_TO_NAME} events in it."
    return _capped(Table(f"Segments, {title}", heads, rows, heads[1:], note))


def _capped(table: Table) -> Table:
    if len(table.rows) <= _MOST_ROWS:
        return table
    note = f"{table.note} The first {_MOST_ROWS} of {len(table.rows):,} rows; the CSV export has them all."
    return replace(table, rows=table.rows[:_MOST_ROWS], note=note.strip())


def _as_window(pool: Pool, found: Sequence[Finding]) -> WindowReport:
    return WindowReport(pool.model, "", found, pool.summaries, pool.reference)


def _dated(report: PeriodReport, pool: Pool, charts: Sequence[Chart]) -> list[Chart]:
    """Tell the charts of one pool from another's, where a change of settings or reference has split the period."""
    split = sum(other.stage is pool.stage for other in report.pools) > 1
    suffix = f", {report.during([pool.span])}" if split else ""
    return [replace(chart, title=chart.title + suffix, status=None) for chart in charts]


def _title(report: PeriodReport, pool: Pool) -> str:
    return f"{report.during([pool.span])} ({counted(len(pool.runs), 'window')})"


def _part(report: PeriodReport, span: Window) -> str:
    zone, length = report.model.timezone, report.model.window.nominal
    first, last = span.start.astimezone(zone), max(span.start, span.end - length).astimezone(zone)
    if first.year == last.year and last.month - first.month > 2:
        return str(first.year)
    return f"{first:%b %Y}" if first.month == last.month else f"{first:%b} to {last:%b %Y}"


def _value(finding: Finding | None) -> str:
    if finding is None:
        return ""
    return f"{finding.value:.3f}" if finding.metric in ("psi", "ks") else labels.value(finding, finding.value)
