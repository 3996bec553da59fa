"""Loan applications, the model that scores their risk of default, and the three things that go wrong with it."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier

from governance.demo.days import END, START, Traffic
from governance.stats.base import Floats

_PARTNER_JOINS, _PARTNER_SHARE = date(2026, 4, 7), 0.15
_FEED_BREAKS, _FEED_LOSS = date(2026, 4, 23), 0.30
_ECONOMY_TURNS, _ODDS_RISE = date(2026, 5, 11), 1.6

PLANTED = (
    f"From {_PARTNER_JOINS}, {_PARTNER_SHARE:.0%} of credit applications come through 'partner', "
    "a channel that the model has never seen.",
    f"From {_FEED_BREAKS}, a broken feed loses the income of {_FEED_LOSS:.0%} of credit applicants.",
    f"From {_ECONOMY_TURNS}, the true odds of default are {_ODDS_RISE} times what they were, "
    "with no further change in the model's inputs.",
)

# Each level's share of applications, and what it adds to the log-odds of default.
_LEVELS = {
    "channel": {"web": (0.45, 0.0), "app": (0.30, 0.0), "branch": (0.15, -0.25), "broker": (0.10, 0.3)},
    "housing": {"rent": (0.44, 0.2), "mortgage": (0.38, -0.1), "own": (0.18, -0.3)},
    "purpose": {"debt": (0.4, 0.2), "car": (0.25, -0.2), "home": (0.2, -0.1), "other": (0.15, 0.1)},
}


@dataclass(frozen=True)
class Lending:
    model: HistGradientBoostingClassifier
    training: pd.DataFrame
    events: pd.DataFrame


def simulate(rng: np.random.Generator) -> Lending:
    """Train the model on the months before the demo starts, then score each application since."""
    past = Traffic.draw(rng, START - timedelta(days=112), START, weekday=1_400, weekend=900)
    known = _applications(rng, past)
    model = _train(*known)

    def scored(traffic: Traffic, features: pd.DataFrame, defaulted: np.ndarray) -> pd.DataFrame:
        scores = model.predict_proba(features)[:, 1]
        return features.assign(scored_at=traffic.times, p_default=scores, defaulted=defaulted)

    since = Traffic.draw(rng, START, END, weekday=1_400, weekend=900)
    events = scored(since, *_applications(rng, since))
    ages = rng.choice(["under 30", "30 to 59", "60 and over"], since.size, p=[0.25, 0.6, 0.15])
    return Lending(model, scored(past, *known), events.assign(age_band=ages))


def _train(features: pd.DataFrame, defaulted: np.ndarray) -> HistGradientBoostingClassifier:
    model = HistGradientBoostingClassifier(
        max_iter=50,
        learning_rate=0.4,
        max_leaf_nodes=5,
        min_samples_leaf=200,
        max_bins=63,
        interaction_cst="no_interactions",
        categorical_features=list(_LEVELS),
        early_stopping=False,
        random_state=0,
    )
    return model.fit(features, defaulted)


def _applications(rng: np.random.Generator, traffic: Traffic) -> tuple[pd.DataFrame, np.ndarray]:
    """What the model is told about each application, and whether its loan defaults."""
    features = _applicants(rng, traffic)
    log_odds = _true_log_odds(features) + np.log(_ODDS_RISE) * traffic.since(_ECONOMY_TURNS)
    features.loc[traffic.since(_PARTNER_JOINS) & (rng.random(traffic.size) < _PARTNER_SHARE), "channel"] = "partner"
    features.loc[rng.random(traffic.size) < np.where(traffic.since(_FEED_BREAKS), _FEED_LOSS, 0.02), "income"] = np.nan
    return features, rng.binomial(1, expit(log_odds))


def _applicants(rng: np.random.Generator, traffic: Traffic) -> pd.DataFrame:
    means = traffic.normal(rng) + 0.15 * traffic.weekend  # the better-off apply on their days off
    strain = traffic.normal(rng) - 0.3 * means
    numbers = {
        "income": np.round(52_000 * np.exp(0.45 * means), -2),
        "loan_amount": np.round(11_000 * np.exp(0.25 * means + 0.5 * traffic.normal(rng)), -2),
        "utilisation": np.round(expit(-0.6 + 0.7 * strain + 0.7 * traffic.normal(rng)), 3),
        "debt_to_income": np.round(expit(-1.1 + 0.3 * strain + 0.4 * traffic.normal(rng)), 3),
        "credit_history_months": np.round(96 * np.exp(0.15 * means + 0.55 * traffic.normal(rng))).astype(int),
        "late_payments": rng.poisson(0.3 * np.exp(0.6 * strain)),
        "recent_enquiries": rng.poisson(1.1 * np.exp(0.3 * strain)),
    }
    levels = {
        name: rng.choice(list(table), traffic.size, p=[share for share, _ in table.values()])
        for name, table in _LEVELS.items()
    }
    return pd.DataFrame(numbers | levels)


def _true_log_odds(features: pd.DataFrame) -> Floats:
    log_odds = (
        -4.3
        - 0.6 * np.log(features["income"] / 52_000)
        + 0.3 * np.log(features["loan_amount"] / 11_000)
        + 2.2 * features["utilisation"] ** 2
        + 2.5 * features["debt_to_income"]
        - 0.4 * np.log(features["credit_history_months"] / 96)
        + 0.45 * features["late_payments"].clip(upper=3)
        + 0.12 * features["recent_enquiries"]
    )
    for name, table in _LEVELS.items():
        log_odds += features[name].map({level: effect for level, (_, effect) in table.items()})
    return np.asarray(log_odds)
