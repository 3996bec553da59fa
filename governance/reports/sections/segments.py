"""Each declared segment beside the others, and how the protected groups compare."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import nan

from governance.checks.catalogue import metric
from governance.findings import PROBLEMS, Finding, Status
from governance.reports import labels
from governance.reports.charts import Axis, Chart, Mark, Points, Rule, bars
from governance.reports.charts.marks import or_gap
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table
from governance.summaries import segments
from governance.summaries.summary import Summary, Version
from governance.words import FEWEST_TO_NAME, listed, percent

Groups = dict[str, list[Finding]]

_COMPARED = (
    *("location", "observed_expected", "slope", "auc"),
    *("bias", "mae", "residual_sd", "overconfidence", "accuracy", "log_loss", "coverage"),
)
_TITLES = {"location": "Shift in the score"}
_FAIRNESS = ("selection_ratio", "false_positive_gap", "false_negative_gap", "calibration_gap")
_DRAWN = ("observed_expected", "selection_ratio")  # ratios, for which 1 is even
_MOST_DRAWN = 12
_LONGEST_OPEN = 12
_INTRO = (
    f"Each group is checked on its own, so that a fault in a small one is not averaged away. Groups of under "
    f"{FEWEST_TO_NAME} events are left out, as are all but a column's {segments.MOST_GROUPS} largest. Brackets hold "
    "95% intervals."
)
_NO_VERDICT = (
    "Selected means on the favourable side of the threshold. Gaps are against the largest group. A gap is a fact to "
    "explain, not a legal finding, and only a change in the selection ratio since the reference can breach."
)


def section(report: WindowReport) -> Section | None:
    charts: list[Chart] = []
    tables: list[Table] = []
    for version, summary in report.summaries.items():
        for column in segments.columns(report.model):
            groups = _groups(report, version, column)
            if not groups:
                continue
            where = report.titled(f"by {column}", version)
            charts += [chart for name in _DRAWN if (chart := _chart(name, where, column, groups))]
            tables += _tables(where, column, groups, summary)
    return Section("Segments", [_INTRO], charts, tables) if tables else None


def _groups(report: WindowReport, version: Version, column: str) -> Groups:
    """Return each group's findings, with the groups in breach first."""
    found = defaultdict(list)
    for finding in report.findings:
        if finding.model_version == version and finding.segment in report.summaries[version].segments:
            found[str(finding.segment)].append(finding)
    groups = segments.of_column(found, column)
    return dict(sorted(groups.items(), key=lambda group: (min(_status(group[1]).rank, Status.OK.rank), group[0])))


def _tables(where: str, column: str, groups: Groups, summary: Summary) -> Iterator[Table]:
    left_out = summary.rows - sum(summary.segments[name].rows for name in groups)
    note = f"{percent(left_out / summary.rows)} of events are in groups that are left out." if left_out > 0 else ""
    for title, metrics, said in (("Checks", _COMPARED, note), ("Fairness", _FAIRNESS, _NO_VERDICT)):
        own = {
            name: [finding for finding in found if (finding.check == "fairness") == (metrics is _FAIRNESS)]
            for name, found in groups.items()
        }
        valued = {name: f for found in own.values() for name in metrics if (f := _one(found, name))}
        if shown := [name for name in metrics if name in valued]:
            figures = ("Events", *(_title(valued[name]) for name in shown))
            rows = [
                (_status(found), _level(name, column), f"{summary.segments[name].rows:,}", *_cells(found, shown))
                for name, found in own.items()
            ]
            folded = len(rows) > _LONGEST_OPEN and rows[0][0] is not Status.BREACH
            table = Table(f"{title} {where}", ("Status", "Group", *figures), rows, figures, said, folded)
            yield _explained(table, own)


def _title(finding: Finding) -> str:
    return _TITLES.get(finding.metric) or metric(finding.check, finding.metric).title


def _explained(table: Table, groups: Groups) -> Table:
    """Name what each flagged group's status rests on, since the table has no room for every measure."""
    flags = [_flagged(found) for found in groups.values()]
    rows = [(*row, flag) for row, flag in zip(table.rows, flags, strict=True)]
    return replace(table, heads=(*table.heads, "Flagged for"), rows=rows) if any(flags) else table


def _flagged(found: Sequence[Finding]) -> str:
    flagged = (f for f in found if f.status in PROBLEMS)
    return listed(list(dict.fromkeys(map(_title, flagged))))


def _cells(found: Sequence[Finding], metrics: Sequence[str]) -> Iterator[str]:
    return (labels.with_interval(_one(found, name)) for name in metrics)


def _chart(name: str, where: str, column: str, groups: Groups) -> Chart | None:
    valued = {group: f for group, found in groups.items() if (f := _one(found, name))}
    if len(valued) < 2:
        return None
    drawn = dict(list(valued.items())[:_MOST_DRAWN])
    found = list(drawn.values())
    about, places = metric(found[0].check, name), list(range(len(found)))
    lower, upper = [or_gap(f.lower) for f in found], [or_gap(f.upper) for f in found]
    breaches = [or_gap(f.value) if f.status is Status.BREACH else nan for f in found]
    marks: list[Mark] = [
        bars("95% interval", upper, "reference", starts=lower, horizontal=True),
        Rule("", "x", 1.0),
        Points("Value", [or_gap(f.value) for f in found], places),
        Points("Breach", breaches, places, "breach", symbol="diamond"),
    ]
    x = Axis(span=(0.0, max(1.25, *(max(f.upper or 0, f.value or 0) for f in found))))  # so a small gap looks small
    y = Axis(kind="category", categories=[_level(group, column) for group in drawn])
    note = f"The first {len(drawn)} of {len(valued)} groups in the table." if len(valued) > len(drawn) else ""
    return Chart(f"{about.title} {where}", about.meaning, x, y, marks, note, height=40 + 18 * len(found))


def _one(found: Sequence[Finding], name: str) -> Finding | None:
    """Return the group's one value of a metric. A multiclass model has several of some, and they are left out."""
    valued = [finding for finding in found if finding.metric == name and finding.value is not None]
    return valued[0] if len(valued) == 1 and valued[0].class_label is None else None


def _status(found: Sequence[Finding]) -> Status:
    """A group of which part could not be judged does not pass."""
    statuses = {finding.status for finding in found}
    if Status.INSUFFICIENT_DATA in statuses:
        statuses.discard(Status.OK)
    return min(statuses, key=lambda status: status.rank, default=Status.NOT_APPLICABLE)


def _level(name: str, column: str) -> str:
    return name.removeprefix(f"{column}=")
