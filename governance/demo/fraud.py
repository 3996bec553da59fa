"""Card payments, and a fraud model that stays healthy."""

from datetime import timedelta

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from governance.demo.days import END, START, Traffic

_DISPUTE_DAYS = 7


def scored_events(rng: np.random.Generator) -> pd.DataFrame:
    """Train the model on the forty weeks before the demo starts, then score each payment since."""
    past = Traffic.draw(rng, START - timedelta(days=280), START, weekday=900, weekend=1_200)
    model = _train(*_payments(rng, past))
    traffic = Traffic.draw(rng, START, END, weekday=900, weekend=1_200)
    features, fraudulent = _payments(rng, traffic)
    # A fraud is reported within days. Any other payment is known to be good only after a week.
    days = np.where(fraudulent, rng.uniform(0, _DISPUTE_DAYS, traffic.size), _DISPUTE_DAYS)
    known = traffic.times + (days * 86_400).astype("timedelta64[s]") < np.datetime64(END)
    scores = model.predict_proba(features)[:, 1]
    return features.assign(scored_at=traffic.times, p_fraud=scores, fraudulent=np.where(known, fraudulent, np.nan))


def _train(features: pd.DataFrame, fraudulent: np.ndarray) -> Pipeline:
    encode = make_column_transformer(
        (FunctionTransformer(np.log1p), ["amount", "km_from_home", "payments_last_day"]),
        (OneHotEncoder(drop="first", sparse_output=False), ["entry_mode", "merchant_type"]),
    )
    return make_pipeline(encode, LogisticRegression(solver="newton-cholesky")).fit(features, fraudulent)


def _payments(rng: np.random.Generator, traffic: Traffic) -> tuple[pd.DataFrame, np.ndarray]:
    """What the model is told about each payment, and whether it is a fraud."""
    amount = np.round(32 * np.exp(traffic.normal(rng) + 0.15 * traffic.weekend), 2)
    km_from_home = np.round(6 * np.exp(1.3 * traffic.normal(rng) + 0.25 * traffic.weekend), 1)
    payments_last_day = rng.poisson(2.0, traffic.size)
    entry_mode = rng.choice(["contactless", "chip", "online"], traffic.size, p=[0.45, 0.2, 0.35])
    merchant_type = rng.choice(["grocery", "dining", "travel", "electronics"], traffic.size, p=[0.5, 0.3, 0.1, 0.1])
    log_odds = (
        -9.7
        + 0.7 * np.log1p(amount)
        + 0.6 * np.log1p(km_from_home)
        + 0.9 * np.log1p(payments_last_day)
        + 1.4 * (entry_mode == "online")
        + 1.0 * (merchant_type == "electronics")
    )
    features = {
        "amount": amount,
        "km_from_home": km_from_home,
        "payments_last_day": payments_last_day,
        "entry_mode": entry_mode,
        "merchant_type": merchant_type,
    }
    return pd.DataFrame(features), rng.binomial(1, expit(log_odds))
