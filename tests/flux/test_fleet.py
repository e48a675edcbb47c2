"""Logins, other clusters and the daemon, with a status that is written here."""

import base64
import json

import pytest

from tests.flux.driver import Fleet, flux_object
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.samples import config_map, deployment, secret
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.model.objects import Ref
from undrift.model.policy import Policy
from undrift.sources.flux.index import FluxIndex
from undrift.sources.options import Sources
from undrift.sources.session import Session


@pytest.fixture
def fleet(plane_without_flux, server, tmp_path, request):
    return Fleet(plane_without_flux, request.node.name[5:40].strip("_"), tmp_path, server)


def with_status(fleet, obj, **status):
    fleet.kubectl("apply", "-f", "-", stdin=obj)
    fleet.kubectl("replace", "--subresource=status", "-f", "-", stdin=obj | {"status": status})


def deploy(fleet, colour="blue", *, source=None, plane=None, **spec):
    """Commits one ConfigMap, and leaves it and the statuses as Flux would."""
    revision = f"main@sha1:{fleet.commit({'flags.yaml': config_map(colour=colour)})}"
    with_status(fleet, fleet.git_source(**source or {}), artifact={"revision": revision})
    live, group = config_map(colour=colour), "kustomize.toolkit.fluxcd.io"
    live["metadata"]["labels"] = {f"{group}/name": "shop", f"{group}/namespace": fleet.namespace}
    apply = ("apply", "--server-side", "--force-conflicts", "--field-manager=kustomize-controller")
    (plane or fleet.plane).kubectl(*apply, "-n", fleet.namespace, "-f", "-", stdin=live)
    with_status(
        fleet,
        fleet.kustomization(**spec),
        observedGeneration=9,
        lastAppliedRevision=revision,
        lastAttemptedRevision=revision,
        inventory={"entries": [{"id": f"{fleet.namespace}_flags__ConfigMap"}]},
    )
    return "--kustomization", f"{fleet.namespace}/shop"


def test_a_source_is_read_with_its_own_login_and_a_bucket_not_at_all(fleet):
    fleet.server.require_login("flux", "login-canary")
    app = deploy(fleet, source={"secretRef": {"name": "git"}})
    assert "refused" in fleet.report(*app, exits=2)["errors"][0]["message"]
    config = {fleet.server.host: {"auth": base64.b64encode(b"flux:login-canary").decode()}}
    fleet.create(
        secret("git", username="flux", password="login-canary"),
        secret("pull", **{".dockerconfigjson": json.dumps({"auths": config})}),
        flux_object("Kustomization", "s3", sourceRef={"kind": "Bucket", "name": "files"}),
        fleet.kustomization("OCIRepository") | {"metadata": {"name": "oci"}},
    )
    digest, address = (
        fleet.push({"a.yaml": config_map("pulled")}),
        f"oci://{fleet.server.host}/shop",
    )
    registry = flux_object("OCIRepository", url=address, insecure=True, secretRef={"name": "pull"})
    with_status(fleet, registry, artifact={"revision": f"latest@{digest}"})
    report = fleet.report("--all-flux", exits=2)
    assert {r["name"]: r["status"] for r in report["resources"]} == {
        "flags": "Synced",
        "pulled": "Missing",
    }
    [error] = report["errors"]
    assert "Bucket files, which cannot be read from outside" in error["message"]


def test_another_cluster_is_reached_by_the_secret_and_never_by_a_program(fleet, second_plane):
    second_plane.kubectl("create", "namespace", fleet.namespace)
    kubeconfig = second_plane.kubectl("config", "view", "--flatten", "-o", "json")
    fleet.create(secret("remote", value=kubeconfig))
    app = deploy(fleet, plane=second_plane, kubeConfig={"secretRef": {"name": "remote"}})
    second_plane.kubectl("delete", "configmap", "flags", "-n", fleet.namespace)
    fleet.undrift("heal", *app, "--yes", exits=0)
    assert fleet.get("configmap/flags") is None
    assert fleet.report(*app, exits=0)["apps"][0]["cluster"] == f"{fleet.namespace}/remote"

    with Clusters(ClusterOptions(kubeconfig=str(fleet.plane.admin))) as clusters:
        home, ref = clusters.current(), Ref("", "ConfigMap", fleet.namespace, "flags")
        index = FluxIndex(Session(Sources(), clusters, Policy()), home)
        assert index.listing(home, ref, config_map()) == []
        [claimant] = index.listing(index.connect(second_plane.url), ref, config_map())
        assert claimant.title == f'the Kustomization "{fleet.namespace}/shop"'
    fleet.undrift("undo", "--yes", exits=0)
    fleet.report(*app, exits=1)

    config, trace = json.loads(kubeconfig), fleet.folder / "ran"
    program = {"apiVersion": "client.authentication.k8s.io/v1", "command": "touch"}
    config["users"][0]["user"] = {"exec": program | {"args": [str(trace)]}}
    fleet.patch("secret/remote", {"stringData": {"value": json.dumps(config)}})
    assert "add a kubeconfig context" in fleet.report(*app, exits=2)["errors"][0]["message"]
    assert not trace.exists()


def test_the_controllers_default_account_bounds_a_heal(fleet):
    app = deploy(fleet)

    def heal(home, *more, exits):
        controller = deployment("kustomize-controller", replicas=0)
        container = controller["spec"]["template"]["spec"]["containers"][0]
        container["args"] = ["--default-service-account=tenant", *more]
        fleet.plane.kubectl("create", "namespace", home, check=False)
        fleet.plane.kubectl("create", "-n", home, "-f", "-", stdin=controller)
        try:
            return fleet.undrift("heal", *app, "--yes", exits=exits).stdout
        finally:
            fleet.plane.kubectl("delete", "-n", home, "deployment/kustomize-controller")

    fleet.patch("configmap/flags", {"data": {"colour": "red"}})
    for home in ("flux-system", "gitops"):
        assert f"{fleet.namespace}:tenant" in heal(home, exits=2)
    assert fleet.get("configmap/flags")["data"] == {"colour": "red"}
    heal("gitops", "--watch-all-namespaces=false", exits=0)


def test_a_config_map_names_another_cluster_of_the_users_kubeconfig(fleet):
    holder = config_map("remote", provider="generic", address="https://elsewhere.invalid")
    fleet.create(holder)
    app = deploy(fleet, kubeConfig={"configMapRef": {"name": "remote"}})
    assert "add a kubeconfig context" in fleet.report(*app, exits=2)["errors"][0]["message"]
    fleet.patch("configmap/remote", {"data": {"address": fleet.plane.url}})
    fleet.report(*app, exits=0)


def test_the_daemon_follows_a_kustomization_and_obeys_suspend(fleet):
    deploy(fleet)
    fleet.write(".undrift.yaml", "selfHeal: {grace: 100ms}")

    def colour():
        return fleet.get("configmap/flags")["data"]["colour"]

    with watching(fleet, "--all-flux", "--self-heal", "--no-leader-election") as daemon:
        daemon.becomes("ConfigMap/flags", "Synced")
        fleet.patch("configmap/flags", {"data": {"colour": "red"}})
        eventually(lambda: colour() == "blue")
        deploy(fleet, "green", suspend=True)
        eventually(lambda: any("suspended" in note for note in daemon.report()["notes"]))
        daemon.becomes("ConfigMap/flags", "Synced")
        fleet.patch("configmap/flags", {"data": {"colour": "red"}})
        assert daemon.becomes("ConfigMap/flags", "Drifted")["findings"][0]["desired"] == "green"
        fleet.undrift("heal", "--all-flux", "-n", fleet.namespace, "--yes", exits=2)
        assert colour() == "red"
        fleet.kubectl("delete", "kustomization", "shop")
        daemon.becomes("ConfigMap/flags", None)


def test_a_hotfix_is_kept_wherever_git_declares_the_apps_inputs(fleet):
    """`root` deploys itself, `apps`, the source and the variables. `apps` deploys the app."""
    group = "kustomize.toolkit.fluxcd.io"
    sealed = secret("sealed") | {"sops": {"mac": "ENC[AES256_GCM,data:m]"}}
    holders = [{"kind": "ConfigMap", "name": "vars"}, {"kind": "Secret", "name": "sealed"}]
    app = deploy(fleet, postBuild={"substituteFrom": [h | {"optional": True} for h in holders]})

    def layer(name, **spec):
        source = {"kind": "GitRepository", "name": "fleet"}
        built = fleet.kustomization(path=name, sourceRef=source, **spec)
        return built | {"metadata": {"name": name}}

    def pin(text):
        return sealed | {"data": {"pin": f"ENC[AES256_GCM,data:{text},iv:a,tag:b,type:str]"}}

    files = {
        "root/root.yaml": layer("root"),
        "root/apps.yaml": layer("apps"),
        "root/source.yaml": fleet.git_source(),
        "root/vars.yaml": config_map("vars"),
        "apps/shop.yaml": fleet.kustomization(prune="${on:=true}"),
        "apps/sealed.yaml": pin("old"),
    }
    revision = f"main@sha1:{fleet.commit(files, 'fleet')}"
    with_status(fleet, fleet.git_source("fleet"), artifact={"revision": revision})
    for name in ("root", "apps"):
        with_status(fleet, layer(name), observedGeneration=9, lastAppliedRevision=revision)
    fleet.create(config_map("vars"))
    for parent, *children in (
        ("root", "kustomization/root", "kustomization/apps", "gitrepository/shop", "cm/vars"),
        ("apps", "kustomization/shop"),
    ):
        labels = (f"{group}/name={parent}", f"{group}/namespace={fleet.namespace}")
        fleet.kubectl("label", *children, *labels)

    tagged = fleet.git_source()
    tagged["spec"]["ref"] = {"tag": "v2"}
    hotfixes = {
        "root/apps.yaml": layer("apps", postBuild={"substitute": {"colour": "red"}}),
        "root/source.yaml": tagged,
        "root/vars.yaml": config_map("vars", colour="red"),
        "apps/sealed.yaml": pin("new"),
    }
    for name, hotfix in hotfixes.items():
        fleet.commit(files | {name: hotfix}, "fleet")
        fleet.patch("configmap/flags", {"data": {"colour": "red"}})
        assert "first have Flux reconcile" in fleet.undrift("heal", *app, "--yes", exits=2).stdout
        assert fleet.get("configmap/flags")["data"] == {"colour": "red"}

    # `root` has applied a new variable, and `apps` has yet to fill it in.
    fleet.commit(files | {"root/other.yaml": config_map("other")}, "fleet")
    for prune, exits in (("false", 2), ("true", 0)):
        fleet.patch("kustomization/apps", {"spec": {"postBuild": {"substitute": {"on": prune}}}})
        fleet.undrift("heal", *app, "--yes", exits=exits)
    assert fleet.get("configmap/flags")["data"] == {"colour": "blue"}
