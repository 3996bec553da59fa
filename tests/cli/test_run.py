import json
import subprocess
import sys

import pandas as pd
import pytest

from governance import databases
from tests.project import day, events


def test_nba_goes_from_init_to_the_same_findings_on_every_database(cli, public_data, new_database, tmp_path):
    games = pd.read_csv(public_data / "fte_nba_games.csv.gz", parse_dates=["date"])
    found = {}
    for dialect in ("sqlite", "postgresql", "mariadb"):
        url, config = new_database(dialect), ("--config", tmp_path / dialect / "governance.toml")
        engine = databases.engine(url)
        games.to_sql("games", engine, index=False)
        engine.dispose()
        assert cli("init", url, "--table", "games", "--name", "nba", *config).exit_code == 0
        assert cli("validate", *config).exit_code == 0
        first, second = (json.loads(cli("run", "--as-of", "2022-07-01", "--json", *config).stdout)[0] for _ in "12")
        assert first["evaluated"] > 12
        assert second["evaluated"] == 0
        assert cli("report", "nba", *config).stdout.strip() == first["report"]
        found[dialect] = pd.DataFrame(json.loads(cli("results", "nba", "--json", *config).stdout))
    pd.testing.assert_frame_equal(found["sqlite"], found["postgresql"], rtol=1e-9)
    pd.testing.assert_frame_equal(found["sqlite"], found["mariadb"], rtol=1e-9)


def test_the_exit_status_tells_health_from_breach_from_not_knowing(cli, project):
    frame = events()
    project.load(frame.assign(income=frame.income + 2 * (frame.day == 16)))
    statuses = [cli("run", "--config", project.config, "--as-of", day(n)).exit_code for n in (10, 14, 16, 17, 17)]
    assert statuses == [4, 0, 0, 3, 3]


def test_results_can_be_narrowed_to_a_check_and_a_window(cli, project):
    project.load(events()).run()
    result = cli("results", "credit", "--config", project.config, "--check", "drift", "--window", day(15), "--json")
    assert {(f["check"], f["window_start"]) for f in json.loads(result.stdout)} == {
        ("drift", f"{day(15)}T00:00:00+00:00")
    }
    assert "The median of income" in cli("results", "credit", "--config", project.config).stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "--as-of", "yesterday"], "--as-of must be a date"),
        (["run", "--model", "credt"], "Did you mean 'credit'?"),
        (["results", "credit"], "There is no store"),
        (["init", "events.csv"], "already exists"),
    ],
)
def test_bad_usage_exits_2_and_writes_nothing(cli, project, words, message):
    result = cli(*words, "--config", project.load(events()).config)
    assert result.exit_code == 2
    assert message in result.stderr
    assert {path.name for path in project.folder.iterdir()} == {"events.db", "governance.toml"}


def test_one_failing_model_does_not_stop_another(cli, project):
    text = project.load(events()).config.read_text()
    project.config.write_text(text.replace("credit", "broken").replace('"events"', '"nowhere"') + text)
    result = cli("run", "--config", project.config, "--as-of", day(17), "--json")
    assert [(m["model"], m["evaluated"]) for m in json.loads(result.stdout)] == [("broken", 0), ("credit", 3)]
    assert result.exit_code == 2


def test_two_processes_evaluate_each_window_once(project):
    command = [sys.executable, "-m", "governance", "run", "--config", project.load(events()).config, "--as-of", day(17)]
    both = [subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE) for _ in range(2)]
    assert sorted(json.loads(process.communicate()[0])[0]["evaluated"] for process in both) == [0, 3]
    assert project.sql("SELECT count(*) FROM runs WHERE stage = 'inputs'") == [(3,)]


def test_help_imports_nothing_heavy():
    code = "import sys, governance.cli; print({'numpy', 'pydantic', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
