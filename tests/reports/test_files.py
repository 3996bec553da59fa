from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from governance import disk
from governance.config import Config, parse
from governance.errors import GovernanceError
from governance.findings import Finding, Status
from governance.reports import files, hindsight, window
from governance.runs import Result
from governance.store import Store, findings, references, runs, settings
from governance.windows import Window

MODEL = {
    "source": {"path": "events.csv"},
    "reference": {"path": "before.csv"},
    "columns": {"time": "t", "score": "p", "numeric": ["x"]},
}


@pytest.fixture
def config(tmp_path):
    return parse(Config, {"models": {"idle": MODEL, "credit": MODEL}}, origin="test", folder=tmp_path)


@pytest.fixture
def store(new_database, compared, run_of):
    """A hundred days of the credit model, of which the last five breach."""
    report, now = compared({"x": [1] * 20}, {"x": [2] * 20}), datetime(2027, 1, 1, tzinfo=UTC)
    with Store(new_database("sqlite")) as store:
        with store.writing() as connection:
            settings.record(connection, "credit", {}, now)
            references.save(connection, "credit", "", report.reference, now)
            for day in range(100):
                run = run_of(day, Status.BREACH if day >= 95 else Status.OK)
                found = (
                    Finding("drift", "location", day, "It rose.", run.status, "x"),
                    Finding("drift", "psi", 0.1, column="x"),
                )
                run_id = runs.save(connection, run, Result(found, report.summaries, {}), now)
                findings.save(connection, replace(run, id=run_id), found)
        yield store


def test_history_is_the_last_ninety_windows_of_what_is_drawn(store, config, run_of):
    with store.reading() as connection:
        report = window.load(connection, config.model("credit"), run_of(97).window.start + timedelta(hours=5))
    assert report.window == run_of(97).window
    assert [(f.metric, f.value) for _, f in report.history] == [("location", day) for day in range(8, 98)]
    assert list(hindsight.since(report).values()) == ["4 Jun 2026"]


def test_the_index_links_the_latest_report_and_admits_an_idle_model(store, config):
    assert files.write_window(store, config, config.model("idle")) is None
    assert files.write_window(store, config, config.model("credit")) == config.reports.dir / "credit/2026-06-08.html"
    index = files.write_index(store, config).read_text(encoding="utf-8")
    assert 'href="credit/2026-06-08.html"' in index
    assert "In breach in 5 of the last 30 windows" in index
    assert index.index("drift in x") < index.index("No window has been evaluated yet.")


def test_models_get_safe_and_distinct_folders(config, run_of):
    names = ["a-b", "a/b", "a b", "A-B", "..", "", "index.html", "nul", "信用", "x" * 300]
    models = [config.model("credit").model_copy(update={"name": name}) for name in names]
    folders = {str(files.location(model, run_of(0).window).parent).lower() for model in models}
    assert len(folders) == len(names)
    assert all(folder != "nul" and len(folder) < 80 and not set(folder) & set("./\\ ") for folder in folders)


def test_the_hour_that_happens_twice_gets_two_files(config):
    model = config.model("credit").model_copy(update={"timezone": ZoneInfo("Europe/London")})
    starts = [datetime(2026, 10, 25, hour, tzinfo=UTC) for hour in (0, 1)]
    names = [files.location(model, Window(start, start + timedelta(hours=1))).name for start in starts]
    assert names == ["2026-10-25T0100+0100.html", "2026-10-25T0100+0000.html"]


def test_a_failed_write_is_one_message_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "report.html").mkdir()
    with pytest.raises(GovernanceError, match=r"report\.html cannot be written"):
        disk.write(tmp_path / "report.html", "text")
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
