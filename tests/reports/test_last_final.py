from datetime import timedelta

import pytest

from tests.project import START, day, events


@pytest.mark.parametrize(
    ("flipped", "stood"), [(False, "Calibration, performance and variance passed."), (True, "breached")]
)
def test_a_window_that_waits_for_labels_tells_of_the_latest_final_one(cli, project, flipped, stood):
    frame = events(days=20)
    frame["label"] = frame.label.where(~(flipped & (frame.day >= 14)), 1 - frame.label)
    project.load(frame).configure('label_maturity = "3d"')
    printed = cli("run", "--as-of", day(20), "--config", project.config).stdout
    (told,) = [line for line in printed.splitlines() if "Latest final window" in line]
    assert f"{START + timedelta(days=16):%-d %b %Y}: " in told
    assert stood in told
    page = project.folder / "reports" / "credit" / f"{day(19)}.html"
    assert stood in page.read_text()
