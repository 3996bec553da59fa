from datetime import datetime
from math import inf, nan
from zoneinfo import ZoneInfo

import pytest

from governance.reports.charts import Axis, Band, Chart, Line, Points, bars, draw
from governance.reports.charts.axes import fit


def paths(mark):
    return {trace.style: trace.path for trace in mark.traces(lambda x, y: f"{x:g},{y:g}")}


@pytest.mark.parametrize(
    ("axis", "values", "labels"),
    [
        (Axis(), [0.03, 0.97, nan, inf], ["0", "0.2", "0.4", "0.6", "0.8", "1"]),
        (Axis(percent=True), [0, 0.029], ["0%", "0.5%", "1%", "1.5%", "2%", "2.5%", "3%"]),
        (Axis(), [0, 140_000], ["0", "50k", "100k", "150k"]),
        (Axis(kind="log"), [0, 0.002, 0.5], ["1", "0.1", "0.01", "0.001"]),
    ],
)
def test_ticks_are_round_and_cover_the_values(axis, values, labels):
    assert list(fit(axis, values).ticks.values()) == labels


@pytest.mark.parametrize("values", [[], [0], [5, 5], [-5], [nan], [1e15, 1e15 + 1], [-1e308, 1e308], [5e-324]])
@pytest.mark.parametrize("kind", ["linear", "log"])
def test_any_values_give_an_axis_with_length(kind, values):
    scale = fit(Axis(kind=kind), values)
    assert (scale.share(-inf), scale.share(inf)) == (0, 1)
    assert 2 <= len(scale.ticks) <= 9


def test_time_ticks_fall_on_local_midnights():
    zone = ZoneInfo("Asia/Tokyo")
    days = [datetime(2026, 3, day, tzinfo=zone).timestamp() for day in (1, 2, 3)]
    assert fit(Axis(kind="time", zone=zone), days).ticks == dict(zip(days, ["1 Mar", "2 Mar", "3 Mar"], strict=True))


def test_a_missing_value_leaves_a_gap():
    assert paths(Line("", [0, 1, 2, 3, 4], [5, 6, nan, 7, 8])) == {"line main": "M0,5L1,6M3,7L4,8"}
    assert paths(Band("", [0, 1, 2], [1, 2, nan], [3, 4, 5])) == {"band main": "M0,1L1,2L1,4L0,3z"}


def test_a_step_holds_until_the_next_x():
    assert paths(Line("", [0, 1], [5, 6], steps=True)) == {"line main": "M0,5L1,5L1,6"}


def test_points_carry_error_bars_and_colour_values():
    traced = paths(Points("", [0, 1], [5, 6], lower=[4, nan], upper=[7, nan], shades=[0, 1]))
    assert list(traced) == ["point dot main shade-0", "point dot main shade-6", "whisker main"]
    assert traced["whisker main"] == "M0,4L0,7"


def test_bars_can_float_and_lie_down():
    assert paths(bars("", [5], starts=[2], horizontal=True)) == {"box main": "M2,-0.38L5,-0.38 5,0.38 2,0.38z"}


def test_the_legend_names_only_what_is_drawn():
    marks = [Line("Value", [0, 1], [0, 1]), Line("Limit", [0, 1], [nan, nan])]
    drawing = draw(Chart("", "", Axis(), Axis(), marks))
    assert drawing.legend == {"Value": "line main"}
    assert drawing.traces[0].path == f"M{drawing.left} {drawing.bottom}L{drawing.right} {drawing.top}"
