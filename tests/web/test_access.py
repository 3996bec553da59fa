"""Who gets in, and what they may do."""

import json
from datetime import timedelta

import pytest

from governance.config import load
from governance.errors import InputError
from governance.web import guard
from governance.web.access import NEEDS
from tests.web.parts import PASSWORD, PEOPLE, sign_in, submit

PROXY = '[web.proxy]\nheader = "X-Forwarded-User"\naddresses = ["127.0.0.1"]'
OPEN = {"/healthz", "/sign-in", "/sign-out"}


def requests_of(app):
    """Yield a method and an address for every view."""
    for rule in app.url_map.iter_rules():
        values = {"name": "credit", "incident_id": 1, "report_id": 1, "place": "credit/2026-01-21.html"}
        yield min(rule.methods - {"HEAD", "OPTIONS"}), rule.build(values, append_unknown=False)[1]


def test_nothing_but_the_health_check_answers_before_sign_in(bank):
    client = bank.hire().visit()
    assert set(client.application.view_functions.values()) == set(NEEDS)
    for method, path in requests_of(client.application):
        if path not in OPEN:
            answer = client.open(path, method=method)
            assert answer.status_code == 401 or answer.location == "/sign-in", path
            assert "credit" not in answer.text
    assert client.get("/healthz").json == {"status": "ok"}


@pytest.mark.parametrize("name", PEOPLE)
def test_viewing_acting_and_personal_data_are_separate(bank, name):
    client = bank.visit(name)
    for method, path in requests_of(client.application):
        needed = "personal" if path == "/decisions" else "act" if method == "POST" else "view"
        if path not in {*OPEN, "/"}:
            assert (client.open(path, method=method).status_code == 403) == (needed not in PEOPLE[name]), path
    assert client.get("/").location == ("/decisions" if name == "officer" else None)


def test_personal_data_needs_a_named_user_unless_the_configuration_says_otherwise(bank):
    assert [bank.visit().get(path).status_code for path in ("/", "/decisions")] == [200, 403]
    assert bank.configure('[web]\nwithout_sign_in = ["personal"]').visit().get("/decisions").status_code == 200


def test_every_form_needs_its_own_sessions_token(bank):
    client, other = bank.visit("validator"), bank.visit("validator")
    foreign = other.get("/incidents").text.partition('name="csrf_token" value="')[2].partition('"')[0]
    for method, path in requests_of(client.application):
        if method == "POST" and path != "/decisions":
            for token in ("", foreign):
                answer = client.post(path, data={"response": "resolved", "why": "x", "csrf_token": token})
                assert (answer.status_code, "came from another site" in answer.text) == (400, True), path
    assert bank.project.sql("SELECT DISTINCT state FROM incidents") == [("open",)]


def test_the_host_header_is_checked(bank):
    def answered(client):
        hosts = ("localhost:8000", "127.0.0.1", "[::1]:8000", "Models.example", "192.0.2.7", "other.example", "[abc]")
        return [host for host in hosts if client.get("/healthz", headers={"Host": host}).status_code == 200]

    assert answered(bank.visit()) == ["localhost:8000", "127.0.0.1", "[::1]:8000"]
    assert answered(bank.configure('[web]\nhosts = ["models.example"]').hire().visit())[3:] == [
        "Models.example",
        "192.0.2.7",
    ]


@pytest.mark.parametrize(("host", "rest"), [("0.0.0.0", ""), ("::", ""), ("127.0.0.1", 'web.hosts = ["a.example"]')])
def test_other_machines_are_refused_until_sign_in_is_set_up(bank, host, rest):
    bank.project.config.write_text(f"{rest}\n{bank.project.config.read_text()}")
    with pytest.raises(InputError, match="governance users add"):
        guard.check_address(load(bank.project.config).web, host)
    guard.check_address(load(bank.hire().project.config).web, host)


@pytest.mark.parametrize(("left", "status"), [(None, 303), ("{}", 303), ("{", 503)])
def test_losing_the_users_file_closes_the_pages(bank, left, status):
    client, path = bank.visit("reader"), bank.project.folder / "users.json"
    path.unlink() if left is None else path.write_text(left)
    assert client.get("/").status_code == status


def test_sign_in_returns_to_the_page_that_was_asked_for_and_sign_out_ends_it(bank):
    client = bank.configure("[web]\nhttps = true").hire().visit()
    client.get("/incidents?all=true")
    answer = sign_in(client, "reader")
    assert answer.location == "/incidents?all=true"
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(answer.headers["Set-Cookie"].split("; "))
    assert bank.project.sql("SELECT who, action FROM activity") == [("reader", "signed in")]
    submit(client, "/", "/sign-out")
    assert client.get("/").location == "/sign-in"


def test_a_shared_key_lets_servers_share_sessions(bank):
    first, second = bank.configure(f'[web]\nsecret_key = "{"k" * 32}"').visit("reader"), bank.visit()
    second.set_cookie("governance", first.get_cookie("governance").value)
    assert second.get("/").status_code == 200


def test_wrong_passwords_are_paused_and_never_logged(bank, caplog):
    client = bank.hire().visit()
    assert sign_in(client, PASSWORD, "").status_code == 401
    assert [sign_in(client, "reader", "0SECRET0").status_code for _ in range(11)] == [401] * 10 + [429]
    assert sign_in(client, "reader").status_code == client.get("/metrics", auth=("reader", PASSWORD)).status_code == 429
    bank.now += timedelta(minutes=15)
    assert sign_in(client, "reader").status_code == 303
    assert "SECRET" not in caplog.text
    assert PASSWORD not in caplog.text


def test_programs_give_a_password_with_each_request(bank):
    client = bank.hire().visit()
    tries = [("reader", PASSWORD), ("reader", "wrong"), ("officer", PASSWORD)]
    assert [client.get("/api/models", auth=auth).status_code for auth in tries] == [200, 401, 403]
    assert client.get("/", auth=tries[0]).location == "/sign-in"


def test_a_proxys_header_is_believed_from_the_proxy_alone(bank):
    client = bank.configure(PROXY).hire().visit()
    validator, newcomer = ({"X-Forwarded-User": name} for name in ("validator", "Zoë".encode().decode("latin-1")))
    assert client.get("/").status_code == 403
    assert client.get("/", headers=validator, environ_base={"REMOTE_ADDR": "192.0.2.7"}).status_code == 403
    page = client.get("/incidents", headers=newcomer).text
    assert ("Zoë" in page, "Acknowledge" in page) == (True, False)
    submit(client, "/incidents/1", headers=validator, response="acknowledged", why="")
    assert bank.project.sql("SELECT who FROM incident_steps WHERE kind = 'acknowledged'") == [("validator",)]


@pytest.mark.parametrize(
    ("rest", "key"),
    [
        (PROXY.replace("127.0.0.1", "0.0.0.0/0"), "web.proxy.addresses"),
        ('[web]\nhosts = ["https://a.example"]', "web.hosts"),
        ('[web]\nsecret_key = "0SECRET0"', "web.secret_key"),
    ],
)
def test_an_unsafe_setting_is_refused(cli, project, rest, key):
    result = cli("users", "list", "--config", project.configure(rest=rest).config)
    assert (result.exit_code, key in result.stderr, "SECRET" in result.stderr) == (2, True, False)


def test_changes_to_a_user_hold_at_once(bank, users_command):
    client, path = bank.visit(), bank.project.folder / "users.json"
    assert users_command("add", "Zoë").stdout == "Zoë: view\n"
    assert (path.stat().st_mode & 0o777, PASSWORD in path.read_text()) == (0o600, False)
    assert client.get("/").location == "/sign-in"
    sign_in(client, "Zoë")
    assert client.get("/decisions").status_code == 403
    users_command("add", "Zoë", "--can", "view,personal", typed="")
    assert client.get("/decisions").status_code == 200
    assert json.loads(users_command("list", "--json").stdout) == [{"name": "Zoë", "can": ["view", "personal"]}]
    users_command("add", "Zoë", "--new-password", typed=PASSWORD.upper())
    assert client.get("/").location == "/sign-in"
    assert sign_in(client, "Zoë", PASSWORD.upper()).status_code == 303
    users_command("remove", "Zoë")
    assert client.get("/").location == "/sign-in"


@pytest.mark.parametrize(
    ("words", "typed", "message"),
    [
        (["add", "reader"], "short", "at least 12 characters"),
        (["add", "governance"], PASSWORD, "no person took"),
        (["add", "a:b"], PASSWORD, "no colon"),
        (["add", "reader", "--can", "veiw"], PASSWORD, "Did you mean 'view'?"),
        (["add", "reader", "--can", "act"], PASSWORD, "--can view,act"),
        (["remove", "reader"], "", "There is no user"),
    ],
)
def test_a_mistake_about_a_user_writes_nothing(project, users_command, words, typed, message):
    project.configure()
    result = users_command(*words, typed=typed)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (project.folder / "users.json").exists()
