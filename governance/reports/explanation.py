"""The two documents about one decision: the record for those who answer for it, and the letter to the customer."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import accumulate

from governance.cases import Case, Cell, Issued, Reason, Workings, scale
from governance.config import Monitored
from governance.config.explain import ExplainSpec
from governance.config.reports import ReportsSpec
from governance.reports import pages
from governance.reports.charts import Axis, Chart, Mark, Rule, Tone, bars
from governance.reports.section import Section, Table
from governance.store.incidents import Incident
from governance.words import counted, listed, number, signed

_MOST_BARS = 12
_METHODS = {
    "trees": "Exact interventional SHAP values of the model's trees",
    "linear": "Exact interventional SHAP values of the linear model",
    "permutation": "Interventional SHAP values, estimated from calls to the model",
    "logged": "SHAP values as they were logged with the score",
}


def render(
    look: ReportsSpec,
    model: Monitored,
    case: Case,
    incidents: Sequence[Incident] | None,
    number: int,
    who: str,
    now: datetime,
) -> Issued:
    """`incidents` is None where the event's window has not been evaluated."""
    wording = (model.explain or ExplainSpec()).letter
    shared = {"case": case, "zone": model.timezone, "now": now}
    sections = [*_reasons(case), *_workings(case, model), _inputs(case), _incidents(incidents), _record(case, model)]
    troubled = {column for incident in incidents or () for column in incident.columns}
    touched = listed([name for reason in case.reasons for name in reason.features if name in troubled])
    own = {"model": model, "headline": headline(case), "sections": sections, "incidents": incidents, "touched": touched}
    with pages.letterhead(look):
        internal = pages.render("explanation.html", number=number, who=who, **own, **shared)
        letter = None if case.no_letter else pages.render("letter.html", wording=wording, **shared)
    return Issued(case, internal, letter, number, who, now)


def headline(case: Case) -> str:
    decision = f"The decision was {case.decision}" if case.decision else "The decision was"
    if case.decided_by in ("rule", "person"):
        return f"{decision}{' and' if case.decision else ''} made by a {case.decided_by}, not by the model."
    score = f"{case.score:,.8g}" + (f" for class {case.class_label}" if case.class_label else "")
    if case.threshold is None or case.score is None:
        return f"The model scored this event {score}."
    side = f"the score of {score} is {'at or above' if case.score >= case.threshold else 'below'} the threshold"
    opening = f"{decision}: {side}" if case.decision and not case.no_letter else f"T{side[1:]}"
    return f"{opening} of {case.threshold:,.8g}."


def _reasons(case: Case) -> Iterator[Section]:
    def table(title: str, reasons: Sequence[Reason], first: int, *, folded: bool) -> Table:
        rows = [
            (
                str(rank),
                reason.text + ("" if reason.approved else " (no approved wording)"),
                ", ".join(reason.features),
                "" if reason.contribution is None else signed(reason.contribution),
            )
            for rank, reason in enumerate(reasons, start=first)
        ]
        return Table(title, ("Rank", "Reason", "Columns", "Contribution"), rows, ("Contribution",), folded=folded)

    if case.reasons:
        tables = [table("Principal reasons, as the letter gives them", case.reasons, 1, folded=False)]
        if case.lesser:
            title = f"{counted(len(case.lesser), 'lesser reason')}, for a customer who asks"
            tables.append(table(title, case.lesser, len(case.reasons) + 1, folded=True))
        intro = "What pushed the score toward the adverse side, summed over related columns."
        yield Section("Reasons", [intro] if case.decided_by == "model" else [], tables=tables)


def _workings(case: Case, model: Monitored) -> Iterator[Section]:
    if (workings := case.workings) is None:
        return
    unit, end = scale(workings.origin.output), workings.base_value + sum(workings.contributions.values())
    intro = [
        f"The baseline is {number(workings.base_value, 4)}, from {workings.origin.baseline}. This event's inputs "
        f"take it to {number(end, 4)}, and the replayed score is {workings.replayed_score:,.8g}. "
        f"Contributions are in {unit}"
        + (", which are not points of probability." if "log_odds" in workings.origin.output else ".")
    ]
    if case.decided_by in ("rule", "person"):
        intro.append("They explain the score alone, and are not the reasons for this decision.")
    yield Section(
        "How the score came about",
        intro,
        [_waterfall(case, workings, _cut(case.threshold, workings.origin.output, model))],
    )


def _cut(threshold: float | None, output: str, model: Monitored) -> float:
    """Return the threshold on the scale of the contributions, or NaN where the model's own link is not known."""
    if threshold is None:
        return math.nan
    if output == "value" or (output == "log_odds" and model.score_range is None):
        return threshold
    share = threshold / model.score_range[1] if model.score_range else math.nan
    if output == "log_odds" and 0 < share < 1:
        return math.log(share / (1 - share))
    return share if output == "probability" else math.nan


def _waterfall(case: Case, workings: Workings, cut: float) -> Chart:
    steps = by_size(workings)
    if len(steps) > _MOST_BARS:
        rest = steps[_MOST_BARS - 1 :]
        steps[_MOST_BARS - 1 :] = [(f"{len(rest)} others", sum(value for _, value in rest))]
    edges = list(accumulate((value for _, value in steps), initial=workings.base_value))
    up, down = "Raises the score", "Lowers the score"
    sides: dict[int, tuple[str, Tone]] = {1: (up, "warn"), -1: (down, "main")}
    if case.adverse_side:
        sign = 1 if case.adverse_side == "high" else -1
        sides = {sign: ("Toward adverse", "warn"), -sign: ("Toward favourable", "main")}
    marks: list[Mark] = [Rule("Baseline", "x", edges[0], "reference"), Rule("This event", "x", edges[-1], "ink")]
    marks += [] if math.isnan(cut) else [Rule("Threshold", "x", cut, "breach")]
    for sign, (name, tone) in sides.items():
        ends = [end if sign * value > 0 else math.nan for (_, value), end in zip(steps, edges[1:], strict=True)]
        marks.append(bars(name, ends, tone, starts=edges[:-1], horizontal=True))
    return Chart(
        "From the baseline to this event",
        "A waterfall of each input's contribution, the largest first. The table of inputs gives the figures.",
        Axis(scale(workings.origin.output).capitalize()),
        Axis(kind="category", categories=[name for name, _ in steps]),
        marks,
        height=50 + 17 * len(steps),
    )


def by_size(workings: Workings) -> list[tuple[str, float]]:
    return sorted(workings.contributions.items(), key=lambda pair: -abs(pair[1]))


def _inputs(case: Case) -> Section:
    cells, used = case.event.cells, by_size(case.workings) if case.workings else []
    rows = [(name, _cell(cells.get(name, "not logged")), signed(value)) for name, value in used]
    rows += [(name, _cell(cell), "") for name, cell in cells.items() if name not in dict(used)]
    heads = ("Column", "Value", "Contribution")
    return Section("Inputs", tables=[Table("As they were logged", heads, rows, heads[1:])])


def _cell(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:,.12g}" if math.isfinite(cell) else "unreadable"
    return "empty" if cell is None else cell


def _incidents(incidents: Sequence[Incident] | None) -> Section:
    if incidents is None:
        return Section("Incidents", ["Not known: this event's window had not been evaluated when this was issued."])
    if not incidents:
        return Section(
            "Incidents", ["None was open for this event's window, as far as was known when this was issued."]
        )
    rows = [(str(each.id), each.severity, each.state, each.summary) for each in incidents]
    table = Table("Open during this event's window", ("Incident", "Severity", "State at issue", "Summary"), rows)
    return Section(
        "Incidents", ["Check whether they touch this event's inputs before the letter is sent."], tables=[table]
    )


def _record(case: Case, model: Monitored) -> Section:
    facts = {"Event time": case.event.time.isoformat(), "Decided by": case.decided_by or "not known"}
    if case.threshold is not None:
        side = {"high": "; adverse at or above it", "low": "; adverse below it", None: ""}[case.adverse_side]
        facts["Threshold"] = f"{case.threshold:.6g}, from {case.threshold_source}{side}"
    if workings := case.workings:
        origin = workings.origin
        facts |= {
            "Logged score": f"{case.score:.10g}",
            "Replayed score": f"{workings.replayed_score:.10g}",
            "Method": _METHODS[origin.method],
            "Model": "" if origin.method == "logged" else origin.name,
            "Model SHA-256": origin.digest,
            "Baseline": origin.baseline,
            "Background SHA-256": origin.background,
        }
    return Section("Record", tables=[Table(model.name, ("Item", "Value"), [row for row in facts.items() if row[1]])])
