import json

import pytest
from msgspec.structs import replace

from tests.support.repos import chart
from tests.support.samples import config_map, deployment, service
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.compare.engine import compare
from undrift.compare.known_types import KnownType
from undrift.compare.schema import UNKNOWN_KIND
from undrift.compare.sides import Context
from undrift.model.errors import UndriftError
from undrift.model.objects import LAST_APPLIED, Desired, Origin, Ref
from undrift.model.policy import ArgoCD, IgnoreRule
from undrift.scan.checker import Checker
from undrift.scan.jq_paths import select_paths
from undrift.scan.run import scan
from undrift.sources.target import Deployer, Marks

ID, INSTALLATION = "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id"
OLD = Ref("apps", "Deployment", "prod", "old")
CRD = Ref("apiextensions.k8s.io", "CustomResourceDefinition", "", "a.example.org")


@pytest.fixture
def source(repo):
    repo.commit({"all.yaml": [config_map(), service()]})
    return repo.source()


def test_ignore_rules_of_the_app_and_of_argocd_cm_add_up(argo, source):
    prefix = "resource.customizations"
    older = "apps/Deployment: {ignoreDifferences: 'jsonPointers: [/replaced]'}\n"
    argo.configure(
        {
            prefix: older + "'*.example.org/*': {ignoreDifferences: 'jqPathExpressions: [.a]'}",
            f"{prefix}.ignoreDifferences.apps_Deployment": "jsonPointers: [/spec/replicas]",
            f"{prefix}.ignoreDifferences.Service": "jsonPointers: [/spec/ports]",
            f"{prefix}.ignoreDifferences.all": "managedFieldsManagers: [agent]",
            f"{prefix}.ignoreResourceUpdates.all": "jsonPointers: [/spec]",
        }
    )
    own = {"kind": "ConfigMap", "name": "flags", "jsonPointers": ["/data"], "future": 1}
    assert set(argo.target(argo.app(source, ignoreDifferences=[own])).ignore) == {
        IgnoreRule(kind="ConfigMap", name="flags", json_pointers=("/data",)),
        IgnoreRule(group="apps", kind="Deployment", json_pointers=("/spec/replicas",)),
        IgnoreRule(kind="Service", json_pointers=("/spec/ports",)),
        IgnoreRule(group="*", kind="*", managed_fields_managers=("agent",)),
        IgnoreRule(group="*.example.org", kind="*", jq_path_expressions=(".a",)),
    }


@pytest.mark.parametrize(
    ("key", "rules", "names"),
    [
        ("exclusions", "[{apiGroups: ['*'], kinds: [Service]}]", ["flags"]),
        ("exclusions", "[{kinds: [Service], clusters: ['https://other*']}]", ["flags", "web"]),
        ("inclusions", "[{apiGroups: [''], kinds: [Service], clusters: ['*.svc']}]", ["web"]),
    ],
)
def test_excluded_kinds_are_neither_desired_nor_searched(argo, source, key, rules, names):
    argo.configure({f"resource.{key}": rules})
    assert list(argo.objects(source)) == names
    tracking = argo.target(source).tracking
    assert tracking.covers("", "Service") is ("web" in names)
    assert not tracking.covers("coordination.k8s.io", "Lease")


@pytest.mark.parametrize(
    ("desired", "live", "equal"),
    [
        ({"disk": "1024Mi"}, {"disk": "1Gi"}, True),
        ({"disk": "1000Mi"}, {"disk": "1Gi"}, False),
        ({"disk": "0"}, {}, False),
        # A quantity that Go has respelt needs no declared type.
        ({"other": "1024Mi"}, {"other": "1Gi"}, True),
        ({"other": "1024Mi"}, {"other": "1G"}, False),
        ({"pools": [{"disk": 0.5}]}, {"pools": [{"disk": "500m"}]}, True),
        ({"life": "1h"}, {"life": "1h0m0s"}, True),
        ({"life": "1h"}, {"life": "soon"}, False),
        ({"pod": {"hostPID": False}}, {"pod": {}}, True),
        ({"pod": {"overhead": {"cpu": "1000m"}}}, {"pod": {"overhead": {"cpu": "1"}}}, True),
        ({"pod": {}}, {"pod": {"hostPID": True}}, False),
        ({"pod": {}}, {"pod": {"unheardOf": ""}}, False),
        ({"pod": {"automountServiceAccountToken": False}}, {"pod": {}}, False),
        ({"odd": "1"}, {"odd": "1.0"}, False),
    ],
)
def test_a_known_type_has_several_spellings(desired, live, equal):
    types = {
        "disk": "core/Quantity",
        "pools.disk": "core/Quantity",
        "life": "meta/v1/Duration",
        "pod": "core/v1/PodSpec",
        "odd": "core/v1/Nothing",
    }
    known = tuple(KnownType("a.org", "Pool", f"spec.{name}", types[name]) for name in types)
    context = Context(cluster="c", select=select_paths, known_types=known)
    head = {"apiVersion": "a.org/v1", "kind": "Pool", "metadata": {"name": "p"}}
    source = Desired(head | {"spec": desired}, Origin("git.yaml"))
    assert (not compare(source, head | {"spec": live}, list, UNKNOWN_KIND, context).drifts) is equal


def test_known_types_and_a_leftover_label_are_no_drift(argo, repo):
    argo.configure(
        {
            "application.instanceLabelKey": "example.org/app",
            "resource.customizations": "a.org/Pool: {knownTypeFields: [{field: a, type: b}]}",
            "resource.customizations.knownTypeFields.ConfigMap": (
                "[{field: data.disk, type: core/Quantity}]"
            ),
        }
    )
    repo.commit({"a.yaml": [config_map() | {"data": {"disk": "1024Mi"}}]})
    metadata = {"name": "flags", "labels": {"example.org/app": "shop"}}
    argo.create(config_map() | {"metadata": metadata, "data": {"disk": "1Gi"}})
    argo.create(argo.app(repo.source()))
    assert KnownType("a.org", "Pool", "a", "b") in argo.target(repo.source()).known_types
    (resource,) = scan(argo.select(apps=("shop",)), Checker(explain=True)).report.resources
    assert resource.status == "Synced"
    assert {explained.rule for explained in resource.explained} == {"known-type", "tracking"}


def test_an_app_that_renders_nothing_gets_a_note(argo, repo):
    repo.commit({"deeper/a.yaml": [config_map()]})
    (note,) = argo.load(repo.source()).notes
    assert note.startswith("shop: it renders no object")


def test_a_setting_that_cannot_be_understood_is_named(argo, source):
    argo.configure({"resource.exclusions": "kinds: Service"})
    with pytest.raises(UndriftError, match=r"resource\.exclusions in argocd-cm"):
        argo.load(source)


def test_settings_that_may_not_be_read_get_a_note(argo, source):
    options = ClusterOptions(kubeconfig=str(argo.plane.admin), as_user="nobody")
    with Clusters(options) as argo.clusters:
        loaded = argo.load(source)
    assert len(loaded.targets) == 1
    assert "argocd-cm" in loaded.notes[0]


def test_an_annotation_claims_only_the_object_that_it_names(argo, source):
    tracking = argo.target(source).tracking

    def claims(ref, written, **more):
        return tracking.claims(ref, {"metadata": {"annotations": {ID: written, **more}}})

    own, role = (
        "shop:apps/Deployment:prod/old",
        Ref("rbac.authorization.k8s.io", "ClusterRole", "", "a:b"),
    )
    assert tracking.marks(OLD) == Marks({}, {ID: own}, {"app.kubernetes.io/instance": "shop"})
    assert tracking.marks(role).annotations[ID].endswith(f"ClusterRole:{argo.namespace}/a:b")
    assert tracking.marks(CRD) == Marks({}, {})
    assert claims(OLD, own)
    assert claims(role, "shop:rbac.authorization.k8s.io/ClusterRole:earlier/a:b")
    assert not claims(OLD, f"other-{own}")
    assert not claims(Ref("apps", "ReplicaSet", "prod", "old"), own)
    assert not claims(Ref("apps", "Deployment", "copied", "old"), own)
    assert not claims(OLD, own, **{INSTALLATION: "another"})
    assert not claims(OLD, own, **{"argocd.argoproj.io/hook": "PreSync"})
    assert not claims(OLD, own, **{"argocd.argoproj.io/compare-options": "A, IgnoreExtraneous"})


def test_a_crd_is_compared_but_never_searched_for(argo, source):
    tracking = argo.target(source).tracking
    assert tracking.coverage.covers(CRD.group, CRD.kind)
    assert not tracking.covers(CRD.group, CRD.kind)
    assert not tracking.claims(
        CRD, {"metadata": {"annotations": {ID: f"shop:{CRD.group}/{CRD.kind}:/{CRD.name}"}}}
    )


def test_both_marks_with_an_installation_id_and_a_long_name(argo, source):
    argo.configure(
        {
            "application.resourceTrackingMethod": "annotation+label",
            "application.instanceLabelKey": "example.org/app",
            "installationID": "blue",
        }
    )
    app = argo.app(source, "a" * 57 + "-cut")
    app["metadata"]["namespace"] = "team"
    tracking = argo.target(app).tracking
    marks = tracking.marks(OLD)
    assert marks.labels == {"example.org/app": "team_" + "a" * 57}
    assert marks.annotations[INSTALLATION] == "blue"
    assert tracking.claims(OLD, {"metadata": {"annotations": marks.annotations}})
    assert not tracking.claims(OLD, {"metadata": {"annotations": {ID: marks.annotations[ID]}}})


def test_a_label_replaces_the_rendered_one_and_claims_no_copy(argo, repo):
    argo.configure({"application.resourceTrackingMethod": "label"})
    key = "app.kubernetes.io/instance"
    repo.commit(
        {"a.yaml": [config_map() | {"metadata": {"name": "a", "labels": {key: "release"}}}]}
    )
    target = argo.target(repo.source())
    assert target.objects[0].manifest["metadata"]["labels"] == {key: "shop"}

    def claims(ref=OLD, **metadata):
        return target.tracking.claims(ref, {"metadata": {"labels": {key: "shop"}, **metadata}})

    assert claims(managedFields=[{"manager": "argocd-controller"}])
    assert not claims(managedFields=[{"manager": "kube-controller-manager"}])
    by_hand = {
        "manager": "kubectl-label",
        "fieldsV1": {"f:metadata": {"f:labels": {f"f:{key}": {}}}},
    }
    assert claims(managedFields=[by_hand])
    assert not claims(
        managedFields=[by_hand | {"manager": "operator"}, {"manager": "kubectl-edit"}]
    )
    assert not claims(ownerReferences=[{"kind": "Rollout"}])
    assert not claims(Ref("", "Endpoints", "prod", "web"))


def test_the_sync_policy_is_read(argo, source):
    policy = {"automated": {"selfHeal": True}, "syncOptions": ["ServerSideApply=true"]}
    target = argo.target(argo.app(source, syncPolicy=policy))
    assert target.deployer == Deployer("argocd-controller", server_side=True)
    assert (target.report.self_heal, target.app.status.self_heal) == (True, True)
    assert not target.app.status.prune
    policy["automated"]["enabled"] = False
    target = argo.target(argo.app(source, syncPolicy=policy))
    assert (target.report.self_heal, target.app.status.self_heal) == (False, False)


def controller(image):
    template = deployment()["spec"] | {"replicas": 0}
    template["template"]["spec"]["containers"] = [
        {"name": "sidecar", "image": "vault:1.15.0"},
        {"name": "application-controller", "image": image},
    ]
    metadata = {"name": "cd-argocd-application-controller"}
    return {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": template}


@pytest.mark.parametrize(
    ("image", "stated", "method", "helm", "has_patch"),
    [
        ("quay.io/argoproj/argocd:v2.14.21", "", "label", 3, False),
        ("host:5000/argocd:v3.3.3@sha256:" + "a" * 64, "", "annotation", 3, True),
        ("quay.io/argoproj/argocd:v2.14.21", "3.5", "annotation", 4, True),
        ("quay.io/argoproj/argocd:latest", "", "annotation", 4, True),
    ],
)
def test_the_version_decides_the_defaults(argo, repo, image, stated, method, helm, has_patch):
    argo.create(controller(image))
    argo.policy = ArgoCD(version=stated)
    review = '{{ .Capabilities.APIVersions.Has "authentication.k8s.io/v1/TokenReview" }}'
    repo.commit(chart({"version": "{{ .Capabilities.KubeVersion.Version }}", "review": review}))
    with argo.loader() as loader:
        settings, (desired,) = loader.settings, loader.target(argo.app(repo.source())).objects
    assert (settings.tracking_method, settings.tools.helm_major) == (method, helm)
    assert ("argocd.version" in "".join(settings.notes)) == image.endswith("latest")
    served, data = argo.clusters.current().version(), desired.manifest["data"]
    minor = served.rpartition(".")[0]
    assert data["version"] in ([served] if has_patch else [minor, f"{minor}.0"])
    assert data["review"] == "false"


def test_an_object_with_an_owner_is_claimed_only_if_a_sync_wrote_it(argo, source):
    target = argo.target(source)
    metadata = {"annotations": target.tracking.marks(OLD).annotations, "ownerReferences": [{}]}
    for manager, is_own in (("argocd-controller", True), ("operator", False)):
        live = {"metadata": metadata | {"managedFields": [{"manager": manager}]}}
        assert (target.tracking.claims(OLD, live), target.app.deployed_once(OLD, live)) == (
            is_own,
        ) * 2


def test_a_labelled_copy_in_another_namespace_was_never_deployed(argo, source):
    app, own = argo.target(source).app, replace(OLD, namespace=argo.namespace)
    applied = {LAST_APPLIED: json.dumps({"metadata": {"name": "old", "namespace": "prod"}})}
    synced = {"managedFields": [{"manager": "argocd-controller"}]}
    for annotations, deployed in (({}, [own]), (applied, [OLD])):
        live = {"metadata": synced | {"annotations": annotations}}
        assert [ref for ref in (own, OLD) if app.deployed_once(ref, live)] == deployed


def test_a_prune_follows_the_apps_propagation_policy(argo, source):
    for options, propagation in (([], "Background"), (["PrunePropagationPolicy=orphan"], "Orphan")):
        app = argo.target(argo.app(source, syncPolicy={"syncOptions": options})).app
        assert app.object_options(config_map()).propagation == propagation


def test_hooks_that_stay_and_the_managed_namespace_are_desired(argo, repo):
    marks = {
        "stays": {"helm.sh/hook": "pre-install,pre-upgrade"},
        "absent": {"argocd.argoproj.io/hook": "PreSync"},
        "test": {"helm.sh/hook": "test"},
        "skipped": {"argocd.argoproj.io/hook": "Skip", "helm.sh/hook": "pre-install"},
        "passing": {"helm.sh/hook": "pre-install", "helm.sh/hook-delete-policy": "hook-succeeded"},
    }
    hooks = [config_map() | {"metadata": {"name": n, "annotations": a}} for n, a in marks.items()]
    repo.commit({"hooks.yaml": hooks})
    argo.create(*(hook for hook in hooks if hook["metadata"]["name"] != "absent"))
    managed = {"labels": {"team": "a"}}
    policy = {"syncOptions": ["CreateNamespace=true"], "managedNamespaceMetadata": managed}
    objects = argo.objects(argo.app(repo.source(), syncPolicy=policy))
    assert list(objects) == ["stays", argo.namespace]
    assert objects[argo.namespace]["metadata"]["labels"] == {"team": "a"}
