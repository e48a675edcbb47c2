import socket
import subprocess
import sys
import threading

import pytest
import urllib3

from tests.web.views import finding, resource
from undrift.model.errors import InputError
from undrift.model.report import Report
from undrift.web.server import serving


def get(url):
    with urllib3.PoolManager(retries=False) as pool:
        return pool.request("GET", url)


def test_it_serves_until_the_block_ends_and_then_frees_the_port(view):
    with serving(view, listen="127.0.0.1:0", token=None, arguments=()) as url:
        assert get(f"{url}/api/v1/report").json()["resources"][0]["name"] == "web"
    with serving(view, listen=url.removeprefix("http://"), token=None, arguments=()) as again:
        assert (again, get(f"{url}/healthz").status) == (url, 200)


@pytest.mark.parametrize("listen", ["", "8080", "localhost", "::1:80", "x:99999", "http://x:80"])
def test_a_malformed_address_is_explained(view, listen):
    with pytest.raises(InputError, match="write it like"):
        serving(view, listen=listen, token=None, arguments=()).__enter__()


@pytest.mark.parametrize("listen", [":0", "0.0.0.0:0", "[::]:0"])
@pytest.mark.parametrize("token", [None, "", " \n"])
def test_leaving_loopback_needs_a_token(view, listen, token):
    with pytest.raises(InputError, match="needs a token"):
        serving(view, listen=listen, token=token, arguments=()).__enter__()


def test_a_taken_port_is_named(view):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = f"127.0.0.1:{taken.getsockname()[1]}"
        with pytest.raises(InputError, match=f"{listen}: address already in use"):
            serving(view, listen=listen, token=None, arguments=()).__enter__()


def test_probes_answer_while_pages_wait_for_a_cluster(view):
    released, settled = threading.Event(), threading.Semaphore(0)
    view.inspect = lambda *_: settled.release() or (released.wait() and None)

    def ask():
        if get(f"{url}/object").status == 503:
            settled.release()

    with serving(view, listen="127.0.0.1:0", token=None, arguments=()) as url:
        readers = [threading.Thread(target=ask) for _ in range(12)]
        for reader in readers:
            reader.start()
        try:
            assert all(settled.acquire(timeout=60) for _ in readers)
            assert get(f"{url}/healthz").status == 200
        finally:
            released.set()
            for reader in readers:
                reader.join()


@pytest.mark.parametrize(("state", "health"), [("ready", 200), ("alive", 503)])
def test_an_incomplete_or_frozen_report_is_never_served(view, client_of, state, health):
    setattr(view, state, False)
    client = client_of(view)
    report = client.get("/api/v1/report")
    assert (report.status_code, list(report.json)) == (503, ["error"])
    assert client.get("/readyz").status_code == 503
    assert client.get("/healthz").status_code == health
    assert "in sync" not in client.get("/").text


def test_the_report_is_encoded_once_for_each_generation(view, client_of):
    client, calls, real = client_of(view), [], view.report
    view.report = lambda: calls.append(1) or real()
    unchanged = {"If-None-Match": client.get("/api/v1/report").headers["ETag"]}
    assert client.get("/api/v1/report", headers=unchanged).status_code == 304
    assert len(calls) == 1
    view.show(Report(resources=(resource("web", finding()),)))
    changed = client.get("/api/v1/report", headers=unchanged).json["resources"][0]
    assert (changed["status"], changed["findings"][0]["heldUntil"]) == ("Drifted", None)


def test_a_bug_shows_and_logs_no_value(view, client_of, capsys):
    value = "hunter2"

    def broken():
        raise KeyError(value)

    view.report = broken
    for path in ("/", "/api/v1/report"):
        response = client_of(view).get(path)
        assert response.status_code == 500
        logged = capsys.readouterr().err
        assert value not in response.text + logged
        assert "Traceback" not in response.text + logged
        assert "KeyError at test_serving.py" in logged


def test_the_demo_serves_its_recording():
    command = [sys.executable, "-m", "undrift", "demo", "--web", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next(word for word in demo.stdout.readline().split() if "://" in word)
            report = get(f"{url}/api/v1/report").json()
            assert "misses this" in get(url).data.decode()
        finally:
            demo.terminate()
    assert {w["type"] for r in report["resources"] for w in r["warnings"]} == {"deprecated-api"}
