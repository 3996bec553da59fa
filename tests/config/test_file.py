import pytest

from governance.config import load
from governance.errors import InputError


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ({"model": 'windw = "1d"'}, "models.credit: unknown key 'windw'. Did you mean 'window'?"),
        ({"model": 'window = "daily"'}, "models.credit.window: 'daily' is not a length of time"),
        ({"model": 'window = "0d"'}, "the shortest window is 1h"),
        ({"model": 'timezone = "Mars/Olympus"'}, "models.credit.timezone"),
        ({"model": "threshold = 50"}, "threshold must lie from 0 to 1"),
        ({"columns": 'version = "channel"'}, "column 'channel' is named twice"),
        ({"reference": "{ start = 2026-02-01, end = 2026-01-01 }"}, "must end after it starts"),
        ({"reference": "{ start = 2026-02-01, ende = 2026-03-01 }"}, "Did you mean 'end'?"),
        ({"rest": '[store]\nurl = "${NOT_SET_ANYWHERE}"'}, "NOT_SET_ANYWHERE is not set"),
        ({"rest": "oops"}, "cannot be read as TOML"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(project, lines, message):
    with pytest.raises(InputError) as error:
        load(project.configure(**lines).config)
    assert message in str(error.value)
    assert "governance.toml" in str(error.value)


def test_paths_are_relative_to_the_file(project):
    config = load(project.configure().config)
    assert config.store.url.get_secret_value() == f"sqlite:///{project.folder / 'governance.db'}"
    assert config.model("credit").source.url.get_secret_value() == f"sqlite:///{project.folder / 'events.db'}"
    assert config.reports.dir == project.folder / "reports"


def test_a_password_shows_nowhere(project, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    text = project.configure().config.read_text().replace("sqlite:///events.db", "postgresql://me:${SECRET}@db/x")
    project.config.write_text(text)
    model = load(project.config).model("credit")
    assert "hunter2" in model.source.url.get_secret_value()
    assert "hunter2" not in repr(model) + str(model.settings())
