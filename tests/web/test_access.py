from datetime import timedelta

import pytest

from undrift.daemon.identity import state_folder
from undrift.model.times import now

TOKEN = "correct horse ü"
BROWSER = {"Accept": "text/html"}
CLOSED = ["/", "/object?name=web", "/api/v1/report"]


@pytest.fixture
def client(view, client_of):
    return client_of(view, TOKEN, allowed_hosts=["Drift.Example.com:443"])


def sign_in(client, headers=None, **form):
    return client.post("/sign-in", data={"token": TOKEN, **form}, headers=headers)


@pytest.mark.parametrize("header", ["", "Bearer ", "Bearer correct", "Bearer é", f"Basic {TOKEN}"])
def test_the_report_and_pages_need_the_token(client, header):
    for path in CLOSED:
        response = client.get(path, headers={"Authorization": header})
        assert (response.status_code, response.www_authenticate.type) == (401, "bearer")
        assert "Deployment" not in response.text


def test_a_bearer_reads(view, client_of):
    response = client_of(view, "t0k").get("/api/v1/report", headers={"Authorization": "bearer t0k"})
    assert response.json["version"] == 1


@pytest.mark.parametrize("host", ["10.1.2.3:8080", "[fd00::1]:8080"])
def test_probes_and_metrics_are_open_to_a_pods_address(client, host):
    for path in ("/healthz", "/readyz", "/metrics"):
        assert client.get(path, headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9000", 200),
        ("127.0.0.1", 200),
        ("drift.example.com.", 200),
        ("evil.example", 403),
        ("127.0.0.1.evil.example", 403),
        ("localhost@evil.example", 403),
        ("drift.example.com.evil.example", 403),
    ],
)
def test_only_expected_hosts_are_answered(view, client_of, host, status):
    client = client_of(view, allowed_hosts=["Drift.Example.com:443"])
    for path in ("/", "/api/v1/report", "/metrics"):
        assert client.get(path, headers={"Host": host}).status_code == status


def test_a_browser_signs_in_lands_where_it_was_going_and_signs_out(client):
    assert client.get("/?q=web", headers=BROWSER).location == "./sign-in?next=.%2F%3Fq%3Dweb"
    assert sign_in(client, token="wrong").status_code == 401
    response = sign_in(client, next="./?q=web")
    cookie = response.headers["Set-Cookie"]
    assert response.location == "./?q=web"
    assert {"HttpOnly", "SameSite=Lax"} <= set(cookie.split("; "))
    assert "horse" not in cookie
    assert "Sign out" in client.get("/").text
    client.post("/sign-out")
    assert client.get("/").status_code == 401


def test_the_cookie_is_secure_behind_tls(client):
    assert "Secure" in sign_in(client, {"Origin": "https://localhost"}).headers["Set-Cookie"]


@pytest.mark.parametrize(
    "target",
    ["//evil.example", "https://evil.example", "/\\evil.example", ".//x", "./?a\r\nB: c", "./../x"],
)
def test_signing_in_leads_nowhere_else(client, target):
    assert sign_in(client, next=target).location == "./"


def test_another_site_cannot_send_the_forms(client):
    assert sign_in(client, {"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client.post("/sign-out", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403


def test_a_session_outlives_a_restart_but_not_its_time_or_token(view, client_of, monkeypatch):
    name, _, value = sign_in(client_of(view, TOKEN)).headers["Set-Cookie"].partition("=")
    value = value.partition(";")[0]

    def status(token, cookie):
        client = client_of(view, token)
        client.set_cookie(name, cookie)
        return client.get("/").status_code

    assert status(TOKEN, value) == 200
    assert status("another", value) == status(TOKEN, f"9{value}") == status(TOKEN, "x.é") == 401
    monkeypatch.setattr("undrift.web.sessions.now", lambda: now() + timedelta(hours=13))
    assert status(TOKEN, value) == 401


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
def test_it_only_reads(view, client_of, method):
    client = client_of(view)
    assert {client.open(path, method=method).status_code for path in CLOSED} == {405}


@pytest.mark.parametrize("path", ["/", "/sign-in", "/no/such/page"])
def test_every_answer_has_a_strict_policy(client, path):
    headers = client.get(path).headers
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"


def test_signing_out_ends_that_session_for_every_copy_of_its_cookie(client):
    mine, other = (sign_in(client).headers["Set-Cookie"].partition(";")[0] for _ in range(2))
    bare = client.application.test_client(use_cookies=False)
    bare.post("/sign-out", headers={"Cookie": mine})
    assert [bare.get("/", headers={"Cookie": c}).status_code for c in (mine, other)] == [401, 200]


def test_a_sign_out_outlives_a_restart_and_is_kept_only_until_the_expiry(
    view, client_of, monkeypatch
):
    def start():
        return client_of(view, TOKEN).application.test_client(use_cookies=False)

    def sign_in_and_out():
        cookie = {"Cookie": sign_in(first).headers["Set-Cookie"].partition(";")[0]}
        assert replica.get("/", headers=cookie).status_code == 200
        first.post("/sign-out", headers=cookie)
        return cookie

    first, replica = start(), start()
    cookie = sign_in_and_out()
    assert [each.get("/", headers=cookie).status_code for each in (replica, start())] == [401, 401]
    monkeypatch.setattr("undrift.web.sessions.now", lambda: now() + timedelta(hours=13))
    sign_in_and_out()
    (file,) = (state_folder() / "signed-out").iterdir()
    assert file.read_text() == '{"version": 1}\n'


def test_a_sign_out_counts_even_if_it_cannot_be_stored(view, client_of, monkeypatch):
    monkeypatch.setenv("UNDRIFT_STATE_DIR", "/dev/null")
    client = client_of(view, TOKEN).application.test_client(use_cookies=False)
    cookie = {"Cookie": sign_in(client).headers["Set-Cookie"].partition(";")[0]}
    client.post("/sign-out", headers=cookie)
    assert client.get("/", headers=cookie).status_code == 401


def test_guesses_are_limited_by_address_for_a_minute(view, client_of, monkeypatch):
    browser = client_of(view, "t0k")
    sign_in(browser, token="t0k")
    guesser = browser.application.test_client()

    def bearing(token, address="127.0.0.1"):
        headers = {"Authorization": f"Bearer {token}"}
        return guesser.get("/api/v1/report", headers=headers, environ_base={"REMOTE_ADDR": address})

    assert {bearing("an old token").status_code for _ in range(20)} == {401}
    assert {sign_in(guesser, token=str(n)).status_code for n in range(9)} == {401}
    assert (bearing("t0k").status_code, bearing("x").headers["Retry-After"]) == (429, "60")
    assert sign_in(guesser, token="t0k").status_code == 429
    assert bearing("t0k", "127.0.0.2").status_code == browser.get("/").status_code == 200
    monkeypatch.setattr("undrift.web.access.now", lambda: now() + timedelta(seconds=61))
    assert bearing("t0k").status_code == 200
