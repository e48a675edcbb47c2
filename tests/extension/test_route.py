"""Nobody reads through the extension's route what Argo CD would not show them."""

import pytest
from msgspec.structs import replace

from tests.extension.conftest import MARKUP, PROXIED, client_of, view_of
from undrift.model.errors import InputError
from undrift.web.app import application
from undrift.web.extension import Proxy
from undrift.web.server import serving

ROUTE = "/extension/v1/report"


def test_it_answers_for_the_one_app_in_the_header(fleet):
    query = {"group": "", "kind": "ConfigMap", "namespace": "default", "name": "flags"}
    response = client_of(fleet).get(ROUTE, headers=PROXIED, query_string=query)

    statuses = {each["name"]: each["status"] for each in response.json["resources"]}
    assert statuses == {"flags": "Drifted", "gone": "Missing"}
    assert not any(word in response.text for word in ("bank", "ledger", "private"))
    (line,) = (line for line in response.json["object"]["diff"] if line["side"] != "both")
    assert (line["side"], line["manager"]) == ("live", "kubectl-edit")
    assert MARKUP in line["text"]

    query["name"] = "ledger"
    assert client_of(fleet).get(ROUTE, headers=PROXIED, query_string=query).json["object"] is None


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Authorization", "", 401),
        ("Authorization", "Bearer own-token", 401),
        ("Argocd-Application-Name", "", 400),
        ("Argocd-Application-Name", "argocd:shop, argocd:bank", 400),
        ("Argocd-Application-Name", "argocd:team/spy", 400),
        ("Argocd-Application-Name", "team:spy", 403),
        ("Argocd-Application-Name", "argocd:nobody", 404),
        ("Argocd-Namespace", "", 400),
        ("Argocd-Namespace", "another-argocd", 403),
        ("Argocd-Project-Name", "another", 409),
        ("Host", "undrift.example", 403),
    ],
)
def test_what_it_refuses(fleet, header, value, status):
    response = client_of(fleet).get(ROUTE, headers={**PROXIED, header: value})
    assert (response.status_code, list(response.json)) == (status, ["error"])


@pytest.mark.parametrize("path", ["/", "/object", "/api/v1/report", "/metrics"])
def test_the_token_opens_nothing_else(fleet, path):
    assert client_of(fleet).get(path, headers=PROXIED).status_code == 401


def test_an_object_outside_the_project_is_left_out_and_counted(fleet):
    headers = {**PROXIED, "Argocd-Application-Name": "team:spy"}
    query = {"kind": "ConfigMap", "namespace": "other", "name": "theirs"}
    response = client_of(fleet, namespaces=("te*",)).get(ROUTE, headers=headers, query_string=query)

    assert response.json["errors"] == [
        "1 of its objects are outside its project, and are not shown."
    ]
    assert "private" not in response.text


@pytest.mark.parametrize(("app", "told"), [(None, 1), ("shop", 1), ("bank", 0)])
def test_an_error_is_told_without_its_text(app, told):
    errors = [{"message": "cannot read private", "app": app}]
    view = view_of({"shop": [("flags", {"a": "b"}, {"a": "b"})]}, errors)
    (result,) = view.results_of(view.report().apps[0])
    unread = replace(result.report, status="Unknown", reason="not known: cannot read private")
    view.results_of = lambda _: [replace(result, report=unread)]
    query = {"kind": "ConfigMap", "namespace": "default", "name": "flags"}
    response = client_of(view).get(ROUTE, headers=PROXIED, query_string=query)

    assert len(response.json["errors"]) == told
    assert response.json["object"]["resource"]["status"] == "Unknown"
    assert "private" not in response.text


@pytest.mark.parametrize("has_namesake", [False, True])
def test_a_note_is_given_only_if_no_other_tools_app_has_that_name(fleet, has_namesake):
    whole = fleet.report()
    release = [replace(whole.apps[0], type="helm-release")] * has_namesake
    fleet.report = lambda: replace(whole, apps=(*whole.apps, *release), notes=("shop: a note",))
    notes = client_of(fleet).get(ROUTE, headers=PROXIED).json["notes"]
    assert notes == ([] if has_namesake else ["shop: a note"])


def test_it_is_off_by_default_and_then_metrics_can_be_closed_alone(fleet):
    def client(**options):
        return application(fleet, token="own-token", arguments=(), **options).test_client()

    assert "--extension-token-file" in client().get(ROUTE, headers=PROXIED).json["error"]
    assert client().get("/metrics").status_code == 200
    assert client(private_metrics=True).get("/metrics").status_code == 401


@pytest.mark.parametrize("own", [None, "same"])
def test_the_daemon_needs_another_token_for_its_other_routes(fleet, own):
    proxy = Proxy(token="same", argocd_namespace="argocd")
    server = serving(fleet, listen="127.0.0.1:0", token=own, arguments=(), proxy=proxy)
    with pytest.raises(InputError, match="own"), server:
        pass


def test_an_app_that_is_still_being_rendered_is_not_called_unwatched():
    view = view_of(
        {"bank": [("ledger", {"a": "b"}, None)]},
        [{"message": "the first check is still running", "app": "shop"}],
    )
    response = client_of(view).get(ROUTE, headers=PROXIED)
    assert (response.status_code, "not read this app yet" in response.text) == (503, True)
