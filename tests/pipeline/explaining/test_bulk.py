import pandas as pd
import pytest
import sqlalchemy as sa

from governance import sources
from governance.config import SourceSpec
from governance.events import Kind, Layout
from governance.sources import lookup
from governance.sources.sql.lookup import askers
from tests.pipeline.explaining.lender import WORDING, logged_events, logging, plant, texts
from tests.project import day


@pytest.fixture
def frame():
    return logged_events(per_day=60)


def adverse(frame, index):
    return set(frame.query("day == @index and score >= 0.5").event_id.astype(str))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_window_gives_every_adverse_decision_as_a_file_and_as_rows(project, desk, frame, suffix):
    logging(project.load(frame))
    path = project.folder / f"reasons.{suffix}"
    rows = desk.reasons("--window", day(3), "--out", path)
    written = getattr(pd, f"read_{suffix}")(path)
    assert set(written.event_id.astype(str)) == adverse(frame, 3)
    assert desk.reasons("--window", day(3)) == rows
    stored = project.sql("SELECT event_id, reason_rank, reason FROM reasons")
    assert sorted(stored) == sorted((row["event_id"], row["reason_rank"], row["reason"]) for row in rows)
    one = rows[0]["event_id"]
    assert texts(desk.explain(one)) == [row["reason"] for row in rows if row["event_id"] == one]
    logging(project, WORDING.replace("Your income", "What you earn"))
    assert desk.reasons("--window", day(3)) == rows
    desk.reasons("--window", day(3), "--reissue")
    assert set(project.sql("SELECT reason FROM reasons")) == {("What you earn",), ("How you applied",)}


def test_every_id_gets_a_row_if_only_to_say_why_not(project, desk, frame):
    frame = plant(plant(frame, 1, 2.0, -0.5), 2, -1.0, 0.0)
    frame.loc[3, "score"] = 0.999
    logging(project.load(frame))
    rows = {row["event_id"]: row for row in desk.reasons(1, 2, 3, "nobody", status=1)}
    assert (rows["1"]["reason"], rows["2"]["decision"], rows["2"]["problem"]) == ("Your income", "favourable", None)
    assert "add up to" in rows["3"]["problem"]
    assert "no such event" in rows["nobody"]["problem"]


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])
def test_nightly_reasons_outlive_the_source_but_not_an_erasure(project, desk, cli, frame, new_database, dialect):
    logging(project.load(frame), WORDING + "keep = true", rest=f'[store]\nurl = "{new_database(dialect)}"').run()
    held = project.sql("SELECT count(*) FROM personal_data")
    project.run()
    assert (
        project.sql("SELECT count(*) FROM personal_data") == held == [(len(frame.query("day > 13 and score >= .5")),)]
    )
    project.load(frame[frame.day == 16])
    assert {row["event_id"] for row in desk.reasons("--window", day(14))} == adverse(frame, 14)
    purged, erased = min(adverse(frame, 14)), min(adverse(frame, 16))
    assert desk.explain(purged)["inputs"]["income"] == frame.income[int(purged)]
    assert cli("erase", "credit", erased, "--config", project.config, "--who", "Officer").exit_code == 0
    assert "erased" in desk.refused(erased, status=2)
    assert {row["event_id"] for row in desk.reasons("--window", day(16))} == adverse(frame, 16) - {erased}
    assert project.sql(f"SELECT count(*) FROM reasons WHERE event_id = '{erased}'") == [(0,)]
    assert cli("verify", "--config", project.config).exit_code == 0


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql", "mariadb"])
def test_a_database_is_asked_for_ids_of_any_type(new_database, dialect):
    url = new_database(dialect)
    table = pd.DataFrame({"number": [0, 7, 8], "text": ["a-1", "it's", "7.0"], "x": [1.0, 2.0, 3.0]})
    table.to_sql("events", sa.create_engine(url, poolclass=sa.NullPool), index=False)
    spec = SourceSpec(url=url, table="events")

    def found(column, *ids):
        batches = lookup.find(sources.open_source(spec), Layout({column: Kind.ID, "x": Kind.NUMBER}), ids)
        return sorted(x for batch in batches for x in batch["x"].to_pylist())

    assert found("number", "7") == found("number", "7", "abc") == [2.0]
    assert found("text", "a-1", "it's", "7", "A-1") == [1.0, 2.0, 3.0]
    ((asker, _),) = askers(spec, ["7"])
    assert sum(batch.num_rows for batch in asker.batches(Layout({"number": Kind.ID}), None)) == 1
