"""Intervals from the source to incidents and the report."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from scipy.special import expit, softmax
from sklearn.ensemble import HistGradientBoostingRegressor

import governance
from governance.config import load
from governance.errors import InputError
from tests.project import day, events

WALD = 'threshold = 0.3\nuncertainty = { method = "wald" }'
OURS = "check == 'intervals'"


def page(project):
    return max((project.folder / "reports" / "credit").glob("2*.html")).read_text()


def incidents(cli, project):
    return [
        each
        for each in json.loads(cli("alerts", "list", "--all", "--json", "--config", project.config).stdout)
        if "intervals" in each["checks"]
    ]


def test_traffic_that_leaves_the_region_opens_an_incident_and_is_drawn(project, cli):
    frame = events()
    frame["score"] = expit(-3 + frame.income)
    frame["label"] = np.random.default_rng(1).binomial(1, frame.score)
    frame.loc[(frame.day == 16) & (frame.event_id % 3 == 0), "age"] += 9
    project.load(frame.rename(columns={"age": "<b>age"})).configure(WALD)
    project.config.write_text(project.config.read_text().replace('"age"', '"<b>age"'))
    project.run()
    outside = project.findings("metric == 'outside_share'")
    assert outside.status.tolist() == ["ok", "ok", "breach"]
    assert outside.value.iloc[-1] == pytest.approx(1 / 3, abs=0.02)
    assert incidents(cli, project)
    html = page(project)
    for words in ("a stand-in, not the production model", "Decision boundary", "Policies for", "Oversampled"):
        assert words in html
    assert "<title>Outside the region</title>" in html
    assert "<b>age" not in html
    stored = project.sql("SELECT count(*) FROM runs")
    project.run()
    assert project.sql("SELECT count(*) FROM runs") == stored


@pytest.mark.parametrize("method", ["bayesian", "bootstrap", "ensemble", "gaussian_process", "venn_abers"])
def test_each_method_is_quiet_on_a_healthy_model_with_gaps_in_its_inputs(project, method):
    frame = events(5, 80)
    frame.loc[::9, "income"], frame.loc[::13, "channel"] = np.nan, None
    project.load(frame).configure(
        f'uncertainty = {{ method = "{method}" }}', reference=f"{{ start = {day(0)}, end = {day(4)} }}"
    ).run(5)
    found = project.findings(OURS).set_index("metric")
    assert set(found.status[["width_median", "outside_share"]]) == {"ok"}
    assert not {"breach", "error"} & set(found.status)


def test_conformal_intervals_from_2011_lose_coverage_on_the_bikes_of_2012(project, cli, public_data):
    bikes = pd.read_csv(public_data / "bike_hour.csv.gz")
    features, trained = bikes[["hr", "workingday", "temp", "hum", "season"]], (bikes.yr == 0) & (bikes.instant % 2 == 0)
    model = HistGradientBoostingRegressor(max_iter=60, random_state=0).fit(features[trained], bikes.cnt[trained])
    frame = bikes.assign(
        scored_at=pd.to_datetime(bikes.dteday) + pd.to_timedelta(bikes.hr, unit="h"), score=model.predict(features)
    )
    names = {"instant": "event_id", "cnt": "label", "temp": "income", "hum": "age", "weathersit": "channel"}
    project.load(frame[~trained].rename(columns=names)).configure(
        'task = "regression"\nwindow = "1mo"\ninterval_level = 0.9\nuncertainty = { method = "conformal" }',
        reference="{ start = 2011-01-01, end = 2012-01-01 }",
    )
    governance.run(project.config, as_of="2013-01-01")
    coverage = project.findings("metric == 'coverage'")
    assert float(re.search(r"reference had ([\d.]+)%", coverage.reason.iloc[0])[1]) == pytest.approx(90, abs=2)
    assert coverage.value.max() < 0.8
    assert set(coverage.status) <= {"warn", "breach"}
    assert (coverage.status == "breach").sum() >= 10
    assert incidents(cli, project)


def dropout_draws(x, y, new, draws, rng):
    """Train a network with one hidden layer under dropout, and keep the dropout on to predict."""
    first, bias, second, offset = rng.normal(size=(2, 32)), rng.normal(size=32), np.zeros(32), 0.0

    def hidden(inputs):
        kept = (rng.random((len(inputs), 32)) < 0.8) / 0.8
        return np.maximum(inputs @ first + bias, 0) * kept, kept

    for rows in rng.integers(y.size, size=(600, 128)):
        units, kept = hidden(x[rows])
        error = 0.02 * (units @ second + offset - y[rows]) / rows.size
        back = np.outer(error, second) * kept * (units > 0)
        first, bias = first - x[rows].T @ back, bias - back.sum(axis=0)
        second, offset = second - units.T @ error, offset - error.sum()
    return np.column_stack([hidden(new)[0] @ second + offset for _ in range(draws)])


def test_a_dropout_networks_draws_go_through_the_whole_pipeline(project, cli):
    frame, rng = events(), np.random.default_rng(1)
    x = frame[["income", "age"]].to_numpy(copy=True)
    x[frame.day == 16] *= 2.5
    y = np.abs(x[:, 0]) + x[:, 1] + 0.5 * rng.normal(size=len(x))
    train = rng.normal(size=(2_000, 2))
    draws = dropout_draws(train, np.abs(train[:, 0]) + train[:, 1] + 0.5 * rng.normal(size=2_000), x, 19, rng)
    names = [f"draw_{i}" for i in range(19)]
    frame[["income", "age"]], frame[names], frame["score"], frame["label"] = x, draws, draws.mean(axis=1), y
    settings = 'task = "regression"\nthreshold = 2\ninterval_level = 0.9\nuncertainty = { region = true }'
    project.load(frame).configure(settings, f"draws = {names}").run()

    found, rows = project.findings(OURS).set_index(["day", "metric"]), frame.day == 14
    own, truth = draws[rows], y[rows]
    assert found.value[14, "coverage"] == np.mean((own.min(axis=1) <= truth) & (truth <= own.max(axis=1)))
    apart = np.abs(own[:, :, None] - own[:, None]).mean()
    assert found.value[14, "crps"] == pytest.approx(np.abs(own - truth[:, None]).mean() - apart / 2)
    assert found.status[14, "coverage"] == "breach"  # dropout knows the weights' doubt, and nothing of the noise
    for metric in ("width_median", "outside_share"):
        assert found.status[:, metric].tolist() == ["ok", "ok", "breach"]
    assert incidents(cli, project)
    assert all(title in page(project) for title in ("(PIT)", "Coverage by width", "Operating region"))
    assert len(json.loads(cli("triage", "credit", "--json", "--config", project.config).stdout)) == 300


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])
def test_infinite_bounds_keep_their_signs_in_a_database(project, new_database, dialect):
    frame, url = events(15, 10).assign(lo=-np.inf, hi=np.inf), new_database(dialect)
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    frame.to_sql("events", engine, index=False)
    project.configure('task = "regression"', 'lower = "lo"\nupper = "hi"')
    project.config.write_text(project.config.read_text().replace("sqlite:///events.db", url))
    project.run(15)
    assert project.findings("metric in ('unbounded_share', 'coverage')").value.tolist() == [1, 1]


def test_prediction_sets_lose_coverage_when_the_classes_change(project):
    frame, rng = events(16), np.random.default_rng(1)
    chances = softmax(2 * np.column_stack([frame.income, frame.age, -frame.income]), axis=1)
    classes = (rng.random((len(frame), 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)
    frame[["a", "b", "c"]], frame["label"] = chances, np.array(list("abc"))[(classes + (frame.day == 15)) % 3]
    project.load(frame).configure('task = "multiclass"\nuncertainty = { method = "conformal" }')
    project.config.write_text(
        project.config.read_text().replace('score = "score"', 'scores = { a = "a", b = "b", c = "c" }')
    )
    project.run(16)
    coverage = project.findings("metric == 'coverage'")
    assert coverage.status.tolist() == ["ok", "breach"]
    assert coverage.value.iloc[0] == pytest.approx(0.95, abs=0.04)
    assert "Sizes of the sets" in page(project)


def test_nothing_is_fitted_until_the_references_outcomes_are_mature(project):
    project.load(events(20, 60)).configure(f'label_maturity = "4d"\n{WALD}').run(15)
    assert set(project.findings(OURS).status) <= {"insufficient_data", "not_applicable"}
    project.run(20)
    assert project.findings("metric == 'width_median' and day == 19").status.tolist() == ["ok"]


def test_fitted_coverage_waits_for_its_labels_and_is_then_revised(project):
    frame = events(15, 100).assign(label=lambda f: f.score + np.random.default_rng(1).normal(size=len(f)))
    late = frame.assign(label=frame.label.mask(frame.event_id >= 1_450))
    project.load(late).configure('task = "regression"\nuncertainty = { method = "conformal" }').run(15)
    assert project.findings("metric == 'coverage'")[["status", "provisional"]].values.tolist() == [
        ["insufficient_data", True]
    ]
    project.load(frame).run(15)
    assert project.findings("metric == 'coverage'")[["status", "n"]].values.tolist() == [["ok", 100]]


def test_a_new_versions_scores_wait_for_a_reference_of_their_own(project):
    frame = events(20, 100).assign(version=lambda f: np.where(f.day < 15, "1", "2"))
    own = f"[models.credit.versions.2]\nreference = {{ start = {day(15)}, end = {day(19)} }}"
    project.load(frame).configure('uncertainty = { method = "venn_abers" }', 'version = "version"', own).run(16)
    project.run(20)
    statuses = project.findings("metric == 'width_median'").set_index("day").status
    assert statuses[[14, 15, 19]].tolist() == ["ok", "insufficient_data", "ok"]


def test_a_purged_reference_is_an_error_unless_there_is_training_data(project, cli):
    frame = events(17, 60)
    project.load(frame).configure(WALD).run(15)
    project.load(frame[frame.day >= 14]).run(16)
    failed = project.findings("status == 'error'")
    assert failed.check.tolist() == ["intervals"]
    assert "purged" in failed.reason.iloc[0]

    project.load(frame).configure(f'training = {{ path = "train.csv" }}\n{WALD}')
    training = events(5, 200, seed=1)[["income", "age", "channel", "label"]]
    training.drop(columns="label").to_csv(project.folder / "train.csv", index=False)
    assert "no column 'label'" in cli("validate", "--config", project.config).output
    training.to_csv(project.folder / "train.csv", index=False)
    project.run(16)
    project.load(frame[frame.day >= 14]).run(17)
    assert project.findings("metric == 'outside_share' and day == 16").status.tolist() == ["ok"]
    assert "Drawn from 1,000 rows" in page(project)


@pytest.mark.parametrize(
    ("settings", "columns", "message"),
    [
        ('method = "walds"', "", "Did you mean 'wald'"),
        ('method = "quantile"', "", "does not suit a binary model"),
        ('method = "wald"', 'std = "sd"', "logs no intervals"),
        ('method = "wald", prior_sd = 1', "", "prior_sd is for"),
        ('method = "wald", features = ["incme"]', "", "Did you mean 'income'"),
        ('method = "wald", map = ["income", "channel"]', "", "map cannot use 'channel'"),
        ("region = true", "", "needs intervals"),
        ("", 'draws = ["one"]', "at least two"),
    ],
)
def test_settings_that_cannot_work_are_refused(project, settings, columns, message):
    with pytest.raises(InputError, match=message):
        load(project.configure(f"uncertainty = {{ {settings} }}", columns).config)
