import pytest

from governance.checks import limits
from governance.config import Model
from governance.config.file import parse
from governance.errors import InputError
from governance.findings import Finding, Status
from tests.alerts.timeline import Timeline, shifted, stream
from tests.project import day

POLICY = {"metric": "psi", "warn_above": 0.1, "breach_above": 0.25}


def held(limit=POLICY, **finding):
    model = parse(Model, {"columns": {"score": "p", "numeric": ["age"]}, "limits": [limit]}, origin="")
    given = {"check": "drift", "metric": "psi", "column": "age", "n": 500} | finding
    return limits.applied([Finding(**given)], model)[0].status


@pytest.mark.parametrize(
    ("finding", "status"),
    [
        ({"value": 0.1}, "ok"),
        ({"value": 0.11}, "warn"),
        ({"value": 0.26}, "breach"),
        ({"value": 0.26, "n": 99}, "insufficient_data"),
        ({"value": 0.26, "provisional": True}, "insufficient_data"),
        ({"value": 0.26, "segment": "region=north"}, "info"),
        ({"value": 0.26, "metric": "ks"}, "info"),
        ({"value": 0.0, "status": Status.BREACH}, "breach"),
        ({"value": None, "status": Status.ERROR}, "error"),
    ],
)
def test_the_worse_of_the_fixed_and_the_judged_verdict_stands(finding, status):
    assert held(**finding) == status


def test_a_limit_can_be_a_floor_or_hold_for_some_columns():
    assert held({"metric": "auc", "breach_below": 0.7}, check="performance", metric="auc", value=0.69) == "breach"
    assert held(POLICY | {"columns": ["p"]}, value=1.0) == "info"


@pytest.mark.parametrize(
    ("limit", "complaint"),
    [
        (POLICY | {"metric": "PSI"}, "Did you mean 'psi'"),
        (POLICY | {"columns": ["agee"]}, "Did you mean 'age'"),
        (POLICY | {"warn_above": 0.3}, "must rise"),
        ({"metric": "psi"}, "at least one"),
    ],
)
def test_a_limit_that_could_never_hold_is_refused(limit, complaint):
    with pytest.raises(InputError, match=complaint):
        held(limit, value=0.0)


def test_a_misspelt_limit_stops_a_run_before_anything_is_stored(cli, project):
    project.load(stream(15)).configure(model='limits = [{ metric = "pis", breach_above = 0.25 }]')
    assert cli("validate", "--config", project.config).exit_code == 2
    assert cli("run", "--config", project.config, "--as-of", day(15)).exit_code == 2
    assert not (project.folder / "governance.db").exists()


def test_a_fixed_limit_opens_an_incident_that_resolves_once_it_is_kept(project):
    project.load(shifted(stream(28, per_day=3_000), by=0.11, last=17))
    project.configure(model='limits = [{ metric = "wasserstein", columns = ["age"], breach_above = 0.085 }]')
    (incident,) = Timeline(project).until(28)
    assert "above the fixed limit of 0.085" in incident.summary
    assert incident.state == "resolved"
