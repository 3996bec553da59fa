import json
import re
from datetime import timedelta
from html import unescape

import pytest

from governance.config import load
from governance.pipeline import nightly
from governance.reports import story
from governance.store import findings, runs
from governance.store.verification import verify
from tests.pipeline.delivery.parts import midnight
from tests.project import day, events
from tests.web.parts import MARKUP, submit


def test_the_api_gives_what_the_command_line_does(cli, bank):
    client = bank.visit()
    submit(client, "/incidents/1", response="resolved", why="Planned")
    for address, words in {
        "/api/findings/credit": ["results", "credit"],
        f"/api/findings/credit?check=drift&window={day(15)}": [
            "results",
            "credit",
            "--check=drift",
            "--window",
            day(15),
        ],
        f"/api/findings/credit?window={day(99)}": ["results", "credit", "--window", day(99)],
        "/api/incidents": ["alerts", "list"],
        "/api/incidents?all=true": ["alerts", "list", "--all"],
    }.items():
        assert client.get(address).json == json.loads(cli(*words, "--json", "--config", bank.project.config).stdout)
    assert client.post("/api/incidents").status_code == 405


def test_findings_are_sent_in_pieces_that_make_one_array(bank, monkeypatch):
    whole = bank.visit().get("/api/findings/credit?check=drift").json
    monkeypatch.setattr("governance.web.api._BATCH", 1)
    assert bank.visit().get("/api/findings/credit?check=drift").json == whole != []


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])
def test_the_overview_tells_what_all_the_findings_do(bank, new_database, dialect):
    bank.project.configure(rest=f'[store]\nurl = "{new_database(dialect)}"')
    for days in (15, 17):
        bank.now = midnight(days)
        nightly.run(load(bank.project.config), clock=lambda: bank.now)
        with bank.project.store() as store, store.reading() as connection:
            told = story.tell(
                [finding for _, finding in findings.of_runs(connection, runs.holding(connection, "credit"))]
            )
        (model,) = bank.visit().get("/api/models").json
        assert (model["status"], model["headline"], model["lapse"]) == (told.status, told.headline, None)
    assert model["status"] == "breach"
    assert bank.visit().get("/models/credit").status_code == 200


def test_a_good_verdict_is_not_shown_as_good_once_it_is_out_of_date(bank):
    bank.project.sql("UPDATE findings SET status = 'ok'")
    for hours, late in ((24.5, False), (1, True)):
        bank.now += timedelta(hours=hours)
        (model,) = bank.visit().get("/api/models").json
        assert (model["status"], "due on 23 Jan 2026" in (model["lapse"] or "")) == (
            "insufficient_data" if late else "ok",
            late,
        )
        for page in (bank.visit().get(address).text for address in ("/", "/models/credit")):
            assert ("Out of date</span>" in page) == late


def test_a_source_that_is_down_is_an_error_on_the_overview_and_in_the_index(bank):
    bank.project.sql("UPDATE findings SET status = 'ok'")
    (bank.project.folder / "events.db").unlink()
    outcome = nightly.run(load(bank.project.config), clock=lambda: bank.now)
    for page in (bank.visit().get("/").text, outcome.index.read_text()):
        assert "Its source cannot be opened. 1 run in a row failed" in page
        assert ('"badge error"' in page, '"badge ok"' in page) == (True, False)


@pytest.mark.parametrize("days", [0, 16])
def test_every_link_works_whatever_a_model_is_called(bank, days):
    name, frame = f"a/b {MARKUP} ü?#%", events(days=16, per_day=100)
    config = bank.project.load(frame.assign(income=frame.income + 3 * (frame.day == 15))).configure().config
    config.write_text(config.read_text().replace("models.credit", f'models."{name}"'))
    nightly.run(load(config), clock=lambda: midnight(days))
    client, seen, waiting = bank.visit(), set(), {"/"}
    while waiting:
        seen.add(address := waiting.pop())
        answer = client.get(address)
        assert (answer.status_code, MARKUP in answer.text) == (200, False), address
        links = {unescape(link).partition("#")[0] for link in re.findall(r'href="(/[^"]*)"', answer.text)}
        waiting |= {link for link in links - seen if "format=" not in link and link != "/decisions"}
    assert {address.split("/")[1] for address in seen} >= {"models", *(["windows", "periods"] if days else [])}


def test_history_is_paged_without_a_gap(bank, monkeypatch):
    monkeypatch.setattr("governance.web.history._PAGE", 2)
    client = bank.visit()
    first = client.get("/models/credit").text
    second = client.get(unescape(re.search(r'href="([^"#]*)#windows">Older', first)[1])).text
    days = [re.findall(r'<th scope="row"><a href="/windows[^>]*>(\d+) Jan', page) for page in (first, second)]
    assert days == [["21", "20"], ["19"]]
    assert (">Newer<" in second, ">Older<" in second) == (True, False)


def test_a_messages_link_leads_to_its_report(bank):
    answer = bank.visit().get(f"/reports/credit/{day(15)}.html", follow_redirects=True)
    assert "<title>credit: model health, 20 Jan 2026</title>" in answer.text
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]


def test_responses_are_recorded_under_the_users_name(bank):
    client = bank.visit("validator")
    submit(client, "/incidents/1", response="resolved", why=" ")
    assert "Give a reason" in client.get("/incidents/1").text
    submit(client, "/incidents/1", response="acknowledged", why="")
    submit(client, "/incidents/1", response="snoozed", why=MARKUP, **{"for": "3 days"})
    assert "Snoozed until 25 Jan 2026" in client.get("/incidents").text
    submit(client, "/incidents/1", response="resolved", why="A new channel")
    assert MARKUP not in client.get("/incidents/1").text
    steps = bank.project.sql("SELECT kind, why FROM incident_steps WHERE who = 'validator' ORDER BY id")
    assert steps == [("acknowledged", ""), ("snoozed", MARKUP), ("resolved", "A new channel")]
    with bank.project.store() as store:
        assert verify(store).problems == []


def test_a_periods_figures_can_be_downloaded(bank):
    client = bank.visit()
    table, figures = (client.get(f"/periods/credit?period=2026-01&format={kind}") for kind in ("csv", "json"))
    assert table.headers["Content-Disposition"] == "attachment; filename=credit-2026-01.csv"
    assert "brier" in table.text
    assert "brier" in json.dumps(figures.json)


def test_an_unknown_event_gets_a_sentence_and_the_attempt_is_recorded(bank):
    answer = submit(bank.visit("officer"), "/decisions", model="credit", event=MARKUP)
    assert (answer.status_code, 'role="alert"' in answer.text, MARKUP in answer.text) == (422, True, False)
    ((who, subject),) = bank.project.sql("SELECT who, subject FROM activity WHERE action = 'explain failed'")
    page = bank.visit("reader").get("/activity").text
    assert (who, "Explain failed" in page, subject in page) == ("officer", True, False)


def test_a_sign_off_needs_a_name_even_without_sign_in(bank):
    client, decision = bank.visit(), {"role": "Validator", "decision": "approved", "comment": ""}
    address = submit(client, "/periods/credit?period=2026-01", period="2026-01").location
    submit(client, address, name=" ", **decision)
    assert "needs the name" in client.get(address).text
    submit(client, address, name="A. Validator", **decision)
    assert bank.project.sql("SELECT who FROM sign_offs") == [("A. Validator (not signed in)",)]


def test_a_bad_request_gets_a_sentence(bank):
    client = bank.visit()
    for address, status, words in [
        ("/nowhere", 404, "not found"),
        ("/models/credt", 404, "There is no model"),
        ("/models/credit?until=soon", 400, "must be a date"),
        ("/models/credit?until=0001-01-01T00:00%2B10:00", 400, "in the years 1900 to 2999"),
        ("/windows/credit?at=2020-01-01", 400, "no window at"),
        ("/windows/credit?format=csv", 400, "The formats are"),
        ("/reports/../2026-01-21.html", 404, "No model has a report"),
        ("/periods/credit?period=2026-Q5", 400, "2026-Q5"),
        ("/issued/99999999999999999999/credit", 400, "no issued report"),
        ("/incidents/99999999999999999999", 400, "no incident"),
        ("/incidents?model=%00", 400, "null character"),
        ("/api/findings/credit?check=drfit", 400, "Did you mean 'drift'?"),
    ]:
        answer = client.get(address)
        assert (answer.status_code, words in answer.text) == (status, True), address
    assert submit(client, "/incidents/1", response="resolved", why="x" * 70_000).status_code == 413
    assert submit(client, "/incidents/1", response="deleted", why="x").status_code == 400


def test_a_store_that_fails_gets_a_sentence(bank):
    client = bank.visit()
    bank.project.sql("DROP TABLE attempts")
    answer = client.get("/")
    assert (answer.status_code, "keeps what it had" in answer.text) == (503, True)
