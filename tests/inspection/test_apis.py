import json

import pytest

from tests.support.repos import application, serving
from tests.support.samples import config_map, crd, deployment, gadget
from undrift.cluster.options import ClusterOptions
from undrift.cluster.resources import Discovery
from undrift.scan.apis import apis_of
from undrift.scan.deprecations import release_of, removed
from undrift.scan.request import Request
from undrift.sources.options import Sources


def bare(api_version, kind, name="x"):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}}


def check(space, *objects, target=None, live=None):
    files = (str(space.write("git.yaml", objects)),) if objects else ()
    cluster = ClusterOptions(
        kubeconfig=str(space.plane.reader), namespace=space.namespace, live=live and str(live)
    )
    request = Request(sources=Sources(files=files), cluster=cluster)
    report = apis_of(request, target, all_namespaces=False)
    return report.exit_code(), {(api.api_version, api.kind): api for api in report.apis}


def test_the_sources_versions_are_judged_by_the_server_and_the_table(space):
    old_job = bare("batch/v1beta1", "CronJob")
    code, apis = check(space, deployment(), gadget(version="v1alpha1"), old_job)

    assert code == 1
    current = apis["apps/v1", "Deployment"]
    assert (current.status, current.preferred, current.stored) == ("current", "v1", ("v1",))
    custom = apis["example.org/v1alpha1", "Gadget"]
    assert (custom.status, custom.replacement) == ("deprecated", "example.org/v1")
    assert (custom.preferred, custom.stored) == ("v1", ("v1",))
    gone = apis["batch/v1beta1", "CronJob"]
    assert (gone.status, gone.removed_in, gone.replacement) == ("removed", "1.25", "batch/v1")
    lines = (space.folder / "git.yaml").read_text().splitlines()
    assert lines[gone.uses[0].origin.line - 1] == "apiVersion: batch/v1beta1"
    assert check(space, deployment())[0] == 0


def test_a_target_release_is_judged_by_the_table(space):
    code, apis = check(space, bare("v1", "Endpoints"), target=(1, 36))
    endpoints = apis["v1", "Endpoints"]
    assert (code, endpoints.status, endpoints.removed_in) == (1, "deprecated", None)
    assert endpoints.replacement == "discovery.k8s.io/v1"


@pytest.mark.parametrize(
    ("target", "status"), [(None, "current"), ((1, 35), "deprecated"), ((1, 38), "removed")]
)
def test_a_served_beta_is_deprecated_and_then_removed(space, target, status):
    saved = bare("resource.k8s.io/v1beta1", "DeviceClass")
    _, apis = check(space, saved, target=target, live=space.write("live.yaml", [saved]))
    assert [api.status for api in apis.values()] == [status]


def test_a_removal_that_lies_ahead_is_not_said_to_have_happened():
    notice = removed("resource.k8s.io/v1beta1", "DeviceClass", Discovery([]))
    assert "is not served" in notice.message


def test_a_crd_in_git_speaks_for_its_kind_and_any_other_kind_is_unknown(space):
    silenced = {"name": "v1beta1", "deprecated": True, "deprecationWarning": ""}
    planned = crd("planned.example.org", "Gizmo", "v1", silenced)
    gizmos = [bare(f"planned.example.org/{v}", "Gizmo", v) for v in ("v1", "v1beta1")]
    code, apis = check(space, planned, *gizmos, bare("absent.example.org/v1", "Thing"))

    assert code == 2
    assert apis["planned.example.org/v1", "Gizmo"].status == "current"
    assert apis["planned.example.org/v1beta1", "Gizmo"].replacement == "planned.example.org/v1"
    assert apis["absent.example.org/v1", "Thing"].status == "unknown"


def test_with_no_source_the_live_objects_managers_tell(space, save):
    space.deploy(gadget(version="v1alpha1", size="s"), config_map())
    space.kubectl("create", "service", "clusterip", "web", "--tcp=80")
    space.kubectl("label", "gadget/g", "a=b")
    code, apis = check(space)

    assert code == 1
    assert apis["example.org/v1alpha1", "Gadget"].uses[0].managers == ("argocd-controller",)
    assert apis["example.org/v1", "Gadget"].uses[0].managers == ("kubectl-label",)
    assert [use.name for use in apis["v1", "ConfigMap"].uses] == ["flags"]
    assert ("v1", "Endpoints") not in apis

    space.patch("gadget/g", {"metadata": {"managedFields": [{}]}})
    shown = space.undrift("apis", "-n", space.namespace, exits=1).stdout
    assert f"Gadget/g in {space.namespace} by last-applied" in shown
    code, apis = check(space, live=save("gadgets,configmaps")[1])
    assert (code, apis["example.org/v1alpha1", "Gadget"].status) == (2, "unknown")


@pytest.mark.parametrize("annotations", [{}, {"argocd.argoproj.io/hook": "PreSync"}])
def test_an_application_is_named_with_its_file(space, annotations):
    old = gadget(version="v1alpha1")
    old["metadata"]["annotations"] = annotations
    with serving(space.folder / "server") as server:
        repository = server.repository()
        repository.commit({"g.yaml": json.dumps(old)})
        app = application("shop", space.namespace, repository.source())
        space.kubectl("create", "-f", "-", stdin=app)
        flags = ("--app", "shop", "--argocd-namespace", space.namespace, "-o", "json")
        (api,) = json.loads(space.undrift("apis", *flags, exits=1).stdout)["apis"]
    (use,) = api["uses"]
    assert (use["app"], use["origin"]["file"], use["origin"]["line"]) == ("shop", "g.yaml", 1)


def test_releases_are_read_as_people_and_servers_write_them():
    assert {release_of(text) for text in ("1.36", "v1.36", "v1.36.2-eks-1", "1.36.0+k3s1")} == {
        (1, 36)
    }
    assert {release_of(text) for text in ("", "136", "1.x", "latest")} == {None}
