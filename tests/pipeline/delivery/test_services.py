"""Email to a local SMTP server, and the chat and paging services to a local stand-in for their HTTP APIs."""

import json
import socket
from email import message_from_bytes, policy
from urllib.parse import urlsplit

import pytest
from aiosmtpd.controller import Controller
from requests.adapters import HTTPAdapter

from tests.project import day, events

SLACK = "slack://T0SECRET0/B0SECRET0/0SECRET0abcdefghijklmnop"
TEAMS = "workflows://teams.invalid/0SECRET0flow/0SECRET0signature"
PAGERDUTY = "pagerduty://0SECRET0routing@0SECRET0key"


@pytest.fixture(autouse=True)
def _every_request_goes_to_the_receiver(receiver, monkeypatch):
    send = HTTPAdapter.send

    def locally(adapter, request, **options):
        request.url = receiver.url + urlsplit(request.url).path
        return send(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(HTTPAdapter, "send", locally)


def only_channel(office, url, more=""):
    office.project.configure(rest=f'[channels.team]\nurl = "{url}"\n{more}')
    return "--config", office.project.config


def test_email_waits_for_its_server(breached):
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            self.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port, inbox = spare.getsockname()[1], Inbox()
    only_channel(breached, f"mailto://127.0.0.1:{port}?from=monitor@example.com&to=team@example.com")
    breached.tick()
    assert breached.project.sql("SELECT state, attempts FROM outbox") == [("pending", 1)]
    server = Controller(inbox, hostname="127.0.0.1", port=port)
    server.start()
    try:
        breached.tick(2)
    finally:
        server.stop()
    (mail,) = inbox
    assert mail["Subject"].startswith("Warning: credit: ")
    assert f"{day(16)}.html" in mail.get_body(["plain"]).get_content()


def test_pagerduty_is_triggered_and_resolved_under_one_key(breached, receiver):
    only_channel(breached, PAGERDUTY)
    breached.tick()
    breached.respond("resolve")
    breached.tick()
    trigger, resolve = (request.body for request in receiver.requests)
    assert (trigger["event_action"], resolve["event_action"]) == ("trigger", "resolve")
    assert trigger["dedup_key"] == resolve["dedup_key"]
    assert "income" in trigger["payload"]["summary"]
    assert len(trigger["payload"]["summary"]) <= 1_024


@pytest.mark.parametrize("url", [SLACK, TEAMS])
def test_a_level_from_the_data_is_only_text_in_a_chat(office, receiver, url):
    frame = events()
    frame.loc[frame.index[-150:], "channel"] = "<!channel> @here [sign in](//x.invalid)"
    office.project.load(frame)
    only_channel(office, url)
    assert office.run(17).undelivered == []
    sent = json.dumps(receiver.requests[0].body)
    assert "sign in" in sent
    assert not any(markup in sent for markup in ("<!channel", "@here", "](", "<//"))


@pytest.mark.parametrize("url", [SLACK, TEAMS, PAGERDUTY, "http://user:0SECRET0@hook.invalid/0SECRET0"])
@pytest.mark.parametrize(("status", "state"), [(400, "refused"), (429, "throttled"), (500, "pending")])
def test_a_failure_is_told_by_its_status_and_never_by_its_url(cli, breached, receiver, caplog, url, status, state):
    receiver.usual, config = status, only_channel(breached, url)
    breached.tick()
    tried, listed = cli("alerts", "test", "--verbose", *config), cli("alerts", "outbox", "--json", *config)
    assert (tried.exit_code, json.loads(listed.stdout)[0]["state"]) == (1, state)
    assert f"team: HTTP {status}" in tried.stderr
    assert "SECRET" not in tried.output + listed.output + caplog.text + str(
        breached.project.sql("SELECT * FROM outbox")
    )


def test_alerts_test_needs_no_store_and_sends_the_headers(cli, office, receiver):
    config = only_channel(office, f"{receiver.url}/team", 'headers = { Authorization = "Bearer 123" }')
    result = cli("alerts", "test", "--json", *config)
    assert json.loads(result.stdout) == [{"channel": "team", "delivered": True, "error": None}]
    assert (receiver.events(), receiver.requests[0].headers["Authorization"]) == (["test"], "Bearer 123")
    assert [path.name for path in office.project.folder.iterdir()] == ["governance.toml"]


@pytest.mark.parametrize(
    ("url", "more", "message"),
    [
        ("slakc://0SECRET0", "", "channels.team.url is not a URL that Apprise understands"),
        ("0SECRET0", "", "url must be a webhook's"),
        ("https://hook.invalid:0SECRET0/", "", "not a web address"),
        ("https://hook.invalid", 'models = ["credt"]', "Did you mean 'credit'?"),
        ("https://hook.invalid", 'headers = { Token = "0SECRET0\\n" }', "one line of ASCII"),
    ],
)
def test_a_mistake_in_a_channel_is_found_before_it_is_needed(cli, office, caplog, url, more, message):
    result = cli("validate", *only_channel(office, url, more))
    assert result.exit_code == 2
    assert message in result.stderr
    assert "SECRET" not in result.output + caplog.text
