import re
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from benchmarks import scenarios
from governance.config import Columns, load
from governance.errors import InputError
from governance.starter import _without_secrets, propose


def proposed(location, folder, **options):
    proposal = propose(str(location), table=options.pop("table", None), folder=folder, **options)
    (folder / "governance.toml").write_text(proposal.text, encoding="utf-8")
    return load(folder / "governance.toml").model(proposal.name), proposal


@pytest.fixture
def loans():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "customer_id": rng.permutation(10_000)[:2_000],
            "request_id": range(2_000),
            "date_of_birth": "1980-05-17",
            "scored_at": pd.date_range("2026-01-05", periods=2_000, freq="h"),
            "model_version": "v1",
            "credit_score": rng.integers(300, 850, 2_000),
            "utilisation": rng.random(2_000),
            "p_default": rng.random(2_000),
            "defaulted": rng.integers(0, 2, 2_000),
            'a "b"\\é': rng.choice(["x", "y"], 2_000),
        }
    )


def test_ordinary_names_get_their_roles(tmp_path, loans):
    loans.to_csv(tmp_path / "Loans 2026.csv")
    (tmp_path / "config").mkdir()
    model, proposal = proposed(tmp_path / "Loans 2026.csv", tmp_path / "config")
    assert model.columns == Columns(
        id="request_id",
        time="scored_at",
        score="p_default",
        label="defaulted",
        version="model_version",
        numeric=("credit_score", "utilisation"),
        categorical=('a "b"\\é',),
    )
    assert (model.name, str(model.window)) == ("loans_2026", "1w")
    assert 'path = "../Loans 2026.csv"' in proposal.text
    assert "Left out customer_id: looks like an id." in proposal.notes
    assert proposal.last_event == datetime(2026, 3, 29, 7, tzinfo=UTC)


def test_the_positive_label_is_left_to_the_user(tmp_path, loans):
    loans.assign(defaulted=loans.defaulted.map({0: "good", 1: "bad"})).to_parquet(tmp_path / "e.parquet")
    model, proposal = proposed(tmp_path / "e.parquet", tmp_path, name="a.b c")
    assert (model.columns.label, model.positive) == (None, None)
    assert any("set positive" in note for note in proposal.notes)
    model, _ = proposed(tmp_path / "e.parquet", tmp_path, positive="bad")
    assert (model.columns.label, model.positive) == ("defaulted", "bad")


@pytest.mark.parametrize(("dropped", "option"), [("p_default", "--score"), ("scored_at", "--time")])
def test_a_role_that_cannot_be_inferred_names_its_option(tmp_path, loans, dropped, option):
    loans.drop(columns=dropped).to_parquet(tmp_path / "e.parquet")
    with pytest.raises(InputError, match=option):
        proposed(tmp_path / "e.parquet", tmp_path)


def test_a_simulated_stream_gets_the_configuration_it_was_written_with(tmp_path):
    scenarios.write(scenarios.simulate("small", days=90), tmp_path)
    right = load(tmp_path / "governance.toml").model("stream")
    model, _ = proposed(f"sqlite:///{tmp_path}/events.db", tmp_path, name="stream")
    assert model == right


def test_the_nba_forecasts_in_a_file_and_in_a_table(tmp_path, public_data):
    games = public_data / "fte_nba_games.csv.gz"
    with closing(sqlite3.connect(tmp_path / "nba.db")) as database:
        pd.read_csv(games).to_sql("games", database, index=False)
    for location in (games, tmp_path / "nba.db"):
        model, _ = proposed(location, tmp_path)
        assert model.columns == Columns(
            time="date", score="prob1", label="prob1_outcome", categorical=("team1", "team2")
        )
        assert (str(model.window), model.reference.start) == ("1mo", date(2015, 11, 1))


def test_secrets_become_variables():
    assert (
        _without_secrets("postgresql://ann:p%40ss@db/x?sslmode=require&sslpassword=hush")
        == "postgresql://ann:${DATABASE_PASSWORD}@db/x?sslmode=require&sslpassword=${DATABASE_SSLPASSWORD}"
    )


@pytest.mark.parametrize(
    ("columns", "options", "task", "label"),
    [
        ({"predicted_price": "amount", "price": "amount", "sold": "flag"}, {}, "regression", "price"),
        ({"prediction": "share", "actual": "amount"}, {}, "regression", "actual"),
        ({"forecast": "amount", "temp": "amount"}, {}, "regression", None),
        ({"prediction": "amount", "cnt": "amount"}, {"label": "cnt"}, "regression", "cnt"),
        ({"score": "amount", "stars": "digit"}, {"task": "regression", "label": "stars"}, "regression", "stars"),
        ({"score": "amount", "defaulted": "flag"}, {}, "binary", "defaulted"),
        ({"score": "share", "y": "amount", "label": "flag"}, {}, "binary", "label"),
        ({"prob_0": "half", "prob_1": "half", "label": "flag"}, {}, "binary", "label"),
        ({"p0": "third", "p1": "third", "p2": "third", "cars": "digit", "target": "digit"}, {}, "multiclass", "target"),
        ({"p0": "third", "p1": "third", "p2": "third", "cars": "digit"}, {}, "multiclass", None),
        ({"a": "half", "b": "half", "y": "flag"}, {"score": "0=a,1=b"}, "multiclass", "y"),
    ],
)
def test_the_task_is_told_from_the_columns(tmp_path, loans, columns, options, task, label):
    rng, n = np.random.default_rng(0), len(loans)
    kinds = {
        "amount": lambda: rng.gamma(3, 50, n),
        "share": lambda: rng.random(n),
        "flag": lambda: rng.integers(0, 2, n),
        "digit": lambda: rng.integers(0, 3, n),
        "half": lambda: rng.normal(1 / 2, 0.002, n),
        "third": lambda: rng.normal(1 / 3, 0.002, n),
    }
    loans[["scored_at"]].assign(**{name: kinds[kind]() for name, kind in columns.items()}).to_csv(tmp_path / "e.csv")
    model, _ = proposed(tmp_path / "e.csv", tmp_path, **options)
    assert (model.task, model.columns.label) == (task, label)


@pytest.mark.parametrize("spelling", [{True: 1, False: 0}, {True: 1.0, False: 0.0}, {True: "Yes", False: "No"}, {}])
def test_an_outcome_with_no_telling_name_is_suggested_and_is_no_feature(tmp_path, loans, spelling):
    rng = np.random.default_rng(1)
    happened = pd.Series(rng.random(len(loans)) < loans.p_default).map(lambda value: spelling.get(value, value))
    flags = {"held": loans.p_default > 0.5, "owns_home": loans.defaulted, "went_bad": happened}
    loans.drop(columns="defaulted").assign(**flags).to_parquet(tmp_path / "e.parquet")
    model, proposal = proposed(tmp_path / "e.parquet", tmp_path)
    assert model.columns.label is None
    assert flags.keys() & model.columns.features == {"held", "owns_home"}
    assert '# label = "went_bad"' in proposal.text


def test_every_commented_setting_loads(tmp_path, loans, monkeypatch):
    monkeypatch.setenv("ALERT_URL", "http://127.0.0.1/hook")
    monkeypatch.setenv("STORE_URL", "sqlite:///other.db")
    loans.to_csv(tmp_path / "Loans 2026.csv")
    _, proposal = proposed(tmp_path / "Loans 2026.csv", tmp_path)
    (tmp_path / "governance.toml").write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", proposal.text), encoding="utf-8")
    config = load(tmp_path / "governance.toml")
    model = config.model(proposal.name)
    assert all([config.channels, model.explain.reasons, model.limits, model.inventory, model.adverse, model.schedule])


@pytest.mark.parametrize(("risk", "kind"), [(1, "percent"), (0.1, "raw")])
def test_scores_to_100_are_percentages_only_if_they_forecast_the_outcomes(tmp_path, loans, risk, kind):
    defaulted = np.random.default_rng(1).random(len(loans)) < risk * loans.p_default
    logged = loans.drop(columns=["p_default", "credit_score"]).assign(score=100 * loans.p_default, defaulted=defaulted)
    logged.to_csv(tmp_path / "e.csv")
    assert proposed(tmp_path / "e.csv", tmp_path)[0].score_kind == kind
