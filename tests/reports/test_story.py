import subprocess
import sys

import pytest

from governance.findings import Finding, Status
from governance.reports.story import tell

PASSED = Finding("drift", "location", status=Status.OK, column="age")


def test_a_change_that_several_metrics_see_is_told_once_and_before_a_warning():
    story = tell(
        [
            Finding("quality", "rows", reason="Fewer rows.", status=Status.WARN),
            Finding("drift", "spread", reason="It widened.", status=Status.WARN, column="income"),
            Finding("drift", "location", reason="It rose.", status=Status.BREACH, column="income"),
            Finding("drift", "tail_share", reason="Its tail grew.", status=Status.BREACH, column="income"),
        ]
    )
    assert story.status is Status.BREACH
    assert story.headline == "This model needs attention: drift in income."
    assert story.points == ["Drift of income: It rose.", "Quality: Fewer rows."]


def test_fifty_drifting_columns_do_not_hide_miscalibration():
    drift = [Finding("drift", "location", reason="Up.", status=Status.BREACH, column=f"x{i}") for i in range(50)]
    story = tell([*drift, Finding("calibration", "slope", reason="Flat.", status=Status.BREACH)])
    assert story.headline == "This model needs attention: drift in x0, x1, x2, x3 and 46 more; miscalibration."
    assert story.points[1] == "Calibration: Flat."
    assert story.points[5:] == ["46 more: drift of x4, x5, x6, x7 and 42 more."]


@pytest.mark.parametrize(
    "findings",
    [
        [],
        [Finding("quality", "rows", status=Status.OK)],
        [PASSED, Finding("drift", "location", status=Status.ERROR, column="income")],
        [PASSED, Finding("calibration", "slope", status=Status.INSUFFICIENT_DATA)],
        [PASSED, Finding("calibration", "slope", status=Status.OK, provisional=True)],
    ],
)
def test_what_is_not_known_is_never_called_healthy(findings):
    assert "is healthy" in tell([PASSED]).headline
    assert "is healthy" not in tell(findings).headline


def test_it_says_what_could_not_be_judged_and_why():
    story = tell([PASSED, Finding("calibration", "slope", reason="No labels.", status=Status.INSUFFICIENT_DATA)])
    assert story.headline.endswith("Calibration could not be judged.")
    assert story.points == ["Calibration not judged: No labels."]


def test_waiting_for_labels_is_said_once():
    waiting = [
        Finding(check, "any", reason="AUC is undefined.", status=Status.INSUFFICIENT_DATA, provisional=True)
        for check in ("calibration", "performance")
    ]
    story = tell([PASSED, *waiting])
    assert story.headline == "No problem was found in what can be judged so far."
    assert story.points == ["Waiting for labels: Calibration and performance cannot pass until the outcomes are in."]


@pytest.mark.parametrize(("windows", "opening"), [(7, "The scores"), (3, "Over the last 3 windows, the scores")])
def test_a_span_that_the_diagnosis_shares_with_the_figures_is_named_once(windows, opening):
    words = Finding("calibration", "diagnosis", reason=f"Over the last {windows} windows, the scores are low.")
    figures = Finding("calibration", "slope", reason="Over the last 7 windows, it is 2.", status=Status.BREACH)
    assert tell([words, figures]).points == [f"Calibration: {opening} are low. {figures.reason}"]


def test_the_terminal_can_import_it_without_waiting():
    code = "import sys, governance.reports.story; assert not {'numpy', 'jinja2', 'sqlalchemy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
