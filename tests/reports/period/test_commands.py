import json
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from governance.reports.period import rules
from tests.conftest import unavailable


@pytest.fixture
def command(lender, cli):
    return lambda verb, *words: cli(verb, "credit", *words, "--config", lender.config)


@pytest.fixture
def written(command):
    return lambda *words: Path(json.loads(command("report", *words, "--json").stdout)["report"])


def test_the_report_has_every_part_and_each_rule_points_to_parts_that_it_has(written):
    page = written("--period", "2026-01").read_text()
    titles = set(re.findall(r"<h2>(.*?)</h2>", page))
    assert {"Pooled outcomes", "Trends", "Incidents and responses", "Settings and changes", "Rules"} <= titles
    for *_, see in rules.SECTION.tables[0].rows:
        assert {re.split("[,.]", part)[0] for part in see.split("; ")} <= titles
    assert "No thin files." in page
    assert "A new payroll feed." in page


def test_a_sign_off_covers_the_issue_that_was_signed_and_no_later_content(lender, command, written, cli):
    first = written("--period", "2026-01", "--issue", "--who", "owner")
    assert written("--period", "2026-01", "--issue") == first
    assert "Issue 1, not signed" in first.read_text()
    assert command("sign", 1, "--role", "validator", "--decision", "conditional").exit_code == 2
    command("sign", 1, "--role", "validator", "--decision", "rejected", "--comment", "Explain 21 Jan.", "--who", "val")
    command("sign", 1, "--role", "validator", "--decision", "approved", "--who", "val")
    assert "Issue 1, approved" in written("--period", "2026-01").read_text()

    signed = written("--issued", 1).read_text()
    assert "Explain 21 Jan." in signed
    lender.configure('inventory = { owner = "Someone else" }')
    assert "Draft, not issued" in written("--period", "2026-01").read_text()
    assert written("--issued", 1).read_text() == signed
    written("--period", "2026-01", "--issue")
    listed = json.loads(command("report", "--list", "--json").stdout)
    assert [(each["period"], len(each["sign_offs"])) for each in listed] == [("2026-01", 2), ("2026-01", 0)]
    for head in re.findall(r'class="head">(\d+:\w+)<', signed):
        assert cli("verify", "--head", head, "--config", lender.config).exit_code == 0


def test_csv_and_json_hold_the_same_figures(written):
    table = pd.read_csv(written("--period", "2026-Q1", "--format", "csv"))
    figures = pd.DataFrame(json.loads(written("--period", "2026-Q1", "--format", "json").read_text())["figures"])
    assert set(table.basis) == {"period", "part", "reference", "window", "calendar"}
    assert table.query("basis != 'calendar'").value.tolist() == pytest.approx(figures.value.tolist(), nan_ok=True)


def test_the_pdf_has_the_verdict_on_its_first_page(written):
    if not shutil.which("pdftotext"):
        unavailable("pdftotext is not installed")
    path = written("--period", "2026-02-01..2026-02-02", "--format", "pdf")
    first, second, *rest = subprocess.check_output(["pdftotext", path, "-"], text=True).split("\f")
    assert ("needs attention" in first, "Next review" in first, "Calendar of checks" in second) == (True, True, True)
    assert "Least effect" in "".join(rest)  # folded on a screen


def test_templates_can_be_extended_and_a_logo_added(lender, command, written):
    (lender.folder / "own").mkdir()
    (lender.folder / "logo.png").write_bytes(b"\x89PNG")
    template = lender.folder / "own" / "period.html"
    template.write_text('{% extends "builtin/period.html" %}{% block footer %}Internal. {{ super() }}{% endblock %}')
    lender.configure(rest='[reports]\ntemplates = "own"\nlogo = "logo.png"')
    page = written("--period", "2026-02").read_text()
    assert ("Internal. " in page, 'src="data:image/png;base64,' in page) == (True, True)

    shutil.move(lender.folder / "own", lender.folder / "broken")
    (lender.folder / "broken" / "period.html").write_text("{% block")
    lender.configure(rest='[reports]\ntemplates = "broken"')
    result = command("report", "--period", "2026-02", "--issue")
    assert (result.exit_code, "period.html, line 1" in result.stderr) == (2, True)
    assert lender.sql("SELECT count(*) FROM issued_reports") == [(0,)]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--period 2025-Q4", "from 19 Jan 2026 to 2 Feb 2026"),
        ("--period 2026-01 --as-of 2026-01-20", "when results were stored"),
        ("--period 2026-01 --as-of 2999-01-01", "future"),
        ("--period 2026-01 --window 2026-01-20", "only one"),
        ("--issue", "need --period"),
        ("--issued 9", "no issued report 9"),
        ("--format csv", "needs --period"),
        ("--period 2026-01 --output report.docx", "names no format"),
    ],
)
def test_bad_usage_gets_one_message(command, words, said):
    result = command("report", *words.split())
    assert (result.exit_code, said in result.stderr) == (2, True)
