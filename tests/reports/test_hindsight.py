import pytest

from governance.config import Columns, Model
from governance.findings import Finding, Status
from governance.reports import hindsight
from governance.reports.window import WindowReport

STATUSES = {".": Status.OK, "w": Status.WARN, "B": Status.BREACH}


@pytest.fixture
def report_of(run_of):
    def build(days):
        history = [(run_of(day), Finding("calibration", "slope", status=STATUSES[c])) for day, c in enumerate(days)]
        run, finding = history[-1]
        return WindowReport(Model(columns=Columns()), "", [finding], {}, None, run.window, [run], history)

    return build


@pytest.mark.parametrize(
    ("days", "dates"),
    [("B.BB", ["3 Mar 2026"]), (".wBwB", ["3 Mar 2026"]), ("BB", ["1 Mar 2026 or earlier"]), ("B.B", []), ("BB.", [])],
)
def test_a_breach_is_dated_from_the_start_of_its_spell(report_of, days, dates):
    assert list(hindsight.since(report_of(days)).values()) == dates


def test_one_quiet_window_does_not_hide_a_week_of_breaches(report_of):
    assert [str(point) for point in hindsight.lapsed(report_of("BBBB.BBB."))] == [
        "Calibration: Not in breach now, but it was in 6 of the 7 windows before this one, most recently 8 Mar 2026."
    ]
    assert not list(hindsight.lapsed(report_of("BBB")))
    assert not list(hindsight.lapsed(report_of("B........")))
