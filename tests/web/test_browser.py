"""People at work in Chromium, against the server that `serve` uses."""

import threading

import pytest
import waitress
from playwright.sync_api import expect, sync_playwright

from governance.store.verification import verify
from tests.conftest import chromium
from tests.web.parts import PASSWORD


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium()) as launched:
        yield launched


@pytest.fixture
def page(bank, browser):
    """A phone's screen at the sign-in page. No page may be wider than it, or have a part that is blocked."""
    server = waitress.create_server(bank.hire().app(), host="127.0.0.1", port=0)
    threading.Thread(target=server.run, daemon=True).start()
    with browser.new_page(viewport={"width": 360, "height": 740}) as opened:
        complaints = []
        opened.on("console", lambda message: complaints.append(message.text))
        opened.goto(f"http://127.0.0.1:{server.effective_port}/")
        yield opened
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(server.close)
    assert complaints == []


def reach(page, role, name):
    """Press Tab until a control has the focus."""
    control = page.get_by_role(role, name=name).first
    control.wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for _ in range(60):
        if control.evaluate("control => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"The keyboard does not reach {name}")


def follow(page, role, name):
    reach(page, role, name)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def fill(page, name, text, role="textbox"):
    reach(page, role, name)
    page.keyboard.type(text)


def sign_in(page, name):
    fill(page, "Name", name)
    fill(page, "Password", PASSWORD)
    follow(page, "button", "Sign in")


def test_a_validator_goes_from_the_overview_to_a_signed_quarterly_report_by_keyboard(bank, page):
    sign_in(page, "validator")
    expect(page.get_by_role("heading", name="credit")).to_contain_text("Breach")
    follow(page, "link", "unresolved incident")
    follow(page, "link", "Incident 1")
    follow(page, "button", "Acknowledge")
    expect(page.get_by_role("status")).to_have_text("Incident 1 is acknowledged.")
    follow(page, "link", "credit")
    follow(page, "link", "2026-Q1")
    follow(page, "button", "Issue for sign-off")
    fill(page, "Your role", "Model validation")
    fill(page, "Decision", "Approved with", role="combobox")
    fill(page, "Comment", "Review the new channel")
    follow(page, "button", "Sign off")
    expect(page.get_by_role("status")).to_have_text("Your sign-off is recorded.")
    page.emulate_media(media="print")
    expect(page.get_by_role("row").filter(has_text="Review the new channel")).to_contain_text("validator")
    expect(page.get_by_role("button", name="Sign off")).to_be_hidden()
    signed = bank.project.sql("SELECT who, role, decision FROM sign_offs")
    assert signed == [("validator", "Model validation", "conditional")]
    with bank.project.store() as store:
        assert verify(store).problems == []


def test_a_compliance_officer_goes_from_an_event_id_to_the_customers_letter_by_keyboard(bank, page):
    sign_in(page, "officer")
    fill(page, "Event id", str(bank.declined))
    follow(page, "button", "Look up")
    follow(page, "button", "Customer's letter")
    assert page.url.endswith("/decisions")
    page.emulate_media(media="print")
    letter = page.locator("body").inner_text()
    assert "Your income did not meet our criteria" in letter
    assert "officer" not in letter
    assert bank.project.sql("SELECT count(*) FROM activity WHERE who = 'officer' AND action <> 'signed in'") == [(2,)]
