"""What is known to be true of three public data sets, and that the reports say it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import governance


def test_nfl_ties_are_left_out_and_elo_is_called_calibrated(public_data, tmp_path):
    games = pd.read_csv(public_data / "fte_nfl_elo_1920_2020.csv.gz")
    checked, decided = governance.check(games, score="elo_prob1", label="result1"), games[games.result1 != 0.5]
    found = checked.findings.query("check == 'calibration'").set_index("metric")
    assert set(found.status) == {"ok", "info"}
    assert found.value["brier"] == pytest.approx(((decided.result1 - decided.elo_prob1) ** 2).mean())
    assert all(words in repr(checked) for words in ("well calibrated", "316", "tie"))
    checked.save_html(tmp_path / "r.html")
    assert "316 events whose label is neither outcome" in (tmp_path / "r.html").read_text()


def test_a_year_of_growth_in_bike_hire_is_a_bias_and_not_drift(public_data):
    hours = pd.read_csv(public_data / "bike_hour.csv.gz")
    fitted = (hours.yr == 0) & (pd.to_datetime(hours.dteday).dt.day % 2 == 0)
    usual = hours[fitted].groupby(["season", "workingday", "hr"]).cnt.mean().rename("prediction")
    hours = hours[~fitted].join(usual, on=usual.index.names)
    before, now = (hours.loc[hours.yr == year, ["prediction", "cnt", "hr", "temp"]] for year in (0, 1))
    checked = governance.check(now, before, score="prediction", label="cnt", task="regression")
    assert set(checked.findings.query("status == 'breach'").check) == {"calibration", "performance"}
    assert f"({now.cnt.mean() / now.prediction.mean():.3g} times that)" in repr(checked)
    alone = governance.check(before, score="prediction", label="cnt", task="regression")
    assert alone.status == "ok"


def test_a_wild_reference_does_not_excuse_elec2_for_ever(public_data, project):
    market = pd.read_csv(public_data / "elec2.csv.gz")
    x = market[["period", "nswprice", "nswdemand"]]
    fit = LogisticRegression(C=1e4).fit(x[:5_000], market["class"][:5_000])
    frame = pd.DataFrame({"event_id": market.row, "income": x.nswprice, "age": x.nswdemand, "channel": "nsw"}).assign(
        score=fit.predict_proba(x)[:, 1],
        label=market["class"],
        scored_at=pd.Timestamp("1996-05-07") + pd.to_timedelta(30 * np.arange(len(x)), unit="m"),
    )
    project.configure('window = "1mo"', reference="{ start = 1996-09-01, end = 1997-05-01 }").load(frame)
    governance.run(project.config, as_of="1998-05-01")
    level = project.findings("metric == 'observed_expected'")
    assert level.value.min() > 1.4
    assert "ok" not in set(level.status)
    assert set(level.status[-5:]) == {"breach"}
