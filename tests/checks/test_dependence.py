import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import governance


def features(seed, correlation=0.6, size=1_000):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(size, 6)), columns=list("abcdef"))
    return frame.assign(b=np.exp(correlation * frame.a + np.sqrt(1 - correlation**2) * frame.b), score=rng.random(size))


def breaches(current, reference):
    return governance.check(current, reference, score="score").findings.query("status == 'breach'")


def test_a_bad_join_is_found_though_every_column_is_unchanged():
    current, reference = features(1), features(2)
    current["b"] = np.random.default_rng(3).permutation(current.b)
    found = breaches(current, reference)
    assert (set(found.metric), set(found.column)) == ({"correlation"}, {"a", "b"})
    change = spearmanr(current.a, current.b).statistic - spearmanr(reference.a, reference.b).statistic
    assert found.value.iloc[0] == pytest.approx(change, abs=0.02)


def test_a_new_tie_between_unrelated_features_is_found_and_named():
    found = breaches(features(1), features(2, correlation=0))
    assert found.query("metric == 'correlation'").reason.str.contains("of a and b").tolist() == [True]


@pytest.mark.parametrize("size", [60, 1_000])
def test_healthy_features_and_a_plain_shift_leave_it_quiet(size):
    for seed in range(8):
        current = features(seed, size=size)
        found = breaches(current.assign(a=current.a + seed / 10), features(seed + 50, size=size))
        assert "correlation" not in set(found.metric)
