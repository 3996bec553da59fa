"""What must hold of any events: how they are ordered, cut and stored changes no finding, and summaries add."""

import tomllib
from dataclasses import is_dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise, takewhile
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from scipy.special import softmax

from governance import sources
from governance.config import Model, SourceSpec
from governance.events import Kind, Layout
from governance.sources import reading
from governance.summaries.algebra import total
from governance.summaries.scan import scan
from governance.summaries.stages import of_inputs, of_outcomes
from governance.summaries.survey import survey
from governance.windows import Calendar, Length
from tests.project import Project, day, events

MODELS = {
    "binary": """
        threshold = 0.5
        adverse = "high"
        columns = { ALL, score = "score", label = "label", protected = ["region"] }
    """,
    "regression": """
        task = "regression"
        interval_level = 0.9
        columns = { ALL, score = "guess", label = "amount", lower = "low", upper = "high" }
    """,
    "multiclass": """
        task = "multiclass"
        columns = { ALL, scores = { a = "p_a", b = "p_b", c = "p_c" }, label = "pet" }
    """,
}
ALL = (
    'id = "event_id", time = "scored_at", numeric = ["income", "age"], '
    'categorical = ["channel"], segments = ["channel"]'
)


def untidy(seed):
    """Return events with gaps, ties, repeated ids, a shifted last day, and few enough digits for any format."""
    frame, rng = events(days=4, per_day=400, seed=seed), np.random.default_rng([seed, 1])
    n, guess = len(frame), 10 + 2 * frame.income
    chances = softmax(np.c_[frame.income, frame.age, np.zeros(n)], axis=1)
    frame = frame.assign(
        score=frame.score.round(2),
        income=(frame.income + (frame.day == 3)).mask(rng.random(n) < 0.05),
        label=frame.label.mask(rng.random(n) < 0.02),
        channel=frame.channel.replace({"web": "NA", "phone": "007"}).mask(rng.random(n) < 0.05),
        region=rng.choice(["north", "süd"], n),
        **{"guess": guess, "amount": guess + rng.normal(size=n), "low": guess - 1.645, "high": guess + 1.645},
        **dict(zip(("p_a", "p_b", "p_c"), chances.T, strict=True)),
        pet=np.array(list("abc"))[(rng.random((n, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)],
    )
    frame = pd.concat([frame, frame.sample(20, random_state=seed).assign(age=0.5)], ignore_index=True)
    return frame.round(dict.fromkeys(frame.select_dtypes("float"), 6))


EVENTS = untidy(0)


def findings(folder, source):
    """Run all three models, with a sample so small that it has to choose among the rows."""
    project = Project(folder)
    shared = f"source = {{ {source} }}\nreference = {{ start = {day(0)}, end = {day(3)} }}\nsample = 150"
    project.config.write_text("".join(f"[models.{n}]\n{shared}{own.replace('ALL', ALL)}" for n, own in MODELS.items()))
    project.run(4)
    with project.store() as store, store.reading() as connection:
        found = pd.read_sql("SELECT * FROM current_findings", connection).drop(columns=["id", "run_id"])
    return found.set_index(["model", "check_name", "metric", "column_name", "segment", "class_label"]).sort_index()


def of_parquet(folder, frame):
    frame.to_parquet(folder / "events.parquet")
    return findings(folder, 'path = "events.parquet"')


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    found = of_parquet(tmp_path_factory.mktemp("plain"), EVENTS)
    assert {"fairness", "intervals", "calibration", "performance", "drift"} <= set(found.index.unique("check_name"))
    assert found.reset_index().groupby("model").segment.count().min() > 0
    assert "error" not in set(found.status)
    return found


def assert_same(left, right):
    pd.testing.assert_frame_equal(left, right, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("order", ["shuffled", "by outcome"])
def test_row_order_changes_no_finding(tmp_path, plain, order):
    frame = EVENTS.sample(frac=1, random_state=1) if order == "shuffled" else EVENTS.sort_values(["label", "channel"])
    assert_same(of_parquet(tmp_path, frame), plain)


def test_batch_size_changes_no_finding(tmp_path, monkeypatch, plain):
    monkeypatch.setattr(reading, "BATCH_ROWS", 97)
    assert_same(of_parquet(tmp_path, EVENTS), plain)


def _as_a_spreadsheet_saves_it(frame, path):
    spelt = frame.assign(label=frame.label.map({0: "No", 1: "Yes"})).rename(columns=lambda name: name.upper())
    text = spelt.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S", index=False, lineterminator="\r\n")
    path.write_bytes(f"Scores, January\r\n\r\n{text};;\r\n".encode("utf-8-sig"))


WRITERS = {
    "events.csv": _as_a_spreadsheet_saves_it,
    "events.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "events.xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_kind_of_file_changes_no_finding(tmp_path, plain, name):
    WRITERS[name](EVENTS, tmp_path / name)
    assert_same(findings(tmp_path, f'path = "{name}"'), plain)


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql", "mariadb"])
def test_the_database_changes_no_finding(tmp_path, new_database, plain, dialect):
    url = new_database(dialect)
    exact = {"income": sa.Numeric(12, 6), "score": sa.Numeric(10, 5)}
    EVENTS.to_sql("events", sa.create_engine(url, poolclass=sa.NullPool), index=False, dtype=exact)
    assert_same(findings(tmp_path, f'url = "{url}", table = "events"'), plain)


def cells(summary, place=()):
    """Yield each number or array of a summary, with its place."""
    if place[-1:] == ("bands",):  # these are merged by rank, so only their totals are exact
        yield place, [np.sum(each) for each in (summary.counts, summary.predictions, summary.errors, summary.squared)]
    elif is_dataclass(summary) or isinstance(summary, dict):
        for key, part in (summary if isinstance(summary, dict) else vars(summary)).items():
            yield from cells(part, (*place, key))
    elif summary is not None:
        yield place, summary


@pytest.mark.parametrize("task", MODELS)
def test_summaries_add_however_the_events_are_cut(task):
    model = Model.model_validate(tomllib.loads(MODELS[task].replace("ALL", ALL)))
    frame = EVENTS.drop_duplicates("event_id").sample(frac=1, random_state=2)

    def read(part):
        return sources.read(sources.from_frame(part), model.layout())

    grids = survey(read(frame), model).grids

    def summaries(part):
        (cohort,) = scan(lambda: read(part), model, [], grids.get)
        inputs = replace(of_inputs(cohort, model, grids.get)[None], dependence=None)  # that is of a sample
        return {"inputs": inputs, "outcomes": of_outcomes(cohort, model)[None]}

    cuts = [0, *np.sort(np.random.default_rng(3).choice(range(300, 1_300, 300), 2, replace=False)), len(frame)]
    added = total(summaries(frame[start:end]) for start, end in pairwise(cuts))
    whole, parts = dict(cells(summaries(frame))), dict(cells(added))
    assert whole.keys() == parts.keys()
    for place, value in whole.items():
        assert parts[place] == pytest.approx(value, rel=1e-9, abs=1e-9, nan_ok=True), place


@pytest.mark.parametrize("seed", range(6))
def test_every_event_is_read_in_exactly_one_window(tmp_path, seed):
    rng = np.random.default_rng(seed)
    zone = ZoneInfo(["Europe/London", "America/Sao_Paulo", "Australia/Lord_Howe"][seed % 3])
    start = datetime(2018, *[(10, 26), (11, 2), (10, 4)][seed % 3], tzinfo=UTC)  # the clocks are about to change
    calendar, span = Calendar(Length.parse("6h" if seed < 3 else "1d"), zone), timedelta(days=5)
    windows = list(takewhile(lambda window: window.start < start + span, calendar.since(start)))
    edges = [edge for window in windows for edge in (window.start, window.end - timedelta(microseconds=1))]
    times = [*edges, *(start + span * share for share in rng.random(200))]
    written = [time.astimezone(zone if rng.random() < 0.5 else UTC).isoformat() for time in times]
    Project(tmp_path).load(pd.DataFrame({"n": range(len(times)), "at": written}))
    source = sources.open_source(SourceSpec(url=f"sqlite:///{tmp_path / 'events.db'}", table="events"))
    layout = Layout({"n": Kind.NUMBER, "at": Kind.TIME}, "at", zone)
    read = [(n, w) for w in windows for batch in sources.read(source, layout, w) for n in batch["n"].to_pylist()]
    assert sorted(read) == [(n, calendar.holding(time)) for n, time in enumerate(times)]
