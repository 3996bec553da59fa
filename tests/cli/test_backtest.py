import json

from tests.alerts.timeline import Timeline, shifted, stream
from tests.project import day


def test_a_backtest_raises_what_a_run_would_and_leaves_nothing_behind(cli, project):
    project.load(shifted(stream(20)))
    before = set(project.folder.iterdir())
    words = "backtest", "credit", "--config", project.config, "--as-of", day(20)
    result, text = json.loads(cli(*words, "--json").stdout), cli(*words).stdout
    assert set(project.folder.iterdir()) == before
    assert (result["windows"], result["messages"]) == (6, 1)
    assert [each["summary"] for each in result["incidents"]] == [each.summary for each in Timeline(project).until(20)]
    (shift,) = (each for each in result["detectable"] if (each["metric"], each["column"]) == ("location", "age"))
    assert 0.15 < shift["in_time"] < shift["at_once"] < 0.6
    assert "would have raised 1 incident and 1 message" in text
    assert "Observed / expected" in text


def test_a_backtest_of_nothing_does_not_pass(cli, project):
    result = cli("backtest", "credit", "--config", project.load(stream(15)).config, "--as-of", day(10))
    assert (result.exit_code, "nothing to replay" in result.stdout) == (4, True)
