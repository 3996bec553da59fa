"""The configuration page keeps up with the keys and the limits."""

from pathlib import Path

import pytest

from governance.config import Columns, Config, Monitored, SourceSpec
from governance.config.columns import MOST_CLASSES, MOST_FEATURES, MOST_GROUPINGS
from governance.pipeline.planning import MOST_WINDOWS
from governance.sources.header import MOST_COLUMNS
from governance.summaries.rows import MOST_VERSIONS
from governance.summaries.segments import MOST_GROUPS
from governance.summaries.survey import MOST_LEVELS

PAGE = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text()


def test_every_table_and_key_of_a_model_is_named():
    keys = {*Monitored.model_fields, *Columns.model_fields, *SourceSpec.model_fields} - {"name"}
    assert [key for key in keys if f"`{key}`" not in PAGE] == []
    assert [table for table in Config.model_fields if f"`[{table}" not in PAGE] == []


@pytest.mark.parametrize(
    ("row", "most"),
    [
        ("Columns in a source", MOST_COLUMNS),
        ("Features of a model", MOST_FEATURES),
        ("Levels of a categorical feature", MOST_LEVELS),
        ("Segment, protected and grade columns", MOST_GROUPINGS),
        ("Groups in one such column", MOST_GROUPS),
        ("Classes", MOST_CLASSES),
        ("Model versions in one read", MOST_VERSIONS),
        ("New windows of a model in one run", MOST_WINDOWS),
    ],
)
def test_a_stated_limit_is_the_one_in_force(row, most):
    assert f"| {row} | {most:,} |" in PAGE
