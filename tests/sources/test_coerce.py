from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from governance.errors import InputError
from governance.events import INVALID, MISSING, Kind, Layout
from governance.sources import from_frame, read
from governance.windows import Window

NEW_YORK = ZoneInfo("America/New_York")
NOON = datetime(2026, 1, 31, 12, 30, tzinfo=UTC)


def coerced(cells, kind, period=None, **settings):
    """Read one column whole and a row at a time, which must agree."""
    cells = cells if isinstance(cells, pa.Array) else pa.array(cells)
    layout = Layout({"x": kind}, "x" if kind is Kind.TIME else None, **settings)
    whole, by_row = (
        [value for batch in read(from_frame({"x": column}), layout, period) for value in batch["x"].to_pylist()]
        for column in (cells, pa.chunked_array([cells.slice(row, 1) for row in range(len(cells))]))
    )
    assert repr(whole) == repr(by_row)
    return whole


@pytest.mark.parametrize(
    ("cells", "right"),
    [
        ([1.5, None, np.nan, np.inf, -np.inf], [1.5, MISSING, MISSING, INVALID, INVALID]),
        (pa.array([Decimal("0.1"), Decimal("0.75"), None], pa.decimal128(10, 5)), [0.1, 0.75, MISSING]),
        ([True, False, None], [1, 0, MISSING]),
        ([None, None], [MISSING, MISSING]),
        ([date(2026, 1, 1), None], [INVALID, MISSING]),
        (pa.array(["1", " 2.5 ", "", "N/A", "junk"], pa.large_string()), [1, 2.5, MISSING, MISSING, INVALID]),
        (["1.234", "0,5", "1.234,5", "1 234,5", "1,5E-03"], [1234, 0.5, 1234.5, 1234.5, 0.0015]),
        (["1,234", "0.5", "1,234,567", "12,34,567", "1.234"], [1234, 0.5, 1234567, 1234567, 1.234]),
        (
            ["\uff11\uff12\uff0e\uff15", "\uff0d\uff13", "\uff17\uff05", "10²", "½", None],
            [12.5, -3, 0.07, INVALID, INVALID, MISSING],
        ),
        (["$1,200.50", "(3.5)", "−2", "7.3%", "1'000", "1.2.3"], [1200.5, -3.5, -2, 0.073, 1000, INVALID]),
    ],
)
def test_numbers(cells, right):
    assert_array_equal(coerced(cells, Kind.NUMBER), right)


def test_a_mark_that_nothing_settles_is_refused():
    with pytest.raises(InputError, match=r"'1,234'.*decimal"):
        coerced(["12", "1,234"], Kind.NUMBER)


@pytest.mark.parametrize(
    ("cells", "right"),
    [
        ([1, 2, None], ["1", "2", None]),
        ([1.0, 2.5, np.nan, 1e16], ["1", "2.5", None, "10000000000000000"]),
        (pa.array([Decimal("10"), Decimal("2.5")], pa.decimal128(6, 3)), ["10", "2.5"]),
        (["1.0", "1", " a ", "", "NA", "007", "1.10", "None"], ["1", "1", "a", None, "NA", "007", "1.10", "None"]),
        (pa.array(["b", None, "a"]).dictionary_encode(), ["b", None, "a"]),
        ([UUID(int=1).bytes], [str(UUID(int=1))]),
        ([None], [None]),
    ],
)
@pytest.mark.parametrize("kind", [Kind.LEVEL, Kind.ID])
def test_levels_and_ids(cells, right, kind):
    assert coerced(cells, kind) == right


def test_truth_is_one_level_however_it_is_spelt():
    assert coerced(["True", "TRUE", "false"], Kind.LEVEL) == coerced([True, True, False], Kind.LEVEL)


@pytest.mark.parametrize(
    "cell",
    [
        NOON,
        NOON.astimezone(NEW_YORK),
        NOON.replace(tzinfo=None),
        *("2026-01-31 12:30", "2026-01-31T12:30:00Z", "2026-01-31T18:00:00+05:30", "2026-01-31 07:30:00-05"),
        *("2026-01-31 12:30:00.000000000 UTC", "2026/1/31 12:30", "20260131T123000Z", "31.01.2026 12:30"),
        *("31/01/26 12:30", "1/31/2026 12:30:00 PM", "Sat, 31 Jan 2026 12:30:00 GMT", "January 31st, 2026 12:30"),
        *(int(NOON.timestamp()) * scale for scale in (1, 10**3, 10**6, 10**9)),
        *(NOON.timestamp(), str(NOON.timestamp()), 20260131123000, 46053 + 12.5 / 24, 2461072 + 0.5 / 24),
    ],
)
def test_times(cell):
    assert coerced([cell, None], Kind.TIME) == [NOON, None]


@pytest.mark.parametrize("cell", [date(2026, 1, 31), "2026-01-31", 20260131, "20260131", "31-Jan-26"])
def test_a_date_is_midnight_in_the_models_zone(cell):
    assert coerced([cell], Kind.TIME, zone=NEW_YORK) == [datetime(2026, 1, 31, 5, tzinfo=UTC)]


@pytest.mark.parametrize("cell", ["soon", "", "2026-02-31", 20260231, 7, "9999-12-31", "2026-01-31 25:00", True])
def test_an_unreadable_time_is_null(cell):
    assert coerced([cell], Kind.TIME, zone=NEW_YORK) == [None]


def test_each_wall_time_of_a_clock_change_is_placed_once():
    placed = coerced(["2026-03-08 02:30", "2026-11-01 01:30", "2026-11-01 02:00"], Kind.TIME, zone=NEW_YORK)
    assert [f"{moment:%H:%M}" for moment in placed] == ["07:30", "05:30", "07:00"]


def test_a_period_is_half_open():
    day = Window(datetime(2026, 1, 31, tzinfo=UTC), datetime(2026, 2, 1, tzinfo=UTC))
    cells = ["2026-01-30 23:59:59.9999999", "2026-01-31", "2026-02-01", None]
    assert coerced(cells, Kind.TIME, day) == [day.start]


def test_any_date_of_the_source_settles_the_order():
    assert coerced(["03/04/2026", "13/04/2026"], Kind.TIME)[0].month == 4
    assert coerced(["03/04/2026", "04/13/2026"], Kind.TIME)[0].month == 3
    for others in ([], ["13/04/2026", "04/13/2026"]):
        with pytest.raises(InputError, match=r"'03/04/2026'.*date_format to \"%d/%m/%Y\" or \"%m/%d/%Y\""):
            coerced(["03/04/2026", *others], Kind.TIME)


@pytest.mark.parametrize(
    ("cells", "settings", "right"),
    [
        ([1.0, 0.0, 0.5, None], {}, [1, 0, INVALID, MISSING]),
        (["Yes", "no", "T", "FALSE", "1,0", "NA", "junk"], {}, [1, 0, 1, 0, 1, MISSING, INVALID]),
        ([1, 1], {}, [1, 1]),
        (["1.000e+00", "0e+00", "1e+01"], {}, [1, 0, INVALID]),
        ([True, False], {"positive": "0"}, [0, 1]),
        (["yes", "no"], {"positive": "no"}, [0, 1]),
        ([1, 2], {"positive": "2"}, [0, 1]),
        ([1, -1], {"positive": "1"}, [1, 0]),
        (["F", "N"], {"positive": "F"}, [1, 0]),
        (["Bad", "good", None], {"positive": "bad"}, [1, 0, MISSING]),
        (["paid", "paid"], {"positive": "default"}, [0, 0]),
        (["bad", "good", "pending"], {"positive": "bad", "negative": "good"}, [1, 0, INVALID]),
    ],
)
def test_labels(cells, settings, right):
    assert_array_equal(coerced(cells, Kind.LABEL, **settings), right)


@pytest.mark.parametrize(
    ("cells", "settings", "message"),
    [
        (["bad", "good"], {}, "'bad' and 'good'. Set positive"),
        ([1, 1, 1, 2, 2], {}, "Set positive"),
        (["bad", "good", "pending"], {"positive": "bad"}, "Set negative"),
        (["default", "paid"], {"positive": "defualt"}, "Did you mean 'default'"),
        (["default", "paid"], {"positive": "default", "negative": "payd"}, "Did you mean 'paid'"),
    ],
)
def test_labels_that_need_a_setting(cells, settings, message):
    with pytest.raises(InputError, match=message):
        coerced(cells, Kind.LABEL, **settings)


def test_stray_scores_are_invalid_but_another_scale_is_refused():
    unit = {"x": (0.0, 1.0)}
    assert coerced([0.0, 1.0, 1.7, -1.0], Kind.NUMBER, ranges=unit) == [0, 1, INVALID, INVALID]
    with pytest.raises(InputError, match=r'score_kind.*look like "percent"'):
        coerced([12.0, 55.0, 80.0], Kind.NUMBER, ranges=unit)


def test_a_percent_sign_agrees_with_the_scale():
    assert coerced(["12%"], Kind.NUMBER, ranges={"x": (0.0, 100.0)}) == [12]
