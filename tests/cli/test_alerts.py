import json
import shutil

import pytest

from tests.alerts.timeline import Timeline, shifted, stream
from tests.project import Project, day


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("troubled")
    Timeline(Project(folder)).until(18, shifted(stream(18)))
    return folder


@pytest.fixture
def alerts(cli, troubled, project):
    shutil.copytree(troubled, project.folder, dirs_exist_ok=True)
    return lambda *words: cli("alerts", *words, "--config", project.config)


def test_list_prints_the_promised_fields(alerts):
    (incident,) = json.loads(alerts("list", "--json").stdout)
    promised = {"id": 1, "model": "credit", "checks": ["drift"], "columns": ["age"], "severity": "warning"}
    promised |= {
        "state": "open",
        "first_window": f"{day(16)}T00:00:00+00:00",
        "last_window": f"{day(17)}T00:00:00+00:00",
    }
    assert promised.items() <= incident.items()
    assert incident["summary"] in alerts("list").stdout


def test_each_response_is_kept_with_who_and_why(alerts):
    assert "acknowledged" in alerts("ack", 1, "--who", "risk").stdout
    assert "snoozed until 2999-01-01" in alerts("snooze", 1, "--until", "2999-01-01", "--reason", "Campaign").stdout
    assert alerts("snooze", 1, "--for", "3d", "--reason", "Shorter").exit_code == 0
    assert json.loads(alerts("resolve", 1, "--reason", "Fixed", "--who", "ops", "--json").stdout)["state"] == "resolved"
    steps = json.loads(alerts("show", 1, "--json").stdout)["steps"]
    assert [step["kind"] for step in steps] == ["opened", "acknowledged", "snoozed", "snoozed", "resolved"]
    assert (steps[1]["who"], steps[2]["why"]) == ("risk", "Campaign")
    assert "resolved by ops. Fixed" in alerts("show", 1).stdout
    assert (alerts("list", "--json").stdout.strip(), len(json.loads(alerts("list", "--all", "--json").stdout))) == (
        "[]",
        1,
    )
    assert "already resolved" in alerts("ack", 1).stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["ack", 9], "no incident 9"),
        (["show", 10**30], "no incident"),
        (["ack", 1, "--who", " "], "--who"),
        (["resolve", 1], "--reason"),
        (["resolve", 1, "--reason", " "], "Give a reason"),
        (["snooze", 1, "--reason", "x"], "--for"),
        (["snooze", 1, "--reason", "x", "--for", "soon"], "not a length of time"),
        (["snooze", 1, "--reason", "x", "--for", "9999y"], "--for"),
        (["snooze", 1, "--reason", "x", "--until", "2020-01-01"], "must end in the future"),
        (["list", "--model", "credt"], "Did you mean 'credit'?"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(alerts, project, words, complaint):
    result = alerts(*words)
    assert (result.exit_code, complaint in result.stderr) == (2, True)
    assert project.sql("SELECT kind FROM incident_steps") == [("opened",)]


def test_the_report_shows_the_incident_and_a_reason_as_text(alerts, project):
    alerts("ack", 1, "--reason", "<b>Looking</b>")
    page = project.run(18).models[0].report.read_text()
    section = page[page.index('<section id="incidents">') :].split("</section>")[0]
    assert "Drift in age" in section
    assert "&lt;b&gt;Looking" in section
