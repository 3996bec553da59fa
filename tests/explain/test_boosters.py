"""LightGBM's and XGBoost's own files, against brute force over the real model."""

from functools import partial

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

from governance.errors import InputError
from tests.explain.parts import REGIONS, applicants, assert_exact, engine, events

LIGHTGBM = {"verbose": -1, "num_leaves": 12, "min_data_in_leaf": 5, "min_data_per_group": 3, "cat_smooth": 1}
OBJECTIVES = {
    "binary": ({"objective": "binary"}, {"objective": "binary:logistic"}),
    "multiclass": ({"objective": "multiclass", "num_class": 3}, {"objective": "multi:softprob", "num_class": 3}),
    "regression": ({"objective": "regression"}, {"objective": "reg:squarederror"}),
}
matrix = partial(xgboost.DMatrix, enable_categorical=True)


def light(table, y, task="binary", categorical="auto", **options):
    data = lightgbm.Dataset(table, y, categorical_feature=categorical)
    booster = lightgbm.train(LIGHTGBM | OBJECTIVES[task][0] | options, data, 4)
    return booster, booster.model_to_string().encode()


def extreme(table, y, task="binary", form="json", **options):
    booster = xgboost.train({"max_depth": 4, "nthread": 1} | OBJECTIVES[task][1] | options, matrix(table, y), 4)
    return booster, bytes(booster.save_raw(form))


def margin(booster, **options):
    return lambda rows: booster.predict(matrix(rows), output_margin=True, **options)


@pytest.mark.parametrize("task", OBJECTIVES)
@pytest.mark.parametrize("region", ["category", "code"])
def test_lightgbm_with_gaps_and_a_40_level_split_that_includes_code_0(task, region, routes):
    table, y = applicants(task, region=region)
    booster, content = light(table, y, task, ["region"])
    assert any("0" in str(split).split("||") for split in booster.trees_to_dataframe()["threshold"])
    loaded = engine(content, table, task)
    for _ in routes:
        found = assert_exact(loaded, partial(booster.predict, raw_score=True), table)
    np.testing.assert_allclose(found.score, booster.predict(table[:8]))
    assert found.output == ("value" if task == "regression" else "log_odds")


@pytest.mark.parametrize("task", OBJECTIVES)
@pytest.mark.parametrize("form", ["json", "ubj"])
def test_xgboost_with_gaps_categories_and_a_base_score_for_each_class(task, form, routes):
    table, y = applicants(task, region="category")
    booster, content = extreme(table, y, task, form)
    loaded = engine(content, table, task)
    for _ in routes:
        found = assert_exact(loaded, margin(booster), table)
    np.testing.assert_allclose(found.score, booster.predict(matrix(table[:8])), rtol=1e-6)


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("binary", {"zero_as_missing": True}),
        ("binary", {"use_missing": False}),
        ("binary", {"boosting": "dart", "drop_rate": 0.9, "skip_drop": 0}),
        ("binary", {"sigmoid": 2}),
        ("multiclass", {"objective": "multiclassova"}),
        ("regression", {"objective": "poisson"}),
        ("regression", {"objective": "quantile"}),
        ("regression", {"objective": "regression", "reg_sqrt": True}),
    ],
)
def test_lightgbm_options(task, options):
    table, y = applicants(task, region="category")
    booster, content = light(table, y, task, **options)
    found = assert_exact(engine(content, table, task), partial(booster.predict, raw_score=True), table)
    np.testing.assert_allclose(found.score, booster.predict(table[:8]))


def test_a_lightgbm_random_forest_is_the_mean_of_its_trees():
    table, y = applicants("regression")
    booster, content = light(table, y, "regression", boosting="rf", bagging_freq=1, bagging_fraction=0.6)
    assert_exact(engine(content, table, "regression"), booster.predict, table)


def test_lightgbm_with_lines_in_its_leaves_is_called():
    table, y = applicants(gaps=False)
    booster, content = light(table, y, linear_tree=True)
    assert_exact(engine(content, table), partial(booster.predict, raw_score=True), table, "permutation")


@pytest.mark.parametrize(
    ("task", "options", "method"),
    [
        ("binary", {"booster": "dart", "rate_drop": 0.5}, "trees"),
        ("binary", {"num_parallel_tree": 2, "subsample": 0.7}, "trees"),
        ("binary", {"max_cat_to_onehot": 64}, "trees"),
        ("binary", {"tree_method": "exact", "gamma": 8}, "trees"),  # pruning leaves dead nodes in the file
        ("multiclass", {"multi_strategy": "multi_output_tree"}, "trees"),
        ("regression", {"objective": "count:poisson"}, "trees"),
        ("regression", {"booster": "gblinear"}, "permutation"),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_xgboost_options(task, options, method, routes):
    table, y = applicants(task, region="category" if {"max_cat_to_onehot", "rate_drop"} & set(options) else None)
    booster, content = extreme(table, y, task, **options)
    loaded = engine(content, table, task)
    for _ in routes:
        assert_exact(loaded, margin(booster), table, method)


def test_a_file_that_says_only_the_likeliest_class_still_gives_probabilities():
    table, y = applicants("multiclass")
    soft, _ = extreme(table, y, "multiclass")
    _, content = extreme(table, y, "multiclass", objective="multi:softmax")
    found = assert_exact(engine(content, table, "multiclass"), margin(soft), table)
    np.testing.assert_allclose(found.score, soft.predict(matrix(table[:8])), rtol=1e-5)


def test_gaps_in_a_column_that_had_none_in_training(routes):
    table, y = applicants(gaps=False, region="category")
    (first, text), (second, json) = light(table, y), extreme(table, y)
    table, _ = applicants(region="category")
    for _ in routes:
        assert_exact(engine(text, table), partial(first.predict, raw_score=True), table)
        assert_exact(engine(json, table), margin(second), table)


def test_values_on_a_threshold_and_a_hair_either_side():
    table, y = applicants(gaps=False)
    (first, text), (second, json) = light(table, y), extreme(table, y)
    for content, output, splits in (
        (text, partial(first.predict, raw_score=True), first.trees_to_dataframe()[["split_feature", "threshold"]]),
        (json, margin(second), second.trees_to_dataframe()[["Feature", "Split"]]),
    ):
        for name in table:
            cuts = splits.iloc[:, 1][splits.iloc[:, 0] == name].to_numpy(float)
            table[name] = np.resize(np.c_[cuts, np.nextafter(cuts, 9), np.nextafter(cuts, -9)], len(table))
        assert_exact(engine(content, table), output, table)


def test_codes_that_are_unseen_negative_or_fractional():
    table, y = applicants(region="code")
    booster, content = light(table, y, categorical=["region"])
    table.loc[:6, "region"] = [77, -1, -0.5, 0.5, 3.7, 1e10, 40]
    assert_exact(engine(content, table), partial(booster.predict, raw_score=True), table)


def test_an_unseen_level_is_missing():
    table, y = applicants(region="category")
    _, content = light(table, y)
    rows = table[:2].assign(income=1.0, debt=1.0, age=1.0, region=["atlantis", None])
    assert len(set(engine(content, table).score(events(rows)))) == 1


def test_an_early_stopped_xgboost_file_stops_where_its_writer_did(tmp_path):
    table, y = applicants()
    model = xgboost.XGBClassifier(n_estimators=50, learning_rate=1, early_stopping_rounds=3, n_jobs=1)
    model.fit(table[:300], y[:300], eval_set=[(table[300:], y[300:])], verbose=False)
    booster, stopped = model.get_booster(), partial(model.predict, output_margin=True)
    assert model.best_iteration + 1 < booster.num_boosted_rounds()
    model.save_model(tmp_path / "wrapper.json")
    booster.set_attr(scikit_learn=None)
    plain = bytes(booster.save_raw("json"))
    assert_exact(engine(model, table), stopped, table)
    assert_exact(engine((tmp_path / "wrapper.json").read_bytes(), table), stopped, table)
    assert_exact(engine(plain, table), margin(booster), table)
    assert_exact(engine(plain, table, spec={"iterations": model.best_iteration + 1}), stopped, table)


def test_iterations_cuts_a_lightgbm_file():
    table, y = applicants(region="category")
    booster, content = light(table, y)
    output = partial(booster.predict, raw_score=True, num_iteration=2)
    assert_exact(engine(content, table, spec={"iterations": 2}), output, table)


@pytest.mark.parametrize("train", [light, extreme])
def test_more_iterations_than_the_file_holds_is_refused(train):
    table, y = applicants()
    with pytest.raises(InputError, match=r"4 rounds.*explain\.iterations"):
        engine(train(table, y)[1], table, spec={"iterations": 5})


def test_text_that_was_coded_before_training_needs_its_levels():
    coded, y = applicants(region="code")
    table, _ = applicants(region="text")
    booster, content = light(coded, y, categorical=["region"])
    with pytest.raises(InputError, match=r"explain\.categories\.region"):
        engine(content, table).score(events(table))
    scores = engine(content, table, spec={"categories": {"region": REGIONS}}).score(events(table))
    np.testing.assert_allclose(scores, booster.predict(coded))


def test_features_are_found_by_name_or_else_by_the_stated_order():
    table, y = applicants()
    spaced = table.rename(columns={"income": "Net income"})
    assert engine(light(spaced, y)[1], spaced.iloc[:, ::-1]).features == tuple(spaced)
    unnamed = light(table.to_numpy(), y)[1]
    assert engine(unnamed, table.iloc[:, ::-1], spec={"features": list(table)}).features == tuple(table)
    with pytest.raises(InputError, match=r"3 unnamed features, but 4 .*explain\.features"):
        engine(unnamed, table.assign(height=1.0))
    with pytest.raises(InputError, match=r"'income'.*Did you mean 'incomes'"):
        engine(light(table, y)[1], table.rename(columns={"income": "incomes"}))


def test_a_model_that_never_splits_has_no_contributions(routes):
    table = pd.DataFrame({"income": np.arange(20.0)})
    loaded = engine(light(table, np.arange(20) % 2, min_data_in_leaf=50, feature_pre_filter=False)[1], table)
    for _ in routes:
        found = loaded.explain(events(table), events(table))
        assert found.verified.all()
        assert not found.values.any()
