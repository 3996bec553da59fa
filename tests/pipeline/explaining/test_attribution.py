import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit

from governance.cases import Origin
from governance.checks.evaluate import Setting, evaluate
from governance.config import Model
from governance.findings import Status
from governance.runs import Stage
from governance.summaries.attribution import Attribution, Effects, Moments, Replays
from governance.summaries.dots import Dots
from governance.summaries.inputs import Grids
from governance.summaries.reference import Profile, Reference
from governance.summaries.summary import Summary
from tests.pipeline.explaining.lender import logged_events, logging, prose

NAMES = [f"x{i}" for i in range(20)]
WEIGHTS = 0.8 ** np.arange(20)


def test_drift_is_ranked_by_what_it_did_to_the_score(project, desk):
    frame = logged_events(per_day=400)
    late = frame.day == 16
    frame.loc[late, "income"] += 1
    frame.loc[late, "age"] += 3  # the larger drift, in a feature that hardly counts
    frame = frame.assign(s_income=frame.income, s_age=-0.02 * frame.age, label=np.nan)
    frame["score"] = expit(-1 + frame.s_income + frame.s_age)
    (outcome,) = logging(project.load(frame)).run().models
    shifts = project.findings("day == 16 and metric == 'mean_shap_shift'").set_index("column")
    expected = frame[late][["s_income", "s_age"]].mean() - frame[frame.day < 14][["s_income", "s_age"]].mean()
    assert shifts.value[["income", "age"]].tolist() == pytest.approx(expected.tolist())
    assert shifts.status[["income", "age"]].tolist() == ["breach", "ok"]
    assert project.findings("day == 16 and metric == 'mean_output_shift'").value.item() == pytest.approx(expected.sum())
    assert outcome.incidents[0].columns[0] == "income"
    report = outcome.report.read_text()
    assert report.lower().index("drift of income") < report.lower().index("drift of age")
    assert all(title in report for title in ("What moved the mean", "Spread of contributions", "Dependence on income"))
    record = desk.explain(frame[late].score.idxmax())
    assert "in income, on which a principal reason rests" in prose(record, "internal").replace(" ,", ",")


@pytest.mark.parametrize(
    ("shift", "stretch", "least", "most"), [(0, 1, 0, 1), (0.5, 1, 97, 100), (0, 1.6, 97, 100)], ids=str
)
def test_false_alarms_and_power(shift, stretch, least, most):
    rng, origin = np.random.default_rng(0), Origin("f", "d", "log_odds", "trees", "b", "b")
    model = Model(columns={"score": "p", "numeric": NAMES}, explain={"model": "f"})

    def window(n, shift=0.0, stretch=1.0):
        x = rng.standard_t(5, (n, 20)) * 0.6**0.5 + rng.normal(0, 0.03, 20)
        x[:, 0] = x[:, 0] * stretch + shift
        values = x * WEIGHTS
        effects = Effects(dict(zip(NAMES, map(Moments.of, values.T), strict=True)), Moments.of(values.sum(axis=1)))
        return Summary(attribution=Attribution(origin, {"": effects}, Replays(n, n)))

    setting = Setting(model, Reference("", None, (Profile(None, Grids.blank(model), window(20_000)),)))
    nights = (evaluate(Stage.EXPLANATIONS, {None: window(2_000, shift, stretch)}, setting) for _ in range(100))
    assert least <= sum(any(f.status is Status.BREACH for f in night.findings) for night in nights) <= most


def test_the_colour_is_the_feature_that_interacts_and_not_one_that_correlates():
    rng = np.random.default_rng(0)
    x, partner = rng.normal(size=(2, 1_000))
    table = pa.table({"x": x, "twin": x + rng.normal(0, 0.3, x.size), "partner": partner})
    shared = x * partner / 2
    values = np.column_stack([x + shared, np.asarray(table["twin"]) ** 3, shared])
    curves = Dots.of(table, table.column_names, values, curves=True).curves
    assert {name: curve.partner for name, curve in curves.items()} == {"x": "partner", "twin": None, "partner": "x"}


def test_no_dot_shows_one_event():
    rng = np.random.default_rng(0)
    x, level = rng.normal(size=500), rng.choice(["web", "phone"], 500).astype(object)
    x[0], level[:9] = 1e9, "embassy"
    table = pa.table({"x": x, "channel": pa.array(level).dictionary_encode()})
    dots = Dots.of(table, ["x", "channel"], np.column_stack([x, 1.0 * (level == "web")]), curves=True)
    drawn = [*dots.swarms["x"].contributions, *dots.curves["x"].series[0].values]
    assert max(drawn) < 4
    assert not set(drawn) & set(x)
    assert dots.curves["channel"].levels == ["phone", "web"]
    assert "embassy" not in repr(dots)
