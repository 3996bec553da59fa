import pickle

import pytest

from governance.config import load
from tests.project import day, events
from tests.reports.period.test_text import stored

EVENTS = "SELECT * FROM events WHERE '${KEY}' = 'hunter' || '2'"


@pytest.fixture
def querying(project, monkeypatch):
    """Read the events, the reference and the labels through queries that give rows only with the secret filled in."""
    monkeypatch.setenv("KEY", "hunter2")

    def configure(labels=EVENTS):
        own = f'url = "sqlite:///events.db", query = "{EVENTS}"'
        project.load(events(days=4, per_day=100))
        project.configure(f'labels.query = "{labels}"', reference=f"{{ start = {day(0)}, end = {day(3)}, {own} }}")
        project.config.write_text(project.config.read_text().replace('table = "events"', f'query = "{EVENTS}"'))
        return project

    return configure


@pytest.mark.parametrize("labels", [EVENTS, "SELECT ${KEY} FROM events"])
def test_a_secret_in_a_query_is_in_no_table_report_or_message(querying, cli, labels):
    project = querying(labels)
    commands = ("run", "--as-of", day(4), "--verbose"), ("report", "credit", "--period", "2026-01", "--issue")
    said = "".join(cli(*words, "--config", project.config).output for words in commands)
    tables = " ".join(stored(f"sqlite:///{project.folder / 'governance.db'}"))
    pages = " ".join(path.read_text() for path in project.folder.rglob("*.html"))
    assert "hunter2" not in said + tables + pages
    assert "${KEY}" in pages
    assert EVENTS in project.sql("SELECT statement FROM runs")[0][0]
    assert project.findings("metric == 'rows'").value.tolist() == [100]
    assert ("no such column: ${KEY}" in said) == (labels != EVENTS)


def test_a_query_reaches_a_worker_with_its_values_and_prints_without(querying):
    model = pickle.loads(pickle.dumps(load(querying().config).model("credit")))
    assert "'hunter2'" in model.source.query.filled()
    assert "hunter2" not in repr(model)
    assert model.source.query.concealed("no column HUNTER2") == "no column ${KEY}"
