import re
from hashlib import sha256
from pathlib import Path

from governance.store.schema import evidence_tables, metadata
from tests.store.evidence import fill

PAGE = (Path(__file__).parents[2] / "docs" / "tables.md").read_text()


def test_every_table_is_described_under_the_right_heading():
    evidence, rest = PAGE.partition("## Evidence")[2].split("\n## ", 1)
    first_cells = re.compile(r"^\| `(\w+)` \|", re.MULTILINE)
    assert set(first_cells.findall(evidence)) == {table.name for table in evidence_tables()}
    assert set(first_cells.findall(evidence + rest)) == {*metadata.tables, "governance_version"}


def test_the_queries_run_and_the_chain_is_as_described(project, new_database):
    fill(project, new_database("sqlite"))
    assert [bool(project.sql(query)) for query in re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)] == [True, True]
    before = "0:" + "0" * 64
    for position, *record, hashed in project.sql("SELECT * FROM ledger ORDER BY position"):
        assert sha256("\n".join(map(str, [before, *record])).encode()).hexdigest() == hashed
        before = f"{position}:{hashed}"
