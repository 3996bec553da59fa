"""What may be loaded, and the process that holds it."""

import io
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
import skops.io
from pydantic import ValidationError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from governance.config.explain import ExplainSpec
from governance.errors import GovernanceError, InputError
from governance.explain import load
from governance.explain.engine import Engine
from governance.explain.predictor import recipe
from tests.explain.parts import applicants, described, engine, events, pinned
from tests.explain.test_boosters import extreme, light

TABLE, Y = applicants(gaps=False)
MODEL = described(TABLE)


class Trap:
    """Makes a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def by_default(content, **keys):
    return Engine(recipe(content, ExplainSpec(**keys), MODEL))


@pytest.mark.parametrize("compress", [0, "zlib", "gzip", "bz2", "xz", "lzma"])
def test_a_pickle_runs_only_when_allowed_and_pinned(compress, tmp_path):
    joblib.dump(Trap(tmp_path / "ran"), saved := io.BytesIO(), compress=compress)
    content = saved.getvalue()
    digest = pinned(content).sha256
    for spec in (ExplainSpec(model=tmp_path / "model.txt"), ExplainSpec(sha256=digest)):
        with pytest.raises(InputError, match=f"allow_pickle = true.*{digest}"):
            load(content, spec, MODEL)
    with pytest.raises(InputError, match=r"not that of explain\.sha256"):
        load(content, pinned(b"another file"), MODEL)
    with pytest.raises(ValidationError, match="needs sha256"):
        ExplainSpec(allow_pickle=True)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(InputError, match="cannot predict"):
        engine(content, TABLE)
    assert (tmp_path / "ran").exists()


def test_native_files_and_skops_load_by_default():
    for content in (light(TABLE, Y)[1], extreme(TABLE, Y)[1], skops.io.dumps(LogisticRegression().fit(TABLE, Y))):
        assert by_default(content).features == tuple(TABLE)


def test_a_skops_file_may_hold_only_trusted_types():
    model = make_pipeline(FunctionTransformer(np.nan_to_num), LogisticRegression()).fit(TABLE, Y)
    content = skops.io.dumps(model)
    with pytest.raises(InputError, match=r"numpy\.nan_to_num.*explain\.trusted"):
        by_default(content)
    assert by_default(content, trusted=["numpy.nan_to_num"]).features == tuple(TABLE)


@pytest.mark.parametrize("content", [b"", b"income,debt\n1,2\n", b"{}", b'{"learner": 1', b"PK\x03\x04", b"tree\n"])
def test_a_file_that_is_no_model_gets_one_sentence(content):
    with pytest.raises(InputError, match=r"^credit\.bin (is not|cannot be loaded)"):
        by_default(content, model="credit.bin")


def test_files_saved_again_on_windows():
    booster, text = light(TABLE, Y)
    for content in (text, extreme(TABLE, Y)[1]):
        resaved = b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")
        np.testing.assert_array_equal(
            by_default(resaved).score(events(TABLE)), by_default(content).score(events(TABLE))
        )
    predictor = load(text.replace(b"\n", b"\r\n"), ExplainSpec(), MODEL)
    np.testing.assert_allclose(predictor.score(events(TABLE)[5:9]), booster.predict(TABLE[5:9]))
    with pytest.raises(InputError, match="needs the column 'age'"):
        predictor.score(events(TABLE).drop_columns("age"))


def test_a_file_that_aborts_its_library_costs_only_its_own_process():
    _, text = light(TABLE, Y)
    with pytest.raises(InputError, match=r"credit\.txt crashed the library"):
        load(text.replace(b"left_child=", b"lost_child="), ExplainSpec(model="credit.txt"), MODEL)


def test_one_event_needs_none_of_the_slow_imports(tmp_path, monkeypatch):
    """Each of them would take a good part of the three seconds that one explanation may take."""
    for name in ("numba", "pandas", "sklearn", "shap", "pydantic"):
        (tmp_path / f"{name}.py").write_text("import os; os._exit(1)")
    contents = light(TABLE, Y)[1], extreme(TABLE, Y)[1]
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    for content in contents:
        assert load(content, ExplainSpec(), MODEL).explain(events(TABLE)[:1], events(TABLE)).verified.all()


def test_a_function_that_prints_fails_hangs_or_dies(tmp_path, monkeypatch):
    (tmp_path / "scoring.py").write_text(
        "import os, time\n"
        "def score(rows):\n"
        "    print('scoring')\n"
        "    if len(rows) == 2: raise KeyError('a secret')\n"
        "    if len(rows) == 3: os._exit(1)\n"
        "    if len(rows) == 4: time.sleep(60)\n"
        "    return rows['income']\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    predictor = load(b"", ExplainSpec(function="scoring:score"), MODEL)
    with pytest.raises(GovernanceError, match=r"^The model failed with KeyError\. Run"):
        predictor.score(events(TABLE[:2]))
    np.testing.assert_array_equal(predictor.score(events(TABLE)), TABLE["income"])
    with pytest.raises(InputError, match="crashed"):
        predictor.score(events(TABLE[:3]))
    predictor = load(b"", ExplainSpec(function="scoring:score"), MODEL)
    monkeypatch.setattr("governance.explain.worker.PATIENCE", 0.2)
    with pytest.raises(GovernanceError, match="gave no answer"):
        predictor.score(events(TABLE[:4]))


def test_a_missing_module_or_function_is_named():
    with pytest.raises(InputError, match="module 'scorecard'"):
        by_default(b"", function="scorecard:score")
    with pytest.raises(InputError, match="no function 'score'"):
        by_default(b"", function="math:score")


def test_a_model_of_another_task_or_class_is_refused():
    with pytest.raises(InputError, match=r"1 output.*names 3. Correct task"):
        engine(light(TABLE, Y)[1], TABLE, "multiclass").score(events(TABLE))
    with pytest.raises(InputError, match=r"no class 'baad'.*Did you mean 'bad'"):
        engine(LogisticRegression().fit(TABLE, np.array(["bad", "good"])[Y]), TABLE, positive="baad")
