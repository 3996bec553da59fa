import json
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import pytest
import sqlalchemy as sa

from governance.runs import Result
from governance.store import activity, cases, findings, ledger, personal, runs
from governance.store.schema import evidence_tables, metadata
from governance.store.verification import examine, verify
from tests.project import events
from tests.store.evidence import NOW, altered, fill

both = pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])


@pytest.fixture
def meddled(project, new_database, dialect):
    """Return a function that runs SQL, verifies the store, and undoes the SQL."""
    url = new_database(dialect)
    fill(project, url)
    engine = sa.create_engine(url)

    def meddle(*statements, kept=()):
        with engine.connect() as connection:
            # Foreign keys would stop some of these edits, and whoever can edit can switch them off.
            connection.exec_driver_sql(
                "BEGIN" if dialect == "sqlite" else "SET LOCAL session_replication_role = replica"
            )
            for statement in statements:
                connection.exec_driver_sql(statement)
            return examine(connection, kept)

    assert meddle().problems == []
    yield meddle
    engine.dispose()


def _key(table):
    return table.info.get("record", "id")


def _one(table, which="min"):
    (number,) = table.primary_key
    return f"{number.name} = (SELECT {which}({number.name}) FROM {table.name})"


def _named(verification):
    return {problem.table for problem in verification.problems if problem.record is not None}


@both
def test_every_change_to_every_table_of_evidence_is_caught(meddled, dialect):
    tables = evidence_tables()
    names = {table.name for table in tables}
    assert {"runs", "findings", "incident_steps", "issued_reports", "personal_receipts", "sign_offs"} <= names

    for place in range(max(len(table.c) for table in tables)):
        cells = [(table, table.c[place]) for table in tables if place < len(table.c)]
        edits = [f'UPDATE {t.name} SET "{c.name}" = {altered(c, dialect)} WHERE {_one(t)}' for t, c in cells]
        assert {table.name for table, _ in cells} <= _named(meddled(*edits)), place

    for table in tables:
        (number,) = table.primary_key
        for which in ("min", "max"):
            first = meddled(f"DELETE FROM {table.name} WHERE {_one(table, which)}").problems[0]
            assert (first.table, first.position > 0) == (table.name, True)
        swap = [f"UPDATE {table.name} SET {number.name} = {new} WHERE {number.name} = {old}" for old, new in _SWAP]
        first = meddled(*swap).problems[0]
        assert (first.table, first.record) == (table.name, 1)
        assert first.text.endswith(" 1 was altered.")

    copies = []
    for table in tables:
        cells = (f'"{c.name}" + 100000' if c.primary_key or c.name == "revision" else f'"{c.name}"' for c in table.c)
        copies.append(f"INSERT INTO {table.name} SELECT {', '.join(cells)} FROM {table.name} WHERE {_one(table)}")
    assert _named(meddled(*copies)) >= names


_SWAP = ((1, -1), (2, 1), (-1, 2))


@both
def test_changes_to_the_ledger_and_to_what_follows_from_the_evidence_are_caught(meddled, dialect):
    def first(*statements, **options):
        return meddled(*statements, **options).problems[0].text

    assert first("DELETE FROM ledger WHERE position = 3") == "Ledger entry 3 was removed."
    swap = [f"UPDATE ledger SET position = {new} WHERE position = {old}" for old, new in _SWAP]
    assert first(*swap).startswith("Ledger entry 1, for record")
    for column in ledger.entries.c:
        edit = f'UPDATE ledger SET "{column.name}" = {altered(column, dialect)} WHERE position = 5'
        assert meddled(edit).problems[0].position == 5
    for column in personal.items.c:
        edit = f'UPDATE personal_data SET "{column.name}" = {altered(column, dialect)} WHERE id = 3'
        assert "personal_data" in _named(meddled(edit))
    for column in list(cases.reasons.c)[1:]:
        edit = f'UPDATE reasons SET "{column.name}" = {altered(column, dialect)} WHERE id = 1'
        assert _named(meddled(edit)) == {"reasons"}, column
    assert "case 1 disagree" in first("DELETE FROM reasons WHERE case_id = 1")
    assert "no erasure or expiry is recorded" in first("DELETE FROM personal_data WHERE id = 3")
    assert "record 1 was altered" in first("UPDATE removals SET receipt_ids = 'junk' WHERE id = 1")
    assert "disagrees with its steps" in first("UPDATE incidents SET state = 'resolved'")
    assert "disagrees with its steps" in first("DELETE FROM incidents")
    assert "was removed" in first("DELETE FROM artifacts")
    assert "was altered" in first("UPDATE artifacts SET content = 'junk'")
    assert first("DROP TABLE sign_offs") == "The table sign_offs is gone."
    hiding = "CREATE VIEW current_findings AS SELECT * FROM findings WHERE status <> 'breach'"
    assert "The view current_findings" in first("DROP VIEW current_findings", hiding)

    # Cutting off the end, records and all, leaves a sound chain. Only a head from elsewhere shows it.
    head = meddled().head
    cut = [f"DELETE FROM {t.name} WHERE {_key(t)} IN ({_LAST.format(t.name)})" for t in evidence_tables()]
    cut.append(f"DELETE FROM ledger WHERE position = {head.position}")
    assert meddled(*cut).problems == []
    assert "its end was cut off" in first(*cut, kept=[head])
    assert meddled(kept=[head]).problems == []


_LAST = "SELECT record_id FROM ledger WHERE table_name = '{}' AND position = (SELECT max(position) FROM ledger)"


def test_a_ledger_rebuilt_around_an_edit_is_caught_by_a_head_from_a_report(project, cli):
    page = project.load(events(days=15)).run(days=15).models[0].report.read_text()
    head = page.partition('<code class="head">')[2].partition("<")[0]
    passed = cli("verify", "--config", project.config, "--head", head)
    assert (passed.exit_code, "is intact" in passed.output) == (0, True)

    project.sql("UPDATE findings SET value = 0.5 WHERE metric = 'auc'")
    failed = cli("verify", "--config", project.config)
    assert (failed.exit_code, "What findings holds for run 2 was altered." in failed.output) == (1, True)

    with project.store() as store, store.writing() as connection:
        last = ledger.Head()
        for entry in connection.execute(sa.select(ledger.entries).order_by("position")).all():
            table = metadata.tables[entry.table_name]
            digest = dict(ledger.digests(table, connection.execute(ledger.records(table))))[entry.record_id]
            last = last.then(table.name, entry.record_id, digest)
            connection.execute(
                ledger.entries.update().filter_by(position=last.position), {"digest": digest, **vars(last)}
            )
    assert cli("verify", "--config", project.config).exit_code == 0
    caught = cli("verify", "--config", project.config, "--head", head, "--json")
    assert (caught.exit_code, "was rewritten" in json.loads(caught.stdout)["problems"][0]["text"]) == (1, True)
    assert cli("verify", "--config", project.config, "--head", head[:-1]).exit_code == 2


@both
def test_a_row_slipped_in_is_not_sealed_by_the_next_writer(project, new_database, dialect):
    project.configure(rest=f'[store]\nurl = "{new_database(dialect)}"')
    project.sql("INSERT INTO activity (who, action, subject, created_at) VALUES ('x', 'y', 'z', '2026-01-01 00:00:00')")
    with project.store() as store:
        with store.writing() as connection:
            activity.record(connection, "on call", "ack", "1", NOW)
        with pytest.raises(ZeroDivisionError), _failing(store) as connection:
            activity.record(connection, "on call", "ack", "2", NOW)
        checked = verify(store)
    assert [problem.text for problem in checked.problems] == ["In activity, record 1 was added outside the ledger."]
    assert checked.head.position == 1


@contextmanager
def _failing(store):
    with store.writing() as connection:
        yield connection
        raise ZeroDivisionError


def test_the_cost_of_storing_and_sealing_a_run_does_not_grow_with_history(project):
    project.load(events(days=15)).run(days=15)
    with project.store() as store:
        with store.reading() as connection:
            run = runs.current(connection, "credit")[0]
            found = [finding for _, finding in findings.of_runs(connection, [run])]
        costs = []
        for revision in range(2, 40):
            steps = count()
            with store.writing() as connection:
                connection.connection.set_progress_handler(lambda steps=steps: next(steps) < 0, 10)
                saved = runs.save(connection, replace(run, revision=revision), Result((), {}, {}), NOW)
                findings.save(connection, replace(run, id=saved), found)
            costs.append(next(steps))  # in tens of SQLite's instructions
    assert 0 < costs[-1] < 1.05 * costs[0]
