"""Agreement with shap on larger models, and what becomes of events that cannot be explained."""

import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shap
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBClassifier

from governance.config.explain import ExplainSpec
from governance.errors import InputError
from governance.explain import compiled, exact
from governance.explain.engine import Engine
from governance.explain.predictor import recipe
from tests.explain.parts import applicants, assert_exact, brute_force, described, engine, events, pinned
from tests.explain.test_boosters import light
from tests.explain.test_estimators import prepared


def wide():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2_000, 14)).astype(np.float32).astype(float)).add_prefix("x")
    return table, (table.sum(axis=1) + table["x0"] * table["x1"] + rng.normal(size=2_000) > 0) * 1


@pytest.mark.parametrize(
    "model",
    [
        LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1),
        XGBClassifier(n_estimators=10, n_jobs=1),
        RandomForestRegressor(3, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_agrees_with_shap_against_all_of_a_background_of_over_100(model, routes):
    table, y = wide()
    model.fit(table[200:], y[200:])
    rows, background = table[:10], table[10:160]
    masker = shap.maskers.Independent(background, max_samples=150)
    expected = shap.TreeExplainer(model, masker, feature_perturbation="interventional").shap_values(rows)
    loaded = engine(model, table, "binary" if hasattr(model, "classes_") else "regression")
    for _ in routes:
        found = loaded.explain(events(rows), events(background))
        assert found.background_rows == 150
        np.testing.assert_allclose(found.values[:, :, 0], expected, atol=1e-5, rtol=0)


def test_a_path_too_deep_for_a_table(routes):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2_000, 3))).add_prefix("x")
    model = DecisionTreeRegressor(random_state=0).fit(table, rng.random(2_000))
    assert model.get_depth() > compiled.DEEPEST_TABLE
    loaded = engine(model, table, "regression")
    for _ in routes:
        assert_exact(loaded, model.predict, table)


def test_values_do_not_depend_on_the_other_rows(monkeypatch):
    table, y = wide()
    table = table.mask(np.arange(2_000)[:, None] % 300 == 20 * np.arange(14))
    loaded, background = engine(light(table, y)[1], table), events(table[:50])
    alone = np.concatenate([loaded.explain(events(table)[i : i + 1], background).values for i in range(0, 2_000, 111)])
    monkeypatch.setattr(exact, "PYTHON_LEAVES", 0)
    monkeypatch.setattr(compiled, "_BLOCK_ROWS", 300)
    chunks = pa.Table.from_batches(events(table).to_batches(700))
    np.testing.assert_allclose(loaded.explain(chunks, background).values[::111], alone, atol=1e-12)


def scorecard(rows):
    return 1 / (1 + np.exp(rows["income"].fillna(2) * (rows["region"] == "r00") + rows["debt"].fillna(0).abs()))


def interacting(rows):
    return rows.sum(axis=1) + rows["x0"] * rows["x1"] + rows["x2"] * rows["x3"] * (rows["x4"] > 0)


def called(name, table, task):
    spec = ExplainSpec(function=f"{__name__}:{name}")
    return Engine(recipe(b"", spec, described(table, task)))


def test_a_function_of_text_and_gaps():
    table, _ = applicants(region="text")
    found = assert_exact(called("scorecard", table, "binary"), scorecard, table, "permutation")
    assert found.output == "probability"


def test_a_function_of_many_features_is_estimated_the_same_way_each_time():
    table = wide()[0].iloc[:, :10]
    loaded, rows, background = called("interacting", table, "regression"), table[:2], table[2:122]
    found = loaded.explain(events(rows), events(background))
    assert found.verified.all()
    np.testing.assert_allclose(found.values, brute_force(interacting, rows, background), atol=0.05)
    np.testing.assert_array_equal(loaded.explain(events(rows[1:]), events(background)).values, found.values[1:])


def test_events_that_the_model_refuses_cost_the_others_nothing():
    table, y = applicants(region="text", gaps=False)
    model = make_pipeline(prepared(OneHotEncoder()), LogisticRegression()).fit(table, y)
    rows = table[:60].copy()
    rows.loc[[1, 40], "region"], rows.loc[2, "debt"] = "atlantis", np.inf
    found = engine(model, table).explain(events(rows), events(rows))
    assert np.flatnonzero(~found.verified).tolist() == [1, 2, 40]
    assert found.background_rows == 57
    assert np.isnan(found.values[1]).all()
    assert "cannot score" in found.problem(1)
    np.testing.assert_allclose(found.score[3:40], model.predict_proba(table[3:40])[:, 1])


@pytest.mark.parametrize(
    ("trained", "configured", "outputs"),
    [
        ([0.0, 1.0, 2.0], "201", "012"),
        (["c", "a", "b"], "cab", "abc"),
        ([0, 1, 2], "cab", "cab"),
        (None, "201", "012"),
        (None, "cab", "cab"),
        (["x", "y", "z"], "cab", None),
    ],
)
def test_outputs_carry_the_configured_names_of_their_classes(trained, configured, outputs):
    table, y = applicants("multiclass", gaps=False)
    fitted = trained and LogisticRegression().fit(table, np.array(trained)[y])
    content = pickle.dumps(fitted) if trained else light(table, y, "multiclass")[1]
    made = replace(recipe(content, pinned(content), described(table, "multiclass")), classes=tuple(configured))
    if outputs:
        assert Engine(made).classes == tuple(outputs)
    else:
        with pytest.raises(InputError, match=r"classes x, y, z.*columns\.scores"):
            Engine(made)


def test_no_events_and_no_background():
    table, y = applicants()
    for model in (light(table, y)[1], DecisionTreeRegressor().fit(table, y)):
        loaded = engine(model, table)
        assert loaded.explain(events(table[:0]), events(table)).values.shape == (0, 3, 1)
        with pytest.raises(InputError, match="none of the 0 background"):
            loaded.explain(events(table), events(table[:0]))


def test_a_null_number_is_missing():
    table, y = applicants()
    booster, content = light(table, y)
    nulls = pa.table({name: pa.array(table[name].fillna(5).to_numpy(), mask=table[name].isna()) for name in table})
    np.testing.assert_allclose(engine(content, table).score(nulls), booster.predict(table))


def test_values_from_trees_that_were_read_wrongly_are_withheld():
    table, y = applicants()
    loaded = engine(light(table, y)[1], table)
    assert_exact(loaded, partial(light(table, y)[0].predict, raw_score=True), table)
    trees = loaded._terms[0].structure
    trees[0] = replace(trees[0], missing_left=~trees[0].missing_left)
    found = loaded.explain(events(table[:20]), events(table.dropna()))
    assert found.verified.tolist() != [True] * 20
    assert found.verified[table[:20].notna().all(axis=1)].all()
    assert np.isnan(found.values[~found.verified]).all()
    assert "do not add up" in found.problem(int(found.verified.argmin()))
