import sqlite3
from contextlib import closing
from datetime import timedelta

import pandas as pd
import pytest

from governance import config, demo
from governance.demo import folder
from governance.demo.credit import Lending
from governance.errors import InputError
from governance.stats.calibration import calibration_line, ece, in_the_large
from governance.stats.ranking import auc
from governance.stats.tally import Tally


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return demo.build(tmp_path_factory.mktemp("demo") / "new" / "folder")


@pytest.fixture(scope="module")
def models(built):
    return config.load(built.config).models


@pytest.fixture(scope="module")
def events(built, models):
    with closing(sqlite3.connect(built.config.parent / "events.db")) as database:
        return {
            name: pd.read_sql(f"SELECT * FROM {model.source.table}", database, parse_dates="scored_at")
            for name, model in models.items()
        }


@pytest.fixture
def few_events(monkeypatch):
    """Skip the simulation where only the folder is under test."""
    events = pd.DataFrame({"scored_at": pd.to_datetime(["2026-01-05 12:00"]), "p_default": 0.5})
    monkeypatch.setattr(folder, "_simulate", lambda: (Lending(None, events, events), events))


def split(events, day):
    return events[events.scored_at < day], events[events.scored_at >= day]


def test_the_configuration_describes_the_events(built, models, events):
    for name, model in models.items():
        assert set(model.layout().kinds) == set(events[name].columns)
        assert model.reference.end - model.reference.start == timedelta(days=56)
        days = pd.date_range(model.reference.start, built.as_of.date(), inclusive="left")
        assert list(events[name].scored_at.dt.floor("D").unique()) == list(days)


@pytest.mark.parametrize(("name", "healthy_until"), [("credit", "2026-05-11"), ("card_fraud", "2026-05-25")])
def test_a_healthy_model_is_calibrated_and_useful(models, events, name, healthy_until):
    healthy, _ = split(events[name].dropna(subset=models[name].columns.label), healthy_until)
    tally = Tally.of(healthy[models[name].columns.label], healthy[models[name].columns.score])
    assert calibration_line(tally).slope.value == pytest.approx(1, abs=0.05)
    assert in_the_large(tally).value == pytest.approx(0, abs=0.05)
    assert ece(tally) < 0.005
    assert auc(tally).value > 0.7


def test_a_new_channel_appears_when_the_demo_says(built, events):
    before, after = split(events["credit"], "2026-04-07")
    assert "2026-04-07" in built.planted[0]
    assert "partner" not in set(before.channel)
    assert (after.channel == "partner").mean() == pytest.approx(0.15, abs=0.01)


def test_incomes_go_missing_when_the_demo_says(built, events):
    before, after = split(events["credit"], "2026-04-23")
    assert "2026-04-23" in built.planted[1]
    assert (before.income.isna().mean(), after.income.isna().mean()) == pytest.approx((0.02, 0.30), abs=0.01)


def test_defaults_rise_unseen_by_the_model_when_the_demo_says(built, events):
    before, after = split(events["credit"], "2026-05-11")
    assert "2026-05-11" in built.planted[2]
    assert after.p_default.mean() == pytest.approx(before.p_default.mean(), rel=0.03)
    assert after.defaulted.mean() > 1.35 * before.defaulted.mean()


@pytest.mark.usefixtures("few_events")
def test_a_second_demo_replaces_the_first_and_leaves_other_files(tmp_path):
    first = demo.build(tmp_path)
    (tmp_path / "reports").mkdir()
    for name in ("governance.db", "governance.db-wal", "reports/index.html", "notes.txt"):
        (tmp_path / name).write_text("old")
    assert demo.build(tmp_path) == first
    assert {path.stem for path in tmp_path.glob("[!.]*")} == {
        "events",
        "credit",
        "credit_training",
        "governance",
        "notes",
    }
    assert not (tmp_path / "governance.db").exists()


@pytest.mark.parametrize("target", [".", "governance.toml"])
def test_someone_elses_files_are_left_alone(tmp_path, target):
    (tmp_path / "governance.toml").write_text("mine")
    with pytest.raises(InputError, match="new or empty folder"):
        demo.build(tmp_path / target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
