"""A port's new number is two findings and one change. The real server judges what is written."""

import pytest
import yaml

from tests.adopt.support import deployment, planned, reasons, request_for
from tests.support.repos import application, serving, write_files
from undrift.adopt.validity import rejections
from undrift.model.objects import Ref

SERVICE = """\
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports:
  - name: http  # for the shop
    port: 80
    targetPort: 8080
"""
EDITED = SERVICE.replace("port: 80\n", "port: 81\n")
NEW_PORT = "Service/web:spec.ports[port=81,protocol=TCP]"


def renumbered(space, text=SERVICE):
    space.deploy(yaml.safe_load(text))
    change = '[{"op": "replace", "path": "/spec/ports/0/port", "value": 81}]'
    space.kubectl("patch", "service/web", "--type=json", "--patch", change)


def adopt(space, *source, exits=0):
    flags = ["-n", space.namespace, "--only", NEW_PORT, "--yes"]
    return space.undrift("adopt", *source, *flags, exits=exits)


@pytest.mark.parametrize("flag", ["-f", "-k"])
def test_the_number_is_changed_in_place(space, flag):
    renumbered(space)
    overlay = {"m/kustomization.yaml": "resources: [web.yaml]\n"} if flag == "-k" else {}
    write_files(space.folder, {"m/web.yaml": SERVICE, **overlay})
    adopt(space, flag, "m")
    assert (space.folder / "m/web.yaml").read_text() == EDITED


def test_an_overlay_replaces_the_port_of_its_base_and_keeps_the_default_target(space):
    unnamed = SERVICE.partition("  - name")[0] + "  - port: 80\n"
    renumbered(space, unnamed)
    files = {
        "base/web.yaml": unnamed,
        "base/kustomization.yaml": "resources: [web.yaml]\n",
        "prod/kustomization.yaml": "resources: [../base]\n",
    }
    write_files(space.folder, files)
    adopt(space, "-k", "prod")
    built = space.kubectl("kustomize", str(space.folder / "prod"))
    assert yaml.safe_load(built)["spec"]["ports"] == [{"port": 81, "targetPort": 80}]


def test_a_chart_gets_the_number_in_its_values(tmp_path):
    with serving(tmp_path / "server") as server:
        repository = server.repository()
        files = {
            "Chart.yaml": {"apiVersion": "v2", "name": "shop", "version": "1.0.0"},
            "values.yaml": "port: 80  # for the shop\n",
            "templates/web.yaml": SERVICE.replace("port: 80\n", "port: {{ .Values.port }}\n"),
        }
        repository.commit(files)
        live = [yaml.safe_load(EDITED), application("shop", "shop", repository.source())]
        clone = str(repository.clone(tmp_path / "clone"))
        sources = {"apps": ("shop",), "argocd_namespace": "shop", "checkout": clone}
        plan = planned(request_for(tmp_path, live, [NEW_PORT], **sources))
    assert [edit.text for edit in plan.edits] == ["port: 81  # for the shop\n"]
    assert (len(plan.adopted), plan.refused) == (2, ())


@pytest.mark.parametrize(
    ("text", "ignored", "why"),
    [
        (SERVICE, 80, "two ports of Service/web one name"),
        (SERVICE.replace("name: http", "protocol: TCP"), 80, "without a name"),
        (SERVICE, 81, "with no port"),
    ],
)
def test_half_is_not_written_when_a_rule_ignores_the_other(space, text, ignored, why):
    renumbered(space, text)
    rule = {"kind": "Service", "jqPathExpressions": [f".spec.ports[] | select(.port == {ignored})"]}
    space.write(".undrift.yaml", [{"ignoreDifferences": [rule]}])
    done = space.undrift("adopt", "-f", "git.yaml", "-n", space.namespace, "--yes", exits=2)
    assert why in done.stderr
    assert yaml.safe_load((space.folder / "git.yaml").read_text()) == yaml.safe_load(text)


def test_the_server_rejects_the_same_ports(space):
    def service(*names, **more):
        ports = [{"name": name, "port": 80 + n} for n, name in enumerate(names)]
        return yaml.safe_load(SERVICE) | {"spec": {"ports": ports, **more}}

    def workload(*names):
        return deployment(ports=[{"name": x, "containerPort": 80 + n} for n, x in enumerate(names)])

    lists = [(), ("",), ("a", "a"), ("a", ""), ("", ""), ("a", "b")]
    portless = [service(clusterIP="None"), service(type="ExternalName", externalName="example.com")]
    for manifest in (*(make(*names) for make in (service, workload) for names in lists), *portless):
        created = space.kubectl("create", "--dry-run=server", "-f-", stdin=manifest, check=False)
        assert any(rejections(Ref.of(manifest), manifest)) == (not created), manifest


def test_a_finding_is_refused_with_the_one_that_it_is_linked_to(tmp_path):
    def pod(**variable):
        container = {"name": "app", "image": "web:1", "env": [{"name": "DB_PASSWORD", **variable}]}
        spec = {"containers": [container]}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": spec}

    write_files(tmp_path, {"web.yaml": pod(valueFrom={"secretKeyRef": {"name": "db", "key": "k"}})})
    live = [pod(value="hunter2hunter2")]
    plan = planned(request_for(tmp_path, live, files=(str(tmp_path / "web.yaml"),)))
    assert (plan.edits, plan.adopted) == ((), ())
    assert "credential" in reasons(plan)
    assert "one change with a finding" in reasons(plan)
