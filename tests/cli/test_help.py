import pytest

from tests.project import events


@pytest.mark.parametrize("group", [[], ["alerts"], ["holds"], ["users"]])
def test_no_description_of_a_command_is_cut_short(cli, group):
    commands = cli(*group, "--help").stdout.partition("Commands:")[2]
    assert commands
    assert "..." not in commands


def test_init_replaces_a_file_only_when_forced(cli, project):
    events().to_csv(source := project.folder / "events.csv", index=False)
    project.config.write_text("mine")
    assert "--force" in cli("init", source, "--config", project.config).stderr
    assert project.config.read_text() == "mine"
    assert cli("init", source, "--config", project.config, "--force").exit_code == 0
    assert "[models.events]" in project.config.read_text()
