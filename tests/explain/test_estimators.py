"""scikit-learn's estimators and wrappers, against brute force over the columns of the event."""

from functools import partial

import numpy as np
import pytest
import skops.io
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

from tests.explain.parts import NUMERIC, applicants, assert_exact, engine, events

TASKS = ["binary", "multiclass", "regression"]
FEW = {"n_estimators": 3, "random_state": 0}
LIGHT = {"verbose": -1, "min_data_per_group": 3, "n_jobs": 1, **FEW}
HISTOGRAM = {"max_iter": 3, "min_samples_leaf": 5, "max_leaf_nodes": 12}
KINDS = {  # classifier, regressor, their options, and how they take the region
    "tree": (DecisionTreeClassifier, DecisionTreeRegressor, {"random_state": 0}, "code"),
    "forest": (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor, FEW, "code"),
    "extra": (ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor, FEW, "code"),
    "boosting": (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor, FEW, None),
    "histogram": (
        ensemble.HistGradientBoostingClassifier,
        ensemble.HistGradientBoostingRegressor,
        HISTOGRAM,
        "category",
    ),
    "lightgbm": (LGBMClassifier, LGBMRegressor, LIGHT, "category"),
    "xgboost": (XGBClassifier, XGBRegressor, {"enable_categorical": True, "n_jobs": 1, **FEW}, "category"),
    "linear": (linear_model.LogisticRegression, linear_model.Ridge, {}, None),
}


def predicted(model, rows):
    if not hasattr(model, "predict_proba"):
        return model.predict(rows)
    shares = model.predict_proba(rows)
    return shares[:, 1] if shares.shape[1] == 2 else shares


def raw(model):
    """Boosters and linear models are explained in log-odds, and forests in probability."""
    last = model[-1] if hasattr(model, "steps") else model
    if isinstance(last, LGBMClassifier):
        return partial(model.predict, raw_score=True)
    if isinstance(last, XGBClassifier):
        return partial(model.predict, output_margin=True)
    return getattr(model, "decision_function", partial(predicted, model))


def prepared(encoder=None):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    return make_column_transformer(
        (encoder or preprocessing.OneHotEncoder(handle_unknown="ignore"), ["region"]), (numbers, NUMERIC)
    )


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_and_task(kind, task, routes):
    classifier, regressor, options, region = KINDS[kind]
    table, y = applicants(task, gaps=bool(region), region=region)
    model = (regressor if task == "regression" else classifier)(**options).fit(table, y)
    loaded = engine(model, table, task)
    for _ in routes:
        found = assert_exact(loaded, raw(model), table, "linear" if kind == "linear" else "trees")
    np.testing.assert_allclose(found.score, predicted(model, table[:8]))
    scale = "probability" if kind in ("tree", "forest", "extra") else "log_odds"
    assert found.output == ("value" if task == "regression" else scale)


@pytest.mark.parametrize("kind", KINDS)
def test_a_pipeline_saved_with_skops_is_explained_by_its_own_inputs(kind, routes):
    """One-hot columns are one player, which is not the same as the sum of their separate values."""
    table, y = applicants(region="text")
    steps = prepared().set_params(sparse_threshold=0 if kind == "histogram" else 1)
    model = make_pipeline(steps, KINDS[kind][0](**KINDS[kind][2])).fit(table, y)
    loaded = engine(skops.io.dumps(model), table)
    for _ in routes:
        assert_exact(loaded, raw(model), table, "linear" if kind == "linear" else "trees")


@pytest.mark.parametrize("region", ["text", "code"])
@pytest.mark.parametrize("encoder", [preprocessing.OrdinalEncoder, preprocessing.TargetEncoder])
def test_encoders_before_a_booster(encoder, region):
    table, y = applicants(region=region)
    model = make_pipeline(prepared(encoder()), LGBMClassifier(**LIGHT)).fit(table, y)
    assert_exact(engine(model, table), raw(model), table)


def test_an_imputer_before_an_encoder():
    table, y = applicants(region="text")
    levels = make_pipeline(SimpleImputer(strategy="constant", fill_value="none"), preprocessing.OneHotEncoder())
    model = make_pipeline(prepared(levels), linear_model.LogisticRegression()).fit(table, y)
    assert_exact(engine(model, table), raw(model), table, "linear")


@pytest.mark.parametrize("kind", ["histogram", "lightgbm", "xgboost"])
def test_a_pipeline_that_passes_pandas_categories_through(kind):
    table, y = applicants(region="category")
    steps = make_column_transformer((SimpleImputer(), NUMERIC), remainder="passthrough").set_output(transform="pandas")
    model = make_pipeline(steps, KINDS[kind][0](**KINDS[kind][2])).fit(table, y)
    assert_exact(engine(model, table), raw(model), table)


@pytest.mark.parametrize("kind", ["histogram", "lightgbm", "xgboost"])
def test_categories_that_are_whole_numbers(kind):
    table, y = applicants(gaps=False, region="code")
    table["region"] = (100 - 2 * table["region"]).astype(int).astype("category")
    model = KINDS[kind][0](**KINDS[kind][2]).fit(table, y)
    assert_exact(engine(skops.io.dumps(model), table), raw(model), table)


@pytest.mark.parametrize("step", [PCA(2), preprocessing.PolynomialFeatures(), preprocessing.Normalizer()])
def test_a_step_that_mixes_features_sends_the_model_to_shap(step):
    table, y = applicants(gaps=False)
    model = make_pipeline(step, linear_model.LogisticRegression()).fit(table, y)
    assert_exact(engine(model, table), raw(model), table, "permutation")


@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_a_calibrated_model_is_explained_before_its_calibration_and_scored_after(method, task):
    table, y = applicants(task, region="text")
    inner = make_pipeline(prepared(), LGBMClassifier(**LIGHT))
    model = CalibratedClassifierCV(inner, method=method, cv=2).fit(table, y)
    folds = [raw(fold.estimator) for fold in model.calibrated_classifiers_]
    loaded = engine(skops.io.dumps(model), table, task)
    found = assert_exact(loaded, lambda rows: np.mean([fold(rows) for fold in folds], axis=0), table)
    assert found.output == "uncalibrated_log_odds"
    np.testing.assert_allclose(found.score, predicted(model, table[:8]))


def test_a_frozen_search_inside_a_calibrator():
    table, y = applicants()
    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [2, 4]}, cv=2).fit(table, y)
    model = CalibratedClassifierCV(FrozenEstimator(search)).fit(table, y)
    assert_exact(engine(model, table), raw(search), table)


@pytest.mark.parametrize(
    ("model", "task", "output", "method"),
    [
        (LinearSVC(), "binary", "margin", "linear"),
        (linear_model.SGDRegressor(), "regression", "value", "linear"),
        (GaussianNB(), "binary", "probability", "permutation"),
        (GaussianNB(), "multiclass", "probability", "permutation"),
    ],
)
def test_other_estimators(model, task, output, method):
    table, y = applicants(task, gaps=False)
    model.fit(table, y)
    assert assert_exact(engine(model, table, task), raw(model), table, method).output == output


def test_a_log_link_is_explained_in_logs():
    table, y = applicants("regression", gaps=False)
    model = linear_model.PoissonRegressor().fit(table, y)
    found = assert_exact(engine(model, table, "regression"), lambda rows: np.log(model.predict(rows)), table, "linear")
    assert found.output == "log_value"


def test_xgboost_with_its_own_mark_for_missing():
    table, y = applicants()
    table = table.fillna(-999)
    model = XGBClassifier(missing=-999, n_jobs=1, **FEW).fit(table, y)
    assert_exact(engine(model, table), raw(model), table)


def test_an_early_stopped_lightgbm_wrapper_stops_at_its_best():
    table, y = applicants()
    model = LGBMClassifier(**LIGHT | {"n_estimators": 50, "learning_rate": 1, "early_stopping_round": 3})
    model.fit(table[:300], y[:300], eval_set=[(table[300:], y[300:])])
    assert_exact(engine(model, table), raw(model), table)


@pytest.mark.parametrize("kind", ["forest", "histogram"])
def test_the_positive_class_may_be_the_first(kind):
    table, y = applicants()
    model = KINDS[kind][0](**KINDS[kind][2]).fit(table, np.array(["bad", "good"])[y])
    first = (lambda rows: 1 - raw(model)(rows)) if kind == "forest" else lambda rows: -raw(model)(rows)
    found = assert_exact(engine(model, table, positive="bad"), first, table)
    np.testing.assert_allclose(found.score, model.predict_proba(table[:8])[:, 0], atol=1e-12)


def test_scores_are_replayed_on_the_scale_that_was_logged():
    table, y = applicants(gaps=False)
    model = linear_model.LogisticRegression().fit(table, y)
    for kind, logged in (("logit", model.decision_function(table)), ("percent", 100 * predicted(model, table))):
        np.testing.assert_allclose(engine(model, table, score_kind=kind).score(events(table)), logged)
