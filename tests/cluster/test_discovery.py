import pytest

from tests.cluster.kinds import DEPLOYMENTS, GADGETS
from tests.support import proxy as faults
from tests.support.plane import eventually
from tests.support.proxy import FaultyProxy
from tests.support.samples import crd
from undrift.cluster import shapes
from undrift.cluster.resources import Resource
from undrift.model.errors import ClusterError
from undrift.model.folders import cache_dir

BETA = "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json"


def builtin(discovery):
    """Other tests come and go with their CRDs."""
    return sorted(
        (r.group, r.kind, r.version, r.plural, r.namespaced, r.verbs, r.aliases)
        for r in discovery.preferred()
        if "." not in r.group or r.group.endswith(".k8s.io")
    )


def test_kinds_are_found_as_kubectl_finds_them(proxy, proxied):
    discovery = proxied.discovery()
    assert discovery.resolve("deploy").api_version == "apps/v1"
    assert discovery.resolve("events").group == ""
    assert not discovery.find("v1", "Namespace").namespaced
    assert [r.version for r in discovery.versions("example.org", "Gadget")] == ["v1", "v1alpha1"]
    assert proxied.version().startswith("v1.")
    assert sorted(request.path for request in proxy.requests) == ["/api", "/apis", "/version"]


@pytest.mark.parametrize("media_type", [BETA, "application/json"])
def test_older_forms_of_discovery_say_the_same(admin, proxy, proxied, media_type):
    proxy.fail(faults.accept(media_type), "^/apis?$", times=None)
    assert builtin(proxied.discovery()) == builtin(admin.discovery())


def test_one_failing_group_spares_the_rest_of_legacy_discovery(proxy, proxied):
    proxy.fail(faults.accept("application/json"), "^/apis?$", times=None)
    proxy.fail(faults.status(503), "^/apis/batch/v1$", times=None)
    discovery = proxied.discovery()
    assert "batch/v1" in discovery.failures
    assert discovery.find("apps/v1", "Deployment")


def test_a_broken_api_service_spares_the_rest(second_plane, connect):
    spec = {"group": "broken.example.org", "version": "v1", "insecureSkipTLSVerify": True}
    spec |= {"groupPriorityMinimum": 1, "versionPriority": 1}
    spec["service"] = {"namespace": "default", "name": "absent"}
    service = {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "spec": spec}
    service["metadata"] = {"name": "v1.broken.example.org"}
    second_plane.kubectl("create", "-f", "-", stdin=service)
    try:
        cluster = connect(second_plane.admin)
        eventually(lambda: "broken.example.org/v1" in cluster.discovery(refresh=True).failures)
        assert cluster.discovery().find("apps/v1", "Deployment")
    finally:
        second_plane.kubectl("delete", "-f", "-", stdin=service)


def test_a_server_below_a_path(plane, connect):
    with FaultyProxy(plane, "/k8s/clusters/c-1") as proxy:
        cluster = connect(proxy.kubeconfig)
        assert cluster.shape(cluster.discovery().resolve("gadgets")) is not None
        assert proxy.seen(path="^/openapi/v3/apis/example.org/v1")


def test_a_second_run_downloads_nothing_again(proxy, connect):
    for _ in range(2):
        cluster = connect(proxy.kubeconfig)
        assert cluster.shape(cluster.discovery().resolve("gadgets")).field("spec").fields
    assert [bool(r.headers["If-None-Match"]) for r in proxy.seen(path="^/api$")] == [False, True]
    assert len(proxy.seen(path="^/openapi/v3/")) == 1


def test_a_new_or_changed_crd_is_seen_despite_the_cache(plane, admin):
    def install(field):
        root = {"type": "object", "properties": {field: {"type": "string"}}}
        version = {"name": "v1", "schema": {"openAPIV3Schema": root}}
        plane.install_crds([crd("fresh.example.org", "Fresh", version)])

    def fields():
        resource = admin.discovery(refresh=True).resolve("freshs")
        return admin.shape(resource).fields if resource else ()

    assert not fields()
    for field in ("first", "second"):
        install(field)
        eventually(lambda field=field: field in fields())
    plane.kubectl("delete", "crd", "freshs.fresh.example.org", "--wait=false")


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda b: b[:-9], lambda b: b.replace(b"a", b"b")]
)
def test_a_damaged_cache_is_rebuilt(plane, connect, damage):
    def look():
        cluster = connect(plane.admin)
        return builtin(cluster.discovery()), list(cluster.shape(GADGETS).field("spec").fields)

    before = look()
    files = [path for path in cache_dir().rglob("*") if path.is_file()]
    assert len(files) == 3
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
    assert look() == before


def test_a_cache_that_cannot_be_written_is_no_obstacle(plane, connect, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("UNDRIFT_CACHE_DIR", str(tmp_path / "file" / "cache"))
    cluster = connect(plane.admin)
    assert cluster.shape(cluster.discovery().resolve("gadgets")) is not None


@pytest.mark.parametrize("same_version", [True, False])
def test_the_shipped_schema_serves_its_own_version(proxy, proxied, monkeypatch, same_version):
    monkeypatch.setattr(shapes, "BUILTIN_VERSION", proxied.version() if same_version else "1.1")
    assert "replicas" in proxied.shape(DEPLOYMENTS).field("spec").fields
    assert bool(proxy.seen(path="/openapi/v3/apis/apps/v1")) != same_version


def test_without_openapi_the_shipped_schema_or_the_crd_serves(proxy, proxied, monkeypatch):
    monkeypatch.setattr(shapes, "BUILTIN_VERSION", "1.1")
    proxy.fail(faults.page(404), "^/openapi", times=None)
    assert "replicas" in proxied.shape(DEPLOYMENTS).field("spec").fields
    assert proxied.shape(GADGETS).field("spec").field("tier").default == "standard"
    assert proxied.shape(Resource("nobody.example.org", "v1", "Thing", "things", True)) is None


def test_a_server_that_hides_its_version_is_asked_for_its_schema(proxy, proxied):
    proxy.fail(faults.status(500), "^/version", times=None)
    assert "replicas" in proxied.shape(DEPLOYMENTS).field("spec").fields
    assert proxy.seen(path="/openapi/v3/apis/apps/v1")


def test_a_schema_that_changed_since_the_index_is_fetched_anew(proxy, proxied):
    proxy.fail(faults.rewrite(lambda body: body.replace(b"hash=", b"hash=0")), "^/openapi/v3$")
    assert proxied.shape(GADGETS) is not None
    assert proxy.requests[-1].path == "/openapi/v3/apis/example.org/v1"


def test_a_fault_is_not_taken_for_the_lack_of_a_schema(proxy, proxied):
    proxy.fail(faults.status(500), "openapi|customresourcedefinitions", times=None)
    with pytest.raises(ClusterError, match="cannot read the schema of Gadget"):
        proxied.shape(GADGETS)
    proxy.mend()
    assert proxied.shape(GADGETS) is not None
