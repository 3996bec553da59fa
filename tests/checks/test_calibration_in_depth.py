import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import beta
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import governance
from governance.findings import Status
from governance.reports.story import tell
from tests.checks.outcomes import breaches, judged, model, one, table


def window(rng, n, truth=lambda p: p):
    p = expit(rng.normal(-1.5, 1.1, n))
    return table(p=p, y=rng.random(n) < truth(p))


def line(shift, slope=1.0):
    return lambda p: expit(shift - 1.2 + slope * (logit(p) + 1.2))


@pytest.mark.parametrize(
    ("truth", "words", "weighted"),
    [
        (line(0.4), "too low", False),
        (line(-0.4), "too high", False),
        (line(-1.5), "too high", True),
        (line(0, 0.5), "overconfident", False),
        (line(-1.5, 0.5), "overconfident", False),
        (line(0, 1.6), "underconfident", False),
        (line(0, -1), "backwards", False),
    ],
)
def test_the_first_screen_says_what_is_wrong(truth, words, weighted):
    told = tell(next(judged(model(), [window(np.random.default_rng(0), 10_000, truth)]))).points[0]
    assert words in told.split(". ")[0]
    assert ("class weighting" in told, "wrong shape" in told) == (weighted, False)


@pytest.mark.parametrize("shift", [-0.08, 0.7])
def test_a_bend_breaches_and_is_named_with_or_without_a_shift(shift):
    bent = window(np.random.default_rng(0), 10_000, lambda p: expit(shift + logit(p) + 0.9 * np.cos(4 * logit(p))))
    found = next(judged(model(), [bent]))
    assert one(found, "worst_decile").status is Status.BREACH
    assert "wrong shape" in tell(found).points[0]


@pytest.mark.parametrize("weights", ["balanced", None])
def test_only_the_weighted_taiwan_model_is_blamed_on_weighting(public_data, weights):
    loans = pd.read_csv(public_data / "taiwan_default.csv.gz").drop(columns="ID")
    y, x = loans.pop("default_payment_next_month"), scale(loans)
    p = LogisticRegression(class_weight=weights).fit(x[::2], y[::2]).predict_proba(x[1::2])[:, 1]
    checked = governance.check(pd.DataFrame({"p": p, "y": y[1::2]}), score="p", label="y")
    level = checked.findings.set_index("metric").status["observed_expected"]
    assert "wrong shape" in repr(checked)
    assert (level, "class weighting" in repr(checked)) == (("breach", True) if weights else ("ok", False))


def test_a_shift_that_the_reference_lacks_is_not_blamed_on_weighting():
    rng = np.random.default_rng(0)
    now, before = (window(rng, 5_000, line(shift)).to_pandas() for shift in (-1.5, 0))
    told = repr(governance.check(now, before, score="p", label="y"))
    assert "too high" in told
    assert "class weighting" not in told


def test_a_breach_that_rests_on_several_windows_leads_with_them():
    rng = np.random.default_rng(1)
    *_, last = judged(model(), (window(rng, 400, line(shift)) for shift in [0.6] * 6 + [0.25]))
    level = one(last, "observed_expected")
    assert level.status is Status.BREACH
    assert level.reason.startswith("Over the last 7 windows")


def test_a_fault_near_the_threshold_breaches_and_health_does_not():
    rng, deciding = np.random.default_rng(0), model(threshold=0.7)
    healthy = judged(deciding, (window(rng, 2_000) for _ in range(40)))
    assert {one(found, "near_threshold").status for found in healthy} == {Status.OK}
    faulty = window(rng, 20_000, lambda p: p - 0.15 * (abs(p - 0.7) < 0.1))
    assert "near_threshold" in {finding.metric for finding in breaches(next(judged(deciding, [faulty])))}


@pytest.mark.parametrize("n", [500, 20_000])
def test_no_decile_of_a_calibrated_or_merely_shifted_model_is_blamed(n):
    rng = np.random.default_rng(0)
    found = (next(judged(model(), [window(rng, n, line(shift))], alpha=0.01)) for shift in [0, 0.7] * 20)
    assert {one(each, "worst_decile").status for each in found} == {Status.OK}


def test_each_grade_gets_the_jeffreys_test_but_one_too_small_to_name():
    events = table(p=[0.01] * 1009, y=[1] * 15 + [0] * 994, grade=["A"] * 1000 + ["B"] * 9)
    (found,) = (f for f in next(judged(model({"grade": "grade"}), [events])) if f.metric == "jeffreys")
    assert (found.segment, found.status) == ("grade=A", Status.INFO)
    assert found.value == pytest.approx(beta.cdf(0.01, 15.5, 985.5))
