"""The score and the columns that moved, each beside its reference."""

from dataclasses import dataclass, replace

from governance.findings import FLAGS, Status
from governance.reports import binning
from governance.reports.binning import Bar
from governance.reports.charts import Axis, Boxes, Chart, Line, Mark, Rule, bars
from governance.reports.contents import WindowReport
from governance.reports.section import Section
from governance.stats.base import Floats
from governance.summaries.histogram import Histogram
from governance.summaries.shape import Shape
from governance.summaries.summary import Version
from governance.words import number, percent

_MOST_CHARTS = 24
_MOST_OUTSIDE = 0.2  # of values: a histogram would pass off those beyond the reference's range as lying at its end


@dataclass(frozen=True)
class _Names:
    title: str
    reference: str
    current: str


def section(report: WindowReport) -> Section | None:
    columns = _columns(report)
    charts = [
        replace(chart, status=status)
        for (version, column), status in list(columns.items())[:_MOST_CHARTS]
        if (chart := _chart(report, version, column))
    ]
    intro = "The score, and each column that breached or gave a warning, as shares of all events."
    if len(columns) > _MOST_CHARTS:
        intro += f" Only the first {_MOST_CHARTS} of {len(columns):,} are drawn; the findings cover them all."
    return Section("Against the reference", [intro], charts) if charts else None


def _columns(report: WindowReport) -> dict[tuple[Version, str], Status | None]:
    """Return the score and then the columns that moved, worst first, each with its status if it did."""
    score = report.model.columns.score
    inputs = {score, *report.model.columns.features}
    columns: dict[tuple[Version, str], Status | None] = {(v, score): None for v in report.summaries if score}
    for finding in sorted(report.findings, key=lambda finding: finding.status.rank):
        if finding.status in FLAGS and finding.column and finding.column in inputs:
            key = finding.model_version, finding.column
            columns[key] = columns.get(key) or finding.status
    return columns


def _chart(report: WindowReport, version: Version, column: str) -> Chart | None:
    summary = report.summaries.get(version)
    if not (report.reference and report.reference.profiles and summary and summary.inputs):
        return None
    profile = report.reference.profile(version)
    before, now = profile.summary.inputs, summary.inputs
    if before is None or not now.rows:
        return None
    is_score = column == report.model.columns.score
    borrowed = f"version {profile.version}, " if profile.version and profile.version != version else ""
    names = _Names(
        report.titled(f"{column} (the score)" if is_score else column, version),
        f"Reference ({borrowed}n = {before.rows:,})",
        f"{'This window' if report.window else 'Checked'} (n = {now.rows:,})",
    )
    if column in before.categorical and column in now.categorical:
        vocabulary = profile.grids.categorical[column]
        return _bars(names, binning.by_level(vocabulary, before.categorical[column], now.categorical[column]))
    if column not in before.numeric or column not in now.numeric:
        return None
    current = now.numeric[column]
    if (shape := profile.shapes.get(column)) is None:
        return _bars(names, [Bar("Any value", 0, current.n), *binning.unusable(before.numeric[column], current)])
    if not current.n or (edges := binning.edges(shape)) is None:
        return _bars(names, binning.by_value(shape, current))
    if current.counts[[0, -1]].sum() > _MOST_OUTSIDE * current.n:
        ends = " to ".join(number(shape.quantile(share)) for share in (0.005, 0.995))
        return replace(_bars(names, binning.by_range(shape, current)), note=f"99% of the reference runs from {ends}.")
    return _histogram(names, shape, current, edges, report.model.threshold if is_score else None)


def _bars(names: _Names, counted: list[Bar]) -> Chart:
    before, now = _shares([bar.reference for bar in counted]), _shares([bar.current for bar in counted])
    pairs = (f"{bar.label}: {percent(a)} and {percent(b)}" for bar, a, b in zip(counted, before, now, strict=True))
    return Chart(
        names.title,
        f"Shares in the reference and now. {'; '.join(pairs)}.",
        Axis(percent=True),
        Axis(kind="category", categories=[bar.label for bar in counted]),
        [
            bars(names.reference, before, "reference", horizontal=True, slot=(0, 2)),
            bars(names.current, now, horizontal=True, slot=(1, 2)),
        ],
        height=max(190 if len(counted) > 2 else 110, 30 + 22 * len(counted)),
    )


def _histogram(names: _Names, shape: Shape, current: Histogram, edges: Floats, threshold: float | None) -> Chart:
    before, now = (
        (binning.binned(shape.grid.means(each), each.counts, edges) / each.rows).tolist()
        for each in (shape.histogram, current)
    )
    x = edges.tolist()
    marks: list[Mark] = [
        Boxes(names.reference, x[:-1], x[1:], [0.0] * len(before), before, "reference"),
        Line(names.current, [x[0], *x], [0.0, *now, 0.0], steps=True),
    ]
    if threshold is not None and x[0] <= threshold <= x[-1]:
        marks.append(Rule("Threshold", "x", threshold))
    note = _note(shape, current)
    description = f"A histogram of the reference, with an outline of the present one. {note}"
    return Chart(names.title, description, Axis(span=(x[0], x[-1])), Axis(percent=True), marks, note=note)


def _note(shape: Shape, current: Histogram) -> str:
    now, before = (number(shape.grid.quantile(each, 0.5)) for each in (current, shape.histogram))
    left_out = (
        f" {bar.label.strip('()').capitalize()} {percent(bar.current / current.rows)}, "
        f"was {percent(bar.reference / shape.histogram.rows)}."
        for bar in binning.unusable(shape.histogram, current)
    )
    return f"Median {now}, was {before}.{''.join(left_out)} The end bars hold all that lies beyond them."


def _shares(counts: list[int]) -> list[float]:
    return [count / max(sum(counts), 1) for count in counts]
