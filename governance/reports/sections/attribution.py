"""What the model relies on, and which features moved its output."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from math import isnan

from governance.cases import scale
from governance.checks.attribution import SHIFT, usual
from governance.findings import Finding, Status
from governance.reports import labels
from governance.reports.charts import Axis, Chart, Mark, Points, Rule, Tone, bars
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table
from governance.runs import Stage
from governance.summaries.attribution import Effects
from governance.summaries.dots import MOST_FEATURES, Curve, Dots
from governance.summaries.summary import Version
from governance.words import FEWEST_TO_NAME, counted, number, signed

_MOST_CLASSES = 6
_HEADS = ("Feature", "Drift", "Effect on the mean", "95% interval", "Importance", "In the reference")
_TONES: tuple[Tone, Tone] = ("main", "warn")


def section(report: WindowReport) -> Section | None:
    intro, charts, tables = [], [], []
    reference = report.stage_references.get(Stage.EXPLANATIONS)
    for version, summary in report.summaries.items():
        own = [f for f in report.findings if f.check == "attribution" and f.model_version == version and f.column]
        now = summary.attribution
        if not (own and now and now.origin):
            continue
        then = usual(now, reference.profile(version).summary.attribution if reference and reference.profiles else None)
        unit = scale(now.origin.output)
        sampled = f"a seeded sample of {counted(now.replays.sampled, 'event')}"
        intro.append(
            f"{report.titled('SHAP values', version)} of {sampled}, in {unit}. Baseline: {now.origin.baseline}."
        )
        for label, effects in list(now.effects.items())[:_MOST_CLASSES]:
            before, dots = then.effects[label] if then else None, now.dots[label]
            shifts = [f for f in own if f.metric == SHIFT and (f.class_label or "") == label]
            shifts.sort(key=lambda finding: -abs(finding.value or 0))
            drawn = [*_moved(shifts, unit), *_importance(effects, before, dots, unit), *_beeswarm(dots, unit)]
            drawn += [_dependence(name, curve, unit) for name, curve in dots.curves.items()]
            charts += [replace(chart, title=_titled(report, chart.title, version, label)) for chart in drawn]
            title = _titled(report, "Every feature, by its effect on the mean", version, label)
            tables += [_table(title, shifts, effects, before, _drift(report, version))] if shifts else []
    intro += [f.reason for f in report.findings if f.metric == "mean_output_shift" and not f.class_label]
    intro.append(f"Each dot stands for {FEWEST_TO_NAME} or more like events, so that none can be picked out.")
    return Section("What drives the score", intro, charts, tables) if charts else None


def _titled(report: WindowReport, title: str, version: Version, label: str) -> str:
    return report.titled(f"{title}: {label}" if label else title, version)


def _ranked(title: str, description: str, axis: str, names: list[str], marks: list[Mark], note: str) -> Chart:
    y = Axis(kind="category", categories=names)
    return Chart(title, description, Axis(axis), y, marks, note, height=max(50 + 19 * len(names), 150))


def _moved(shifts: list[Finding], unit: str) -> Iterator[Chart]:
    if shown := shifts[:MOST_FEATURES]:
        marks: list[Mark] = [Rule("", "x", 0.0, "reference")]
        kinds: dict[str, Tone] = {"Within limits": "main", "Warning": "warn", "Breach": "breach"}
        flags = [labels.STATUSES[f.status] if f.status in (Status.WARN, Status.BREACH) else "" for f in shown]
        for name, tone in kinds.items():
            flag = "" if tone == "main" else name
            ends = [f.value or 0.0 if own == flag else float("nan") for f, own in zip(shown, flags, strict=True)]
            marks.append(bars(flag, ends, tone, horizontal=True))
        about = "How far each feature moved the model's mean output since the reference."
        names = [finding.column or "" for finding in shown]
        yield _ranked("What moved the mean score", about, f"Change in mean {unit}", names, marks, about)


def _importance(now: Effects, then: Effects | None, dots: Dots, unit: str) -> Iterator[Chart]:
    series: list[tuple[str, Effects | None, Tone]] = [("These events", now, "main"), ("Reference", then, "reference")]
    drawn = [(name, effects, tone) for name, effects, tone in series if effects]
    marks: list[Mark] = [
        bars(name, [each.features[f].size for f in dots.swarms], tone, horizontal=True, slot=(slot, len(drawn)))
        for slot, (name, each, tone) in enumerate(drawn)
    ]
    about = "How far each feature moves an event's score on average, in either direction."
    if dots.swarms:
        yield _ranked("Importance", about, f"Mean absolute contribution, {unit}", list(dots.swarms), marks, about)


def _beeswarm(dots: Dots, unit: str) -> Iterator[Chart]:
    x = [value for swarm in dots.swarms.values() for value in swarm.contributions]
    if not x:
        return
    shades = [shade for swarm in dots.swarms.values() for shade in swarm.values]
    width = (max(x) - min(x)) / 60 or 1.0
    y = [row + lift for row, swarm in enumerate(dots.swarms.values()) for lift in _lifts(swarm.contributions, width)]
    marks: list[Mark] = [Rule("", "x", 0.0, "reference"), Points("", x, y, "ink", shades=shades)]
    note = "Blue is a low value of the feature, orange a high one"
    note += ", and dark grey a category or an empty cell." if any(map(isnan, shades)) else "."
    about = "A beeswarm of each feature's contributions, coloured by its value."
    yield _ranked("Spread of contributions", about, f"Contribution, {unit}", list(dots.swarms), marks, note)


def _lifts(values: list[float], width: float) -> list[float]:
    """Stack the dots that would overlap, by turns above and below their row."""
    seen: Counter[int] = Counter()
    places = []
    for column in (round(value / width) for value in values):
        seen[column] += 1
        places.append(seen[column] // 2 * (-1) ** seen[column])
    step = min(0.15, 0.33 / max(1, *map(abs, places)))
    return [place * step for place in places]


def _dependence(name: str, curve: Curve, unit: str) -> Chart:
    marks: list[Mark] = [Rule("", "y", 0.0, "reference")]
    for place, (series, tone) in enumerate(zip(curve.series, _TONES, strict=False)):
        aside = 0.16 * place - 0.08 if curve.levels and curve.partner else 0.0
        x = [value + aside for value in series.values]
        marks.append(Points(series.name, x, series.contributions, tone, symbol="diamond" if place else "dot"))
    note = f"It interacts most with {curve.partner}." if curve.partner else "No interaction stands out."
    if curve.missing is not None:
        note += f" Where it is empty, it contributes about {signed(curve.missing)}."
    across = Axis(name, "category", categories=curve.levels) if curve.levels else Axis(name)
    about = f"The contribution of {name} against its value. {note}"
    return Chart(f"Dependence on {name}", about, across, Axis(f"Contribution, {unit}"), marks, note, height=220)


def _drift(report: WindowReport, version: Version) -> dict[str | None, Status]:
    """Return each column's worst verdict on drift."""
    own = (f for f in report.findings if f.check == "drift" and f.model_version == version and f.status.judged)
    return {finding.column: finding.status for finding in sorted(own, key=lambda finding: -finding.status.rank)}


def _table(
    title: str, shifts: list[Finding], now: Effects, then: Effects | None, drift: dict[str | None, Status]
) -> Table:
    rows = [
        (
            name,
            drift.get(name, ""),
            signed(finding.value or 0.0),
            labels.interval(finding),
            number(now.features[name].size),
            number(then.features[name].size) if then else "",
        )
        for finding in shifts
        if (name := finding.column)
    ]
    note = "Drift in a feature with little effect matters less to the score, however large it is."
    return Table(title, _HEADS, rows, figures=_HEADS[2:], note=note, folded=len(rows) > MOST_FEATURES)
