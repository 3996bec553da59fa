import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.pipeline.explaining.lender import WORDING, logged_events, logging, page, plant, prose, texts
from tests.project import day

DECIDERS = """
[models.credit.explain.decided_by]
column = "by"
values.too_young = { by = "rule", text = "You must be 18 or over." }
"""


@pytest.fixture
def frame():
    return logged_events(per_day=40)


def test_reasons_are_what_pushed_toward_refusal_summed_over_related_columns(project, desk, frame):
    plant(frame, 1, income=1.0, age=0.7, channel=0.6)
    plant(frame, 2, income=-3.0, age=5.0, channel=-0.5)
    logging(project.load(frame))
    grouped, mixed = desk.explain(1), desk.explain(2)
    assert [(r["features"], r["text"]) for r in grouped["reasons"]] == [
        (["age", "channel"], "How you applied"),
        (["income"], "Your income"),
    ]
    assert grouped["reasons"][0]["contribution"] == pytest.approx(1.3)
    assert grouped["score"] == pytest.approx(expit(grouped["base_value"] + sum(grouped["contributions"].values())))
    assert texts(mixed) == ["How you applied"]
    assert "had not been evaluated" in prose(grouped, "internal")
    letter = prose(grouped)
    assert letter.index("How you applied") < letter.index("Your income") < letter.index("contest")
    assert not re.search(r"(?i)shap|odds|score|model|threshold|baseline|draft|\d\.\d", letter)


def test_where_low_scores_harm_the_reasons_are_what_lowered_it(project, desk, frame):
    logging(project.load(plant(plant(frame, 1, -2.0, 0.4), 2, 0.5, 0.5)), policy='threshold = 0.5\nadverse = "low"')
    assert texts(desk.explain(1)) == ["Your income"]
    at_the_threshold = desk.explain(2)
    assert (at_the_threshold["decision"], at_the_threshold["reasons"]) == ("favourable", [])
    assert "in your favour" in prose(at_the_threshold)


@pytest.mark.parametrize("policy", ["", "threshold = 0.5", 'adverse = "high"'])
def test_the_adverse_side_is_never_guessed(project, desk, frame, policy):
    logging(project.load(plant(frame, 1, 2.0, 1.0)), policy=policy)
    record = desk.explain(1)
    assert (record["contributions"]["income"], record["reasons"], record["documents"]["customer"]) == (2.0, [], None)
    assert "never guessed" in prose(record, "internal")
    assert desk.run("reasons", "--window", day(0)).exit_code == 2
    logging(project)
    assert texts(desk.explain(1)) == ["Your income", "How you applied"]


def test_a_reason_without_wording_stays_in_and_makes_the_letter_a_draft(project, desk, frame):
    partial = 'most_reasons = 2\nreasons = [{ features = ["age"], text = "Your age" }]'
    logging(project.load(plant(frame, 1, 2.0, 1.0, 0.5)), partial)
    draft = desk.explain(1)
    assert (texts(draft), draft["draft"]) == (["Income", "Your age"], True)
    assert [reason["features"] for reason in draft["lesser_reasons"]] == [["channel"]]
    assert all(words in prose(draft) for words in ("Draft", "also counted against you"))
    logging(project, partial, policy='threshold = 0.5\nadverse = "high"\nsample = 999')
    assert desk.explain(1) == draft
    logging(project)
    assert (desk.explain(1)["draft"], desk.explain(1)["issue"]) == (False, 2)


def test_an_empty_input_has_its_own_wording(project, desk, frame):
    frame = plant(frame, 1, 2.0, -0.1)
    frame.loc[1, "income"] = np.nan
    logging(project.load(frame))
    assert texts(desk.explain(1)) == ["We had no figure for your income"]


def test_a_rule_or_a_person_is_named_and_no_model_reason_is_invented(project, desk, frame):
    frame = frame.assign(by="model")
    for row, by in enumerate(["too_young", "Person", "robot", None, "model"], start=1):
        plant(frame, row, 2.0, 1.0, by=by)
    frame.loc[1, "score"] = np.nan  # the rule came before any scoring
    logging(project.load(frame), rest=DECIDERS)
    rule, person = desk.explain(1), desk.explain(2)
    assert (texts(rule), rule["decided_by"], rule["draft"]) == (["You must be 18 or over."], "rule", False)
    assert "fixed rule" in prose(rule)
    assert (person["reasons"], person["decision"], person["draft"]) == ([], None, True)
    assert "made by a person" in prose(person)
    assert "income" not in prose(rule) + prose(person)
    for unknown in (desk.explain(3), desk.explain(4)):
        assert (unknown["reasons"], unknown["documents"]["customer"]) == ([], None)
    assert desk.explain(5)["decided_by"] == "model"


def test_no_letter_contradicts_the_logged_decision(project, desk, frame):
    logging(
        project.load(plant(frame.assign(result="approved"), 1, 2.0, 1.0)),
        WORDING + 'decision = { column = "result", adverse = ["declined"] }',
    )
    record = desk.explain(1)
    assert (record["reasons"], record["documents"]["customer"]) == ([], None)
    assert "does not follow" in record["no_letter"]


def test_the_threshold_is_the_one_in_force_at_the_time(project, desk, frame):
    before, first, later = (frame.index[frame.day == index][0] for index in (14, 15, 16))
    for row in (1, before, first, later):
        plant(frame, row, 1.0, 0.4)  # a score of 0.6
    logging(project.load(frame)).run(15)
    raised = 'threshold = 0.7\nadverse = "high"'
    logging(project, policy=raised).run(17)
    records = [desk.explain(row) for row in (1, before, first, later)]
    assert [(r["threshold"], r["decision"]) for r in records] == [(0.5, "adverse")] * 2 + [(0.7, "favourable")] * 2
    assert [any("threshold changed" in c for c in r["cautions"]) for r in records] == [False, False, True, False]
    logging(project, WORDING + f"thresholds = [{{ until = {day(16)}, value = 0.55 }}]", raised)
    assert [desk.explain(row, "--reissue")["threshold"] for row in (first, later)] == [0.55, 0.7]


def test_what_was_issued_is_produced_again_unchanged(project, desk, frame):
    logging(project.load(plant(frame, 1, 2.0, 1.0)))
    first = desk.explain(1)
    pages = page(first, "internal"), page(first, "customer")
    (project.folder / "events.db").unlink()
    logging(project, WORDING.replace("Your income", "What you earn"), 'threshold = 0.1\nadverse = "high"')
    again = desk.explain(1, "--out", project.folder / "again")
    assert (page(again, "internal"), page(again, "customer")) == pages
    project.load(frame[frame.event_id != 1])
    assert texts(desk.explain(1, "--reissue"))[0] == "What you earn"
    assert desk.explain(1, "--issue", 1) == first
    assert "no issue 9" in desk.refused(1, "--issue", 9, status=2)


def test_contributions_that_do_not_add_up_to_the_score_are_refused(project, desk, frame):
    frame.loc[1, "score"] += 0.002
    frame.loc[2, "s_age"], frame.loc[3, "score"] = np.nan, 1.7
    rounded = ["score", "s_income", "s_age"]
    frame.loc[4:, rounded] = frame.loc[4:, rounded].round(4)
    logging(project.load(frame))
    assert "add up to" in desk.refused(1)
    assert "missing or unreadable" in desk.refused(2)
    assert "no valid logged score" in desk.refused(3)
    assert project.sql("SELECT count(*) FROM personal_data") == [(0,)]
    assert not (project.folder / "explanations").exists()
    assert not any(row["problem"] for row in desk.reasons(*range(4, 200)))


def test_an_id_that_was_scored_twice_is_not_guessed_at(project, desk, frame):
    frame = frame.assign(v="a")
    second = frame.scored_at[3] + pd.Timedelta(minutes=1)
    twins = [frame.loc[[1]], frame.loc[[2]].assign(v="b"), frame.loc[[3]].assign(scored_at=second)]
    logging(project.load(pd.concat([frame, *twins, frame.loc[[4]].assign(age=9.0)])), columns='version = "v"')
    assert desk.explain(1)["model_version"] == "a"
    assert "--version" in desk.refused(2, status=2)
    assert desk.explain(2, "--version", "b")["model_version"] == "b"
    assert desk.explain(3, "--at", second.isoformat())["event_time"].startswith(second.isoformat())
    assert "different rows" in desk.refused(4)


def test_text_from_the_data_stays_text(project, desk, frame):
    odd = "../<b>O'Neil\\ %s"
    frame = plant(frame.astype({"event_id": str}), 1, 2.0, 1.0, event_id=odd)
    frame.loc[1, "channel"] = "<i>web</i>"
    logging(project.load(frame))
    record = desk.explain(odd)
    assert not re.search("<b>O|<i>web", page(record, "internal") + page(record, "customer"))
    assert len(list((project.folder / "explanations" / "credit").iterdir())) == 2
    assert "no event" in desk.refused("absent", status=2)


@pytest.mark.parametrize(
    ("explain", "named"),
    [
        ('reasons = [{ features = ["incom"], text = "x" }]', "Did you mean 'income'"),
        ('reasons = [{ features = ["age"], text = "x" }, { features = ["age"], text = "y" }]', "twice"),
        ('decided_by = { column = "who" }', "no column 'who'"),
        ('model = "credit.txt"', "one or the other"),
        ('versions.a.model = "a.txt"', "columns.version"),
        ("sample = 9000", "explain.sample"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(project, desk, cli, frame, explain, named):
    logging(project.load(frame), explain)
    assert named in desk.refused(1, status=2)
    assert named in cli("validate", "--config", project.config).stderr
