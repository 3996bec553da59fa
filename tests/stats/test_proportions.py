import numpy as np
import pytest
from scipy.stats import binomtest

from governance.stats.proportions import share


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (1, 1), (0, 40), (3, 40), (40, 40), (81, 263), (2, 1_000_000)])
def test_share_matches_scipys_wilson_interval(hits, n):
    result, wilson = share(hits, n), binomtest(hits, n).proportion_ci(method="wilson")
    assert (result.value, result.lower, result.upper, result.n) == pytest.approx((hits / n, *wilson, n))


def test_a_share_of_nothing_is_nan():
    assert np.isnan(share(0, 0).value)


def test_more_hits_than_events_are_refused():
    with pytest.raises(ValueError, match="3 hits"):
        share(3, 2)
