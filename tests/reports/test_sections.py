from dataclasses import replace
from math import inf, isnan, nan

import numpy as np
import pytest

from governance.findings import Finding, Status
from governance.reports.sections import distributions, reliability, trends
from governance.reports.window import render


def chart_of(report):
    return distributions.section(report).charts[0]


def shares(chart):
    """Each bar's label, with its share in the reference and now."""
    reference, current = chart.marks
    assert reference.name.startswith("Reference")
    assert current.name.startswith("Checked")
    return dict(zip(chart.y.categories, zip(reference.right, current.right, strict=True), strict=True))


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        ([0] * 50, [1] * 50, {"0": (1, 0), "Above 0": (0, 1)}),
        (
            [1, 3] * 50,
            [1, 2, 3, inf],
            {"1": (0.5, 0.25), "Between 1 and 3": (0, 0.25), "3": (0.5, 0.25), "(invalid)": (0, 0.25)},
        ),
        (range(50), [7, 900, 900, 900], {"Reference's range": (1, 0.25), "Above the range": (0, 0.75)}),
        ([nan] * 50, [1, 2], {"Any value": (0, 1), "(missing)": (1, 0)}),
        ([7] * 50, [nan], {"7": (1, 0), "(missing)": (0, 1)}),
        (
            ["a", "a", "b", None] * 20,
            ["a", "c"] * 20,
            {"a": (0.5, 0.5), "b": (0.25, 0), "c (new)": (0, 0.5), "(missing)": (0.25, 0)},
        ),
    ],
)
def test_each_bar_has_the_right_name_and_share(compared, before, now, expected):
    assert shares(chart_of(compared({"x": before}, {"x": now}))) == expected


def test_rare_levels_are_never_named(compared):
    people = [f"person{i}" for i in range(100_000)]
    report = compared({"x": [*people, *["web"] * 100_000]}, {"x": ["person1", "stranger", "web", "web"]})
    assert shares(chart_of(report)) == {
        "web": (0.5, 0.5),
        "(other levels)": (0.5, 0.25),
        "(other new levels)": (0, 0.25),
    }


def test_outliers_go_in_the_end_bar_and_leave_the_axis_alone(compared):
    even = (np.arange(980) + 0.5) / 980
    chart = chart_of(compared({"x": [*even, *[1e15] * 20]}, {"x": [0.1, 0.1, 1e15, nan]}))
    reference, current = chart.marks
    assert chart.x.span[1] < 5
    assert (sum(reference.top), reference.top[-1]) == pytest.approx((1, 0.02))
    assert (current.y[current.x.index(0.1)], current.y[-2]) == (0.5, 0.25)
    assert "Missing 25%, was 0%." in chart.note


def test_the_reliability_diagram_shows_observed_against_predicted(compared):
    events = {"p": [20] * 10 + [60] * 10, "y": [1] * 4 + [0] * 6 + [1] * 9 + [0]}
    report = compared(events, events, score_kind="percent", threshold=50)
    diagram, scores = reliability.section(report).charts
    band, _, curve, points = diagram.marks
    assert band.lower[0] < 0.2 < band.upper[0] < band.upper[1]
    for mark in (curve, points):
        assert [*mark.x, *mark.y] == pytest.approx([0.2, 0.6, 0.4, 0.9])
    assert (points.lower[0], points.upper[0]) == pytest.approx((0.1682, 0.6873), abs=1e-4)  # Wilson, 4 of 10
    assert scores.marks[-1].at == 0.5
    assert reliability.section(compared(events, events, score_kind="raw")) is None


def test_a_trend_shows_values_and_limits_and_dates_the_unbroken_breach(compared, run_of):
    statuses = [Status.BREACH, Status.OK, Status.BREACH, Status.BREACH]
    history = [
        (run_of(day), Finding("drift", "location", day, "It rose.", status, "x", limit=(-1) ** day))
        for day, status in enumerate(statuses)
    ]
    run, finding = history[-1]
    report = replace(compared({"x": [1]}, {"x": [1]}), findings=[finding], window=run.window, history=history)
    marks = {mark.name: mark for mark in trends.section(report).charts[0].marks}
    assert marks["Value"].y == [0, 1, 2, 3]
    assert marks["Limit"].y[::3] == [1, -1, 1, -1]
    assert [value for value in marks["Breach"].y if not isnan(value)] == [0, 2, 3]
    assert "Drift of x, since 3 Mar 2026:" in render(report)
