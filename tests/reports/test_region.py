import numpy as np
import pytest

from governance.reports.sections.region import boundary


def test_the_boundary_of_a_cone_is_its_circle():
    x, y = np.linspace(-2, 2, 41), np.linspace(-1, 3, 31)
    across, up = map(np.array, boundary(x, y, np.hypot(x, y[:, None] - 1) - 1.25))
    drawn = ~np.isnan(across)
    assert np.hypot(across, up - 1)[drawn] == pytest.approx(1.25, abs=0.005)
    assert np.nansum(np.hypot(np.diff(across), np.diff(up))) == pytest.approx(2 * np.pi * 1.25, rel=0.005)


def test_no_boundary_is_drawn_where_nothing_is_known():
    axis = np.arange(2.0)
    assert boundary(axis, axis, np.array([[-1, np.nan], [np.nan, 1]])) == ([], [])
