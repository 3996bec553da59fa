import json

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit, logit

import governance
from governance.checks import fairness
from governance.checks.check import Evidence
from governance.checks.judge import judge
from governance.errors import InputError
from governance.findings import Status
from governance.reports.story import tell
from governance.summaries import segments
from governance.summaries.inputs import Grids
from governance.summaries.reference import Profile
from governance.summaries.summary import Summary
from tests.checks.outcomes import breaches, judged, model, one, table
from tests.project import day, events

BY_GROUP = model({"segments": ["g"]})


def window(rng, odds_in_smallest=1.0):
    """Thirty groups, of which "s00" has 1% of the events."""
    group = rng.choice([f"s{i:02}" for i in range(30)], 10_000, p=[0.01] + [0.99 / 29] * 29)
    p = expit(rng.normal(-2, 1.1, group.size))
    return table(p=p, y=rng.random(p.size) < expit(logit(p) + np.log(odds_in_smallest) * (group == "s00")), g=group)


def selection(now, then=None, **settings):
    """Measure groups that are given as (events at or above the threshold, events)."""
    lender = model({"protected": ["g"]}, threshold=0.5, **settings)
    grids = Grids.blank(lender)

    def summary(groups):
        scores = {name: table(p=np.arange(n) < above) for name, (above, n) in groups.items()}
        return Summary(segments={f"g={name}": Summary(grids.count(p, lender)) for name, p in scores.items()})

    return list(
        fairness.of_selection(Evidence(lender, None, summary(now), then and Profile(None, grids, summary(then))))
    )


def test_groups_are_split_across_batches_and_small_ones_are_not_named():
    first, second = table(p=range(20), g=["a", None] * 10), table(p=range(20, 34), g=["rare"] * 9 + ["a"] * 5)
    parts = segments.split(pa.concat_tables([first, second]), BY_GROUP)
    assert {name: part["p"].to_pylist() for name, part in parts.items()} == {
        "g=(missing)": [*range(1, 20, 2)],
        "g=a": [*range(0, 20, 2), *range(29, 34)],
    }


def test_only_the_largest_groups_are_kept():
    parts = segments.split(table(g=np.repeat(np.arange(300), np.arange(300)).astype(str)), BY_GROUP)
    assert set(parts) == {f"g={size}" for size in range(300 - segments.MOST_GROUPS, 300)}


def test_thirty_healthy_segments_stay_quiet_and_one_small_faulty_one_is_named():
    rng = np.random.default_rng(0)
    *healthy, _, _, last = judged(BY_GROUP, (window(rng, odds) for odds in [1] * 7 + [3] * 3))
    assert not [breach for found in healthy for breach in breaches(found)]
    assert {finding.segment for finding in breaches(last)} == {"g=s00"}
    assert tell(last).headline == "This model needs attention: miscalibration for g=s00."
    assert sum(finding.segment == "g=s01" for finding in last) == 4


@pytest.mark.parametrize(("adverse", "ratios"), [("high", [1, 0.75]), ("low", [0.5, 1])])
def test_the_selected_side_follows_adverse(adverse, ratios):
    assert [found.value for found in selection({"a": (20, 100), "b": (40, 100)}, adverse=adverse)] == pytest.approx(
        ratios
    )


def test_the_selected_side_is_never_guessed():
    (found,) = selection({"a": (20, 100), "b": (40, 100)})
    assert (found.value, found.status) == (None, Status.NOT_APPLICABLE)


@pytest.mark.parametrize(
    ("usual", "now", "n", "least", "most"),
    [(0.4, 0.4, 500, 0, 3), (0.02, 0.02, 100, 0, 3), (0.98, 0.98, 100, 0, 3), (0.4, 0.55, 500, 270, 300)],
)
def test_a_steady_gap_seldom_breaches_and_a_widened_one_does(usual, now, n, least, most):
    rng, breached = np.random.default_rng(0), 0
    for _ in range(300):
        after, before = (
            {"a": (rng.binomial(4 * size, 0.9 * usual), 4 * size), "b": (rng.binomial(size, rate), size)}
            for rate, size in ((now, n), (usual, 5 * n))
        )
        probes = [item for item in selection(after, before, adverse="high") if hasattr(item, "signal")]
        breached += any(judge(probe, [], None, 0.01).finding.status is Status.BREACH for probe in probes)
    assert least <= breached <= most


def test_gaps_are_against_the_largest_group():
    p, y = [0.2] * 60 + [0.8] * 40 + [0.2] * 10 + [0.8] * 30, [0, 1] * 70
    lender = model({"protected": ["g"]}, threshold=0.5)
    found = next(judged(lender, [table(p=p, y=y, g=["a"] * 100 + ["b"] * 40)]))
    gaps = [one(found, f"{name}_gap", "g=b") for name in ("false_positive", "false_negative", "calibration")]
    assert [gap.value for gap in gaps] == pytest.approx([0.75 - 0.4, 0.25 - 0.6, 0.44 - 0.65])
    assert all(gap.lower < gap.value < gap.upper and gap.status is Status.INFO for gap in gaps)


def test_a_monitored_model_reports_its_segments_and_grades(project):
    frame = events(days=15).assign(grade=lambda f: np.where(f.score < 0.3, "A", "B"))
    frame.loc[frame.index[-3:], "channel"] = "Ada Lovelace"
    project.configure('threshold = 0.5\nadverse = "high"', 'protected = ["channel"]\ngrade = "grade"')
    project.load(frame).run(days=15)
    assert project.findings("metric == 'selection_ratio'").status.tolist().count("ok") == 2
    pages = "".join(page.read_text() for page in (project.folder / "reports").rglob("*.html"))
    assert all(title in pages for title in ("Checks by channel", "Fairness by channel", "Outcomes by grade"))
    assert "Lovelace" not in pages


def test_the_command_compares_protected_groups(cli, tmp_path):
    frame = events(days=5)
    frame.to_csv(tmp_path / "e.csv")
    options = "--score score --label label --threshold 0.3 --adverse high --protected channel --json"
    found = json.loads(cli("check", tmp_path / "e.csv", *options.split()).stdout)
    rates = (frame.score < 0.3).groupby(frame.channel).mean()
    ratios = {f["segment"]: f["value"] for f in found if f["metric"] == "selection_ratio"}
    assert ratios == pytest.approx((rates / rates.max()).add_prefix("channel=").to_dict())


@pytest.mark.parametrize(
    ("groups", "message"),
    [(["event_id"], "600 or more groups"), ([f"g{i}" for i in range(21)], "limit of 20"), (["chanel"], "Did you mean")],
)
def test_a_misspelt_segment_or_too_many_are_refused(groups, message):
    with pytest.raises(InputError, match=message):
        governance.check(events(days=2), score="score", label="label", segments=groups)


def test_groups_that_grow_past_the_limit_are_a_warning_and_not_a_silence(project):
    frame = events(days=15, per_day=1_100)
    frame["channel"] = np.where(frame.day < 14, "web", (frame.event_id % 110).astype(str))
    project.configure(columns='segments = ["channel"]').load(frame).run(days=15)
    (found,) = project.findings("metric == 'unsegmented_share'").itertuples()
    assert (found.status, found.value) == ("warn", pytest.approx(10 / 110))


def test_a_segment_that_stops_is_an_incident_until_a_reference_without_it_is_adopted(project):
    stream, columns = events(days=20), 'segments = ["region"]\nversion = "version"'
    north = stream.event_id % 5 == 0
    stream["region"] = np.where(north, "north", "south")
    stream["version"] = np.where(north & (stream.day >= 14), "v2", "v1")
    project.configure(columns=columns).load(stream[~(north & (stream.day >= 15))])
    assert project.run(15).exit_status == 0, "to move to another version is not to stop"
    (incident,) = project.run(16).models[0].incidents
    assert incident.columns == ("region",)
    assert "The group region=north has 0% of the events" in incident.summary
    project.configure(columns=columns, reference=f"{{ start = {day(15)}, end = {day(19)} }}")
    assert project.run(20).exit_status == 0
