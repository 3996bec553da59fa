import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import norm

from governance.checks import reversal
from governance.checks.check import Evidence
from governance.checks.judge import judge
from governance.findings import Status
from governance.stats.tally import Tally
from governance.summaries.summary import Summary
from tests.checks.outcomes import judged, model, one, table

LOPSIDED = Path(__file__).parents[1] / "data" / "lopsided_fraud.csv"


def binormal(rng, n):
    y = rng.random(n) < 0.01
    return y, expit(logit(0.01) + 2 * rng.normal(2 * y) - 2)


def gamma_logit(rng, n):
    p = expit(rng.gamma(2, 1, n) - 7)
    return rng.random(n) < p, p


def true_posterior(rng, n):
    y = rng.random(n) < 0.01
    x = rng.normal(-1.5 * y, 1 + y)
    return y, expit(logit(0.01) + norm.logpdf(x, -1.5, 2) - norm.logpdf(x))


def useless(rng, n):
    return rng.random(n) < 0.3, rng.random(n)


def window(rng, n, surprises):
    """The safest-looking 5% turn out positive at the rate `surprises`."""
    p = np.sort(expit(rng.normal(-2, 1.1, n)))
    return table(p=p, y=rng.random(n) < np.where(np.arange(n) < 0.05 * n, surprises, p))


@pytest.mark.parametrize(("positive", "negative"), [("good", "fraud"), ("fraud", "good")])
def test_the_lopsided_file_matches_r_and_breaches(cli, expected, tmp_path, positive, negative):
    options = f"--score goodness_score --label ground_truth --score-kind raw --threshold 3 --positive {positive}"
    result = cli("check", LOPSIDED, *options.split(), "--json", "--html", tmp_path / "r.html")
    r, found = expected("lopsided_fraud"), {f["metric"]: f for f in json.loads(result.stdout)}
    right = {
        "mean_positive": r["mean"][positive],
        "mean_negative": r["mean"][negative],
        "sd_positive": r["sd"][positive],
        "sd_negative": r["sd"][negative],
        "sd_ratio": r["sd"][positive] / r["sd"][negative],
        "brown_forsythe": r["brown_forsythe"]["F"],
    }
    if positive == r["positive_class"]:
        right |= {"auc": r["auc"]["auc"], "hull_gap": r["max_gap_to_hull"]["gap"]}
    assert {metric: found[metric]["value"] for metric in right} == pytest.approx(right)
    assert (result.exit_code, found["rank_reversal"]["status"]) == (3, "breach")
    assert "2.93 and above, which is 0.2% of traffic" in found["rank_reversal"]["reason"]
    assert "The threshold lies inside" in found["rank_reversal"]["reason"]
    assert "No threshold should sit here" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("draw", [binormal, gamma_logit, true_posterior, useless])
def test_a_proper_score_seldom_breaches_even_with_the_whole_budget(draw):
    rng, evidence = np.random.default_rng(0), Evidence(model(), None, Summary(), None)
    probes = (reversal.probe(Tally.of(*draw(rng, 10_000)), evidence) for _ in range(200))
    assert sum(judge(probe, [], None, 0.01).finding.status is Status.BREACH for probe in probes) <= 2


def test_a_reversal_too_slight_for_one_window_breaches_over_several():
    rng = np.random.default_rng(0)
    first, *_, last = (one(f, "rank_reversal") for f in judged(model(), (window(rng, 600, 0.2) for _ in range(7))))
    assert (first.status, last.status) == (Status.OK, Status.BREACH)
    assert last.reason.startswith("Over the last 7 windows, the ranking reverses")


def test_one_bad_window_does_not_breach_for_a_week():
    rng = np.random.default_rng(0)
    found = judged(model(), (window(rng, 2_000, rate) for rate in (0.5, 0.01, 0.01)))
    assert [one(f, "rank_reversal").status for f in found] == [Status.BREACH, Status.OK, Status.OK]


@pytest.mark.parametrize(("p", "y"), [([0.3] * 100, [0, 1] * 50), (np.linspace(0, 1, 100), [0] * 99 + [1])])
def test_too_little_to_see_a_reversal_never_passes(p, y):
    assert one(next(judged(model(), [table(p=p, y=y)])), "rank_reversal").status is Status.INSUFFICIENT_DATA
