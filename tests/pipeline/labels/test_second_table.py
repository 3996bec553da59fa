import pandas as pd
import pytest
import sqlalchemy as sa

from governance.errors import InputError
from tests.project import Project, day, events

FRAME = events(days=16, per_day=150)
JOINED = 'labels = { table = "outcomes" }'


def outcomes(project):
    found = project.findings("metric in ('observed_expected', 'slope', 'brier', 'auc', 'sd_ratio')")
    return found.drop(columns="revision").reset_index(drop=True)


def apart(project, labels, settings=JOINED):
    return project.load(FRAME.drop(columns="label")).load(labels, "outcomes").configure(settings)


@pytest.fixture(scope="module")
def inline(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("inline")).load(FRAME)
    project.run(16)
    return outcomes(project)


def test_a_second_table_gives_what_a_column_gives_whatever_its_order_and_type_of_id(project, inline):
    labels = pd.DataFrame({"loan": FRAME.event_id.astype(str), "label": FRAME.label.map({1: "yes", 0: "no"})})
    apart(project, labels[::-1], 'labels = { table = "outcomes", id = "loan" }').run(16)
    pd.testing.assert_frame_equal(outcomes(project), inline)


def test_a_file_that_lists_only_the_positives_gives_the_same(project, inline):
    FRAME.query("label == 1")[["event_id"]].to_csv(project.folder / "frauds.csv", index=False)
    project.load(FRAME.drop(columns="label")).configure('labels = { path = "frauds.csv", positives_only = true }')
    project.run(16)
    pd.testing.assert_frame_equal(outcomes(project), inline)


@pytest.mark.parametrize("dialect", ["postgresql", "mariadb"])
def test_labels_that_reach_another_database_later_make_a_revision(project, inline, new_database, dialect):
    url = new_database(dialect)
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    project.load(FRAME.drop(columns="label")).configure(f'labels = {{ url = "{url}", table = "outcomes" }}')
    for labelled in (FRAME.query("day < 15"), FRAME.query("day == 15")):
        labelled[["event_id", "label"]].to_sql("outcomes", engine, index=False, if_exists="append")
        project.run(16)
    pd.testing.assert_frame_equal(outcomes(project), inline)
    assert project.sql("SELECT provisional FROM runs WHERE stage = 'outcomes' ORDER BY id") == [(0,), (1,), (0,)]


def test_of_two_rows_for_an_event_the_latest_counts_and_its_own_window_reports_them(project, inline):
    right = FRAME[["event_id", "label"]].assign(noted=day(30))
    wrong = right.tail(40).assign(label=lambda rows: 1 - rows.label, noted=day(20))
    apart(project, pd.concat([right, wrong]), 'labels = { table = "outcomes", time = "noted" }').run(16)
    pd.testing.assert_frame_equal(outcomes(project), inline)
    assert project.findings("metric == 'duplicate_labels'")[["day", "value"]].to_numpy().tolist() == [[15, 40]]


def test_unreadable_labels_cost_the_inputs_nothing_and_are_tried_again(project, inline):
    labels = FRAME[["event_id", "label"]]
    apart(project, labels).run(15)
    project.load(labels.rename(columns={"label": "lable"}), "outcomes").run(16)
    assert "Did you mean 'lable'" in project.findings("status == 'error'").reason.item()
    assert set(project.findings("day == 15 and metric == 'location'").status) == {"ok"}
    project.load(labels, "outcomes").run(16)
    pd.testing.assert_frame_equal(outcomes(project), inline)


def test_purging_the_labels_undoes_nothing(project, inline):
    labels = FRAME[["event_id", "label"]]
    apart(project, labels).run(16)
    project.load(labels.head(0), "outcomes").run(16)
    pd.testing.assert_frame_equal(outcomes(project), inline)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('labels = { table = "outcomes", query = "SELECT 1" }', "one place"),
        ('labels = { id = "loan" }', "give that table"),
        ('task = "regression"\nlabels = { positives_only = true }', "for binary models"),
    ],
)
def test_a_mistake_in_the_settings_is_named(project, settings, message):
    with pytest.raises(InputError, match=message):
        apart(project, FRAME[["event_id", "label"]], settings).run(16)


def test_validate_finds_a_misspelt_table(project, cli):
    apart(project, FRAME[["event_id", "label"]], 'labels = { table = "outcome" }')
    result = cli("validate", "--config", project.config)
    assert result.exit_code == 2
    assert "Did you mean 'outcomes'" in result.output
