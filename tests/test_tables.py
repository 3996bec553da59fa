import csv
import json
from datetime import UTC, datetime

import pyarrow as pa
import pytest
from pyarrow import parquet

from governance import tables
from governance.errors import GovernanceError, InputError

TEXT = ["=1+1", " @SUM(A1)", "-2", "\tx", "a=b", 'say "hi", twice']
TABLE = pa.table(
    {
        "=name": TEXT,
        "level": pa.array(TEXT).dictionary_encode(),
        "value": [-1.5, 2.0, float("nan"), float("inf"), None, 0.0],
        "time": [datetime(2026, 3, 1, tzinfo=UTC)] * 6,
    }
)


def test_no_csv_cell_or_heading_runs_as_a_formula(tmp_path):
    tables.write(TABLE, tmp_path / "new" / "out.csv")
    with (tmp_path / "new" / "out.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    expected = ["'=1+1", "' @SUM(A1)", "'-2", "'\tx", "a=b", 'say "hi", twice']
    assert [row["'=name"] for row in rows] == [row["level"] for row in rows] == expected
    assert rows[0]["value"] == "-1.5"


def test_parquet_and_json_lines_keep_text_as_it_is(tmp_path):
    tables.write(TABLE, tmp_path / "out.parquet")
    tables.write(TABLE, tmp_path / "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert parquet.read_table(tmp_path / "out.parquet")["=name"].to_pylist() == [row["=name"] for row in rows] == TEXT
    assert [row["value"] for row in rows] == [-1.5, 2.0, None, None, None, 0.0]
    assert rows[0]["time"] == "2026-03-01T00:00:00Z"
    tables.write(TABLE, tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == rows


def test_a_failure_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken.csv").mkdir()
    with pytest.raises(GovernanceError, match=r"taken\.csv cannot be written"):
        tables.write(TABLE, tmp_path / "taken.csv")
    with pytest.raises(InputError, match=r"\.csv, \.parquet"):
        tables.write(TABLE, tmp_path / "out.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["taken.csv"]
