import json

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score
from sklearn.preprocessing import scale

from governance.reports import formulas
from governance.stats.recalibration import Knots, Sigmoid
from tests.project import START, day, events


def propose(cli, project, *more):
    result = cli("recalibrate", "credit", "--config", project.config, "--json", *more)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def inflated(frame):
    return frame.assign(score=expit(logit(frame.score) + 1))


@pytest.mark.parametrize("weights", ["balanced", None])
def test_a_class_weighted_taiwan_model_is_repaired(cli, project, public_data, weights):
    data = pd.read_csv(public_data / "taiwan_default.csv.gz").sample(frac=1, random_state=0)
    x, y = scale(data.iloc[:, 1:-1]), data.iloc[:, -1].to_numpy()
    scores = (
        LogisticRegression(class_weight=weights, max_iter=500).fit(x[:10_000], y[:10_000]).predict_proba(x[10_000:])
    )
    project.load(events(days=40, per_day=500).assign(score=scores[:, 1], label=y[10_000:]))
    proposal = propose(cli, project)
    assert proposal["recommended"]
    assert proposal["after"]["ece"] < (0.2 if weights else 1) * proposal["before"]["ece"]


def test_the_figures_are_of_later_events_under_the_exported_sql(cli, project):
    frame = inflated(events(days=30))
    proposal = propose(cli, project.load(frame))
    assert proposal["method"] == "intercept"
    assert proposal["map"]["intercept"] == pytest.approx(-1, abs=0.1)
    assert proposal["fitted_on"]["last"] < proposal["judged_on"]["first"]
    sql = (project.folder / "reports/credit/recalibration.sql").read_text()
    mapped = pd.read_sql(f"SELECT {sql} AS p FROM events", f"sqlite:///{project.folder / 'events.db'}").p
    later = frame.scored_at.dt.tz_localize("UTC") >= proposal["judged_on"]["first"]
    assert later.sum() == proposal["judged_on"]["n"]
    for side, p in (("before", frame.score), ("after", mapped)):
        theirs = [measure(frame.label[later], p[later]) for measure in (brier_score_loss, log_loss, roc_auc_score)]
        assert [proposal[side][name] for name in ("brier", "log_loss", "auc")] == pytest.approx(theirs)
    assert not (project.folder / "governance.db").exists()


def test_a_calibrated_model_gains_nothing_and_keeps_no_old_map(cli, project):
    propose(cli, project.load(inflated(events(days=30))))
    proposal = propose(cli, project.load(events(days=30)))
    assert (proposal["recommended"], proposal["map"], proposal["sql"]) == (False, None, None)
    assert proposal["summary"].startswith("Nothing is gained")
    assert not (project.folder / "reports/credit/recalibration.sql").exists()


def test_events_from_before_a_change_are_left_out(cli, project):
    frame = events(days=60)
    frame["score"] = frame.score.where(frame.day < 45, inflated(frame).score)
    proposal = propose(cli, project.load(frame))
    assert proposal["fitted_on"]["first"][:10] in (day(44), day(45))
    assert proposal["recommended"]


def test_labels_that_are_still_arriving_are_not_fitted(cli, project):
    frame = events(days=60)
    frame.loc[(frame.day >= 40) & (frame.label == 0), "label"] = None
    proposal = propose(cli, project.load(frame))
    assert pd.Timestamp(proposal["judged_on"]["last"]).tz_localize(None) < START + pd.Timedelta(days=40)
    assert not proposal["recommended"]


def test_raw_scores_become_probabilities(cli, project):
    frame = events(days=30)
    project.load(frame.assign(score=600 - 50 * logit(frame.score))).configure(model='score_kind = "raw"')
    proposal = propose(cli, project)
    assert (proposal["method"], proposal["before"]) == ("platt", None)
    assert proposal["map"]["slope"] == pytest.approx(-1 / 50, rel=0.1)


@pytest.mark.parametrize(("more", "message"), [(["--since", day(17)], "0 events"), (["--version", "v9"], "'v9'")])
def test_too_little_to_fit_is_refused(cli, project, more, message):
    result = cli("recalibrate", "credit", "--config", project.load(events()).config, *more)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql", "mariadb"])
@pytest.mark.parametrize(
    ("mapping", "kind", "scores"),
    [
        (Sigmoid("probability", -1.2, 0.7), "probability", [0, 1e-9, 0.03, 0.5, 0.999, 1]),
        (Sigmoid("percent", 0.4, -2.5), "percent", [0, 0.01, 37, 100]),
        (Sigmoid("raw", -3, 0.01), "raw", [-1e9, -40, 0, 620, 1e9]),
        (Knots(np.array([-2, -0.5, 3]), np.array([0.01, 0.2, 0.9])), "logit", [-9, -2, -1, 0, 3, 4]),
    ],
)
def test_the_sql_gives_the_maps_values_on_each_database(new_database, dialect, mapping, kind, scores):
    impossible = [None, -1, 101] if kind in ("probability", "percent") else [None]
    engine = sa.create_engine(new_database(dialect), poolclass=sa.NullPool)
    pd.DataFrame({"s": [*scores, *impossible]}, dtype=float).to_sql("t", engine, index_label="k")
    found = pd.read_sql(f"SELECT {formulas.as_sql(mapping, 's', kind)} AS p FROM t ORDER BY k", engine).p
    assert found[: len(scores)].tolist() == pytest.approx(mapping(np.array(scores, float)), rel=1e-9)
    assert found[len(scores) :].isna().all()
