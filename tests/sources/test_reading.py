import threading
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from governance.errors import InputError
from governance.events import INVALID, MISSING, Kind, Layout, numbers
from governance.sources import absent, from_frame, infer_features, read, unplaceable
from governance.windows import Window


def test_each_kind_has_one_type():
    source = from_frame({kind.value: [1] for kind in Kind})
    (batch,) = read(source, Layout({kind.value: kind for kind in Kind}))
    level = pa.dictionary(pa.int32(), pa.string())
    assert batch.schema.types == [pa.float64(), pa.float64(), level, pa.string(), pa.timestamp("us", "UTC")]


def test_names_match_loosely_and_absent_columns_are_left_out():
    source = from_frame({" Score ": [0.5], "AT": ["never"]})
    layout = Layout({"score": Kind.NUMBER, "at": Kind.TIME, "gone": Kind.LEVEL}, "at")
    assert [batch.to_pylist() for batch in read(source, layout)] == [[{"score": 0.5, "at": None}]]
    assert (absent(source, layout), unplaceable(source, layout)) == (["gone"], 1)


def test_an_untidy_frame():
    frame = pd.DataFrame(
        {
            0: pd.Series([1.234, "2,5", None, "junk"], dtype=object),
            "level": pd.Categorical([1, "a", None, 1.0], categories=["unused", 1, "a"]),
            "label": pd.array([True, None, False, True], "boolean"),
            "count": pd.array([1, None, 3, 4], "Int64"),
        }
    ).rename_axis("id")
    kinds = {"0": Kind.NUMBER, "level": Kind.LEVEL, "label": Kind.LABEL, "count": Kind.NUMBER, "id": Kind.ID}
    (batch,) = read(from_frame(frame), Layout(kinds))
    assert_array_equal(numbers(batch, "0"), [1.234, 2.5, MISSING, INVALID])
    assert_array_equal(numbers(batch, "label"), [1, MISSING, 0, 1])
    assert_array_equal(numbers(batch, "count"), [1, MISSING, 3, 4])
    assert batch["level"].to_pylist() == ["1", "a", None, "1"]
    assert batch["id"].to_pylist() == ["0", "1", "2", "3"]


def test_floats_are_not_copied_and_batches_are_bounded():
    frame = pd.DataFrame({"x": np.r_[np.nan, np.ones(70_000)]})
    batches = list(read(from_frame(frame), Layout({"x": Kind.NUMBER})))
    assert [len(batch) for batch in batches] == [65_536, 4_465]
    assert np.shares_memory(numbers(batches[0], "x"), frame["x"].to_numpy())


def test_leaving_early_stops_the_thread():
    before = set(threading.enumerate())
    for _ in read(from_frame({"x": np.ones(300_000)}), Layout({"x": Kind.NUMBER})):
        break
    assert set(threading.enumerate()) <= before


def test_one_period_of_scores_on_another_scale_is_invalid_not_refused():
    source = from_frame({"at": ["2026-01-01"] * 9 + ["2026-01-02"] * 6, "p": [0.5] * 9 + [50.0] * 6})
    day = Window(datetime(2026, 1, 2, tzinfo=UTC), datetime(2026, 1, 3, tzinfo=UTC))
    (batch,) = read(source, Layout({"at": Kind.TIME, "p": Kind.NUMBER}, "at", ranges={"p": (0, 1)}), day)
    assert batch["p"].to_pylist() == [INVALID] * 6


def test_what_is_no_table_is_refused():
    with pytest.raises(InputError, match="Pass a pandas data frame"):
        from_frame(42)


def test_features_leave_out_ids_times_and_free_text():
    rng, rows = np.random.default_rng(0), range(200)
    frame = {
        "row": list(rows),
        "customerID": rng.integers(0, 10**6, 200),
        "token": [f"a{row:x}" for row in rows],
        "opened": ["31/01/2026"] * 200,
        "created_at": rng.integers(17 * 10**8, 18 * 10**8, 200),
        "note": [f"called about bill {row}" for row in rows],
        "score": rng.random(200),
        "cnt": rng.permutation(1_000)[:200],
        "income": ["junk", *map(str, rng.integers(20_000, 80_000, 199))],
        "branch": ["007", "120"] * 100,
        "country": ["NA", "FR"] * 100,
    }
    assert infer_features(from_frame(frame), ["SCORE"]) == (["cnt", "income"], ["branch", "country"])
