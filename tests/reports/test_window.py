import shutil
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from governance.checks.catalogue import CHECKS
from governance.findings import Finding, Status
from governance.reports import labels
from governance.reports.window import render
from governance.windows import Window
from tests.conftest import unavailable

MARKUP = '<script>alert("x")</script>'


@pytest.fixture(scope="module")
def crowded(compared, run_of):
    """Fifty features with long names, all of which have drifted for ninety windows."""
    rng = np.random.default_rng(0)
    names = [f"a_rather_long_name_for_feature_number_{i}" for i in range(50)]
    before, now = (
        {name: rng.normal(mean, 1, 2_000) for name in names} | {"p": rng.random(2_000), "y": rng.integers(0, 2, 2_000)}
        for mean in (0, 1)
    )
    reason = "A sentence about as long as a real reason, which says what moved, from what, to what and by how much."
    found = [
        Finding(check, metric.name, 0.5, reason, Status.BREACH if metric.tolerance else Status.INFO, name, n=2_000)
        for check in ("quality", "drift")
        for metric in CHECKS[check].metrics
        for name in names
    ]
    history = [(run_of(day), finding) for day in range(90) for finding in found if finding.metric == "location"]
    return replace(compared(before, now), findings=found, window=run_of(89).window, history=history)


def test_a_report_stays_small_when_everything_drifts_and_gives_the_same_bytes(crowded):
    page = render(crowded)
    assert len(page.encode()) < 1_000_000
    assert page.count("<td>A sentence about") == len(crowded.findings)
    assert page == render(crowded)


def test_names_stay_text(compared):
    columns = {MARKUP: ["<b>x"] * 20}
    page = render(compared(columns, columns, name=MARKUP))
    assert "<script" not in page
    assert "<b>x" not in page
    assert "&lt;b&gt;x" in page


def test_a_report_with_nothing_in_it_says_so(crowded):
    page = render(replace(crowded, findings=[], summaries={}, reference=None, window=None, history=()))
    assert "there was too little to judge" in page


@pytest.mark.parametrize(
    ("start", "end", "written"),
    [
        ((3, 1, 5), (3, 2, 5), "1 Mar 2026"),
        ((3, 2, 5), (3, 9, 4), "2 Mar 2026 to 8 Mar 2026"),
        ((3, 1, 3), (3, 1, 4), "28 Feb 2026, 22:00 to 23:00 EST"),
    ],
)
def test_periods_are_written_in_the_models_zone(start, end, written):
    window = Window(datetime(2026, *start, tzinfo=UTC), datetime(2026, *end, tzinfo=UTC))
    assert labels.period(window, ZoneInfo("America/New_York")) == written


def test_in_a_browser_it_fetches_nothing_fits_a_phone_and_prints_every_finding(crowded, tmp_path):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        unavailable("Chromium is not on PATH")
    path = tmp_path / "report.html"
    path.write_text(render(crowded), encoding="utf-8")
    requested = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(viewport={"width": 360, "height": 740})
        page.on("request", lambda request: requested.append(request.url))
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.emulate_media(media="print")
        printed = "rows => rows.filter(row => row.checkVisibility()).length"
        assert page.eval_on_selector_all("#findings tbody tr", printed) == len(crowded.findings)
    assert requested == [path.as_uri()]
