import importlib
import pkgutil

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import governance.store
from governance.errors import GovernanceError, InputError
from governance.store import Store
from governance.store.schema import metadata
from tests.project import events

both = pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])


@both
def test_the_migrations_make_the_tables_that_the_code_uses(new_database, dialect):
    for module in pkgutil.iter_modules(governance.store.__path__):
        importlib.import_module(f"governance.store.{module.name}")
    with Store(new_database(dialect)) as store, store.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "governance_version"})
        assert compare_metadata(context, metadata) == []


@both
def test_a_store_from_a_newer_release_is_refused(new_database, dialect):
    url = new_database(dialect)
    with Store(url) as store, store.writing() as connection:
        connection.exec_driver_sql("UPDATE governance_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer release"):
        Store(url)


def test_postgresql_holds_the_same_findings_as_sqlite(project, new_database):
    project.load(events()).run()
    in_sqlite = project.findings()
    project.configure(rest=f'[store]\nurl = "{new_database("postgresql")}"').run()
    pd.testing.assert_frame_equal(project.findings(), in_sqlite)
    assert project.sql("SELECT count(check_name) FROM current_findings") == [(len(in_sqlite),)]


def test_a_file_that_is_no_store_is_left_alone(tmp_path):
    (tmp_path / "notes.db").write_text("not a database " * 100)
    with pytest.raises(GovernanceError, match="not a database"):
        Store(f"sqlite:///{tmp_path / 'notes.db'}")
    assert (tmp_path / "notes.db").read_text() == "not a database " * 100
