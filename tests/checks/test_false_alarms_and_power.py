"""Every judged metric stays quiet on healthy events, and sees the fault that it is there for."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import governance
from governance.checks.catalogue import CHECKS
from tests.project import events

COLUMNS = ["event_id", "income", "age", "channel", "score", "label"]


def breaches(seed, size, fault=lambda frame, rng: frame):
    current, reference = (events(days=1, per_day=size, seed=2 * seed + i)[COLUMNS] for i in (0, 1))
    current = fault(current, np.random.default_rng(seed + 1_000))
    found = governance.check(current, reference, score="score", label="label", id="event_id", threshold=0.8).findings
    return set(found[found.status == "breach"].metric)


def some(frame, rng, column, share, value):
    return frame.assign(**{column: frame[column].mask(rng.random(len(frame)) < share, value)})


def truly(frame, rng, risk):
    return frame.assign(label=(rng.random(len(frame)) < risk).astype(int))


FAULTS = {
    "missing_share": lambda f, rng: some(f, rng, "age", 0.05, np.nan),
    "invalid_share": lambda f, rng: some(f, rng, "age", 0.03, np.inf),
    "unseen_share": lambda f, rng: some(f, rng, "channel", 0.03, "kiosk"),
    "out_of_range_share": lambda f, rng: some(f, rng, "age", 0.04, -999),
    "duplicate_ids": lambda f, rng: pd.concat([f, f[:200]]),
    "location": lambda f, rng: f.assign(age=f.age + 0.3),
    "spread": lambda f, rng: f.assign(age=f.age * 1.4),
    "tail_share": lambda f, rng: some(f, rng, "age", 0.05, f.age.abs() + 3),
    "point_mass": lambda f, rng: some(f, rng, "age", 0.1, 0.0),
    "level_share": lambda f, rng: some(f, rng, "channel", 0.2, "web"),
    "above_threshold_share": lambda f, rng: some(f, rng, "score", 0.04, 0.85),
    "observed_expected": lambda f, rng: truly(f, rng, expit(logit(f.score) + np.log(1.5))),
    "slope": lambda f, rng: truly(f, rng, expit(0.6 * logit(f.score) - 0.4)),
    "kuiper": lambda f, rng: truly(f, rng, f.score + 0.2 * f.score.between(0.2, 0.4)),
    "extreme_scores": lambda f, rng: truly(f, rng, f.score.mask(f.score < f.score.quantile(0.05), 0.2)),
    "auc": lambda f, rng: some(f, rng, "label", 0.5, rng.permutation(f.label)),
}


@pytest.mark.parametrize("size", [40, 400, 4_000])
def test_healthy_events_seldom_breach(size):
    assert sum(bool(breaches(seed, size)) for seed in range(40)) <= 1


@pytest.mark.parametrize("metric", FAULTS)
def test_a_fault_breaches_its_metric(metric):
    assert all(metric in breaches(seed, 5_000, FAULTS[metric]) for seed in range(3))


def test_a_wobble_that_is_significant_but_harmless_does_not_breach():
    assert not breaches(0, 100_000, lambda f, rng: f.assign(age=f.age + 0.05))


def test_the_checks_share_one_budget():
    assert sum(check.weight for check in CHECKS.values()) <= 1 + 1e-9
