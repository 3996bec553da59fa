import json
from datetime import UTC, datetime, timedelta

import pytest

from governance.config import load
from governance.config.explain import ExplainSpec
from governance.pipeline.explaining import background
from governance.store import Store, personal, pseudonyms
from tests.project import events

both = pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])
NOW = datetime.now(UTC)


@pytest.fixture
def dialect():
    return "sqlite"


@pytest.fixture
def command(project, cli, new_database, dialect):
    """Store an item for each of three old events and a recent one, and return a way to run commands."""
    project.configure(rest=f'[store]\nurl = "{new_database(dialect)}"\n[retention]\npersonal_data = "25mo"')
    with project.store() as store, store.writing() as connection:
        for event_id, days in (("loan-a", 800), ("loan-b", 800), ("loan-c", 800), ("loan-d", 740)):
            payload = f"income of {event_id}".encode()
            personal.keep(connection, "credit", event_id, "explanation", payload, NOW - timedelta(days), NOW)
        personal.keep(connection, "other", "loan-z", "explanation", b"", NOW - timedelta(800), NOW)
    return lambda *words: cli(*words, "--config", project.config)


def pseudonym(store, event_id):
    with store, store.reading() as connection:
        return pseudonyms.of(connection, "credit", event_id)


def held(project):
    return [event_id for (event_id,) in project.sql("SELECT event_id FROM personal_data ORDER BY id")]


@both
def test_verify_passes_after_erasure_and_expiry_and_both_are_recorded(project, command):
    head = json.loads(command("verify", "--json").stdout)["head"]
    assert "1 item erased" in command("erase", "credit", "loan-a", "--who", "privacy").output
    assert json.loads(command("expire", "--json").stdout) == [{"model": "credit", "expired": 2}]
    assert held(project) == ["loan-d", "loan-z"]
    assert project.sql("SELECT pseudonym, receipt_ids, who FROM removals ORDER BY id") == [
        (pseudonym(project.store(), "loan-a"), "[1]", "privacy"),
        (None, "[2, 3]", "governance"),
    ]
    assert command("verify", "--head", head).exit_code == 0


def test_nothing_of_an_erased_event_is_left_in_the_files_or_stored_again(project, command):
    letters = project.folder / "explanations" / "credit"
    letters.mkdir(parents=True)
    for name in ("loan-a.customer.html", "loan-a.2.internal.html", "loan-ab.customer.html"):
        (letters / name).touch()
    command("erase", "credit", "loan-a", "loan-b")
    assert [path.name for path in letters.iterdir()] == ["loan-ab.customer.html"]
    with project.store() as store, store.writing() as connection:
        personal.keep(connection, "credit", "loan-a", "explanation", b"income of loan-a", NOW, NOW)
        assert personal.find(connection, "credit", "loan-a") == []
    on_disk = b"".join(path.read_bytes() for path in project.folder.glob("*.db*"))
    assert [name in on_disk for name in (b"loan-a", b"loan-b", b"loan-c")] == [False, False, True]
    assert command("verify").exit_code == 0


@both
def test_a_hold_stops_erasure_and_expiry_until_it_is_released(project, command):
    command("holds", "place", "credit", "--event", "loan-b", "--reason", "Case 12")
    refused = command("erase", "credit", "loan-a", "loan-b")
    assert (refused.exit_code, "legal hold 1 (Case 12) covers event loan-b" in refused.stderr) == (2, True)
    command("holds", "place", "credit", "--reason", "Examination")
    command("expire")
    assert command("erase", "credit", "loan-d").exit_code == 2
    assert len(held(project)) == 5

    command("holds", "release", 2, "--reason", "Closed")
    command("expire")
    assert held(project) == ["loan-b", "loan-d", "loan-z"]
    assert [hold["why"] for hold in json.loads(command("holds", "list", "--json").stdout)] == ["Case 12"]
    command("holds", "release", 1, "--reason", "Settled")
    assert command("erase", "credit", "loan-b").exit_code == 0
    assert command("verify").exit_code == 0


def test_a_pseudonym_depends_on_the_stores_key_and_verify_notices_another(project, command, new_database):
    command("holds", "place", "credit", "--event", "loan-b", "--reason", "Case 12")
    ((name,),), ((key,),) = (
        project.sql(f"SELECT {cells}") for cells in ("pseudonym FROM holds", "* FROM pseudonym_key")
    )
    assert name == pseudonym(project.store(), "loan-b") != pseudonym(Store(new_database("sqlite")), "loan-b")
    project.sql("UPDATE pseudonym_key SET secret = 'another'")
    assert "not the one that named the events in holds" in command("verify").output
    project.sql("DELETE FROM pseudonym_key")
    for words in (("verify",), ("expire",), ("erase", "credit", "loan-b")):
        result = command(*words)
        assert (result.exit_code, "pseudonym_key has 0 rows" in result.output) == (1, True)
    assert len(held(project)) == 5
    project.sql(f"INSERT INTO pseudonym_key VALUES ('{key}')")
    assert command("verify").exit_code == 0


def test_expiry_deletes_the_letters_of_what_it_removed_and_no_others(project, command):
    letters = project.folder / "explanations" / "credit"
    letters.mkdir(parents=True)
    for name in ("loan-a.customer", "loan-a.2.internal", "loan-b.customer", "loan-d.customer"):
        (letters / f"{name}.html").touch()
    command("holds", "place", "credit", "--event", "loan-b", "--reason", "Case 12")
    command("expire")
    assert {path.stem for path in letters.iterdir()} == {"loan-b.customer", "loan-d.customer"}


def test_a_background_is_drawn_without_erased_events(project, command):
    frame = events(days=1, per_day=40)
    project.load(frame)
    command("erase", "credit", *range(10))
    with project.store() as store:
        drawn = background.draw(store, load(project.config).model("credit"), ExplainSpec(background=30))
    assert sorted(drawn["income"].to_pylist()) == sorted(frame.income[10:])


def test_bad_input_changes_nothing(project, command):
    for words, said in (
        (("erase", "credti", "loan-a"), "Did you mean 'credit'?"),
        (("erase", "credit", "loan-a", "--who", " "), "--who"),
        (("holds", "place", "credit", "--reason", ""), "--reason"),
        (("holds", "release", 7, "--reason", "Closed"), "No hold 7"),
    ):
        result = command(*words)
        assert (result.exit_code, said in result.stderr) == (2, True)
    assert len(held(project)) == 5
    project.config.write_text(project.config.read_text().replace('"25mo"', '"25min"'))
    assert "retention.personal_data" in command("expire").stderr
