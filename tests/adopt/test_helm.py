"""Most cases take a render with some values for live, and expect those values back."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.adopt.support import adopted, deployment, pod_of, reasons, request_for, variables
from tests.support.repos import application, archive, below, serving
from undrift.model.values import merged
from undrift.model.yaml.reader import read_one

CHART = Path(__file__).with_name("chart")
OWN = "# Production.\nweb:\n  podLabels:\n    tier: front  # for the mesh\n"
SHOP_TOLERATION = {"key": "shop", "operator": "Exists"}


def rendered(values):
    command = ["helm", "template", "shop", CHART, "--values=-"]
    text = yaml.safe_dump(merged(yaml.safe_load(OWN), values))
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    return {(o["kind"], o["metadata"]["name"]): o for o in yaml.safe_load_all(done.stdout) if o}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The subchart is packed, as `helm dependency build` leaves it."""
    with serving(tmp_path_factory.mktemp("server")) as server:
        repository = server.repository()
        shutil.copytree(CHART, repository.folder / "chart", ignore=shutil.ignore_patterns("charts"))
        inner = CHART / "charts" / "cache"
        files = {str(p.relative_to(inner)): p.read_bytes() for p in inner.rglob("*.yaml")}
        packed = archive(below("cache", files))
        repository.commit({"prod.yaml": OWN, "chart/charts/cache-1.0.0.tgz": packed})
        yield repository


@pytest.fixture
def adopt(repository, tmp_path):
    def run(live):
        clone = repository.clone(tmp_path / "clone")
        app = application(
            "shop", "shop", repository.source("chart", helm={"valueFiles": ["../prod.yaml"]})
        )
        sources = {"apps": ("shop",), "argocd_namespace": "shop", "checkout": str(clone)}
        plan = adopted(request_for(tmp_path, [*live.values(), app], **sources))
        return plan, (clone / "prod.yaml").read_text()

    return run


SCALARS = {
    "web": {
        "replicaCount": 5,
        "priorityClassName": "high",
        "image": {"name": "web", "tag": "1.10", "digest": ""},
        "meshed": True,
        "logLevel": "debug",
        "profiling": True,
        "extraArgs": {"workers": "4"},
    },
    "workers": {"print": {"copies": 3}},
    "sessions": {"megabytes": 128, "options": {"eviction": "none"}},
}
MAPS = {
    "web": {
        "image": {"registry": "mirror.example.com", "repository": "team/web"},
        "env": {"MODE": "safe", "REGION": None, "TRACE": "yes"},
        "banner": "Closed",
        "resources": {"requests": {"cpu": "100m", "memory": "1Gi"}},
        "podAnnotations": {"a.b/c": "1"},
        "podLabels": {"zone": "a"},
    },
    "commonLabels": {"team": "x"},
}
LISTS = {
    "web": {
        "extraEnvVars": [
            {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
        ],
        "tolerations": [SHOP_TOLERATION, {"key": "spot", "operator": "Exists"}],
        "nodeSelector": {"os": None},
        "containerSecurityContext": {"readOnlyRootFilesystem": False},
        "startupProbe": {"enabled": True, "periodSeconds": 9},
        "service": {"type": "LoadBalancer", "port": 8000, "annotations": {"lb": "inner"}},
    },
    "sites": [{"domain": f"{name}.example.com", "prefix": "/"} for name in ("shop", "sale")],
}


@pytest.mark.parametrize("values", [SCALARS, MAPS, LISTS])
def test_the_key_behind_a_field_is_found(adopt, values):
    plan, text = adopt(rendered(values))
    assert plan.refused == ()
    assert read_one(text, "prod.yaml") == merged(yaml.safe_load(OWN), values)
    assert set(OWN.splitlines()) <= set(text.splitlines())


def test_a_checksum_follows_an_adopted_setting_and_templates_in_values_stay(adopt):
    live = rendered({})
    data = live["ConfigMap", "settings"]["data"]
    data["greeting"], data["limits.yaml"] = "Goodbye to shop", "carts: 20\n"
    data["server.ini"] = data["server.ini"].replace("4", "8")
    plan, text = adopt(live)
    assert plan.refused == ()
    assert read_one(text, "prod.yaml")["settings"] == {
        "greeting": "Goodbye to {{ .Release.Name }}",
        "limits": {"carts": 20},
        "server": "workers = 8\nname = {{ .Release.Name }}\n",
    }
    assert any("checksum/settings" in warning for warning in plan.warnings)


def test_edits_by_hand_get_the_values_that_give_just_them(adopt):
    live = rendered({})
    del live["Deployment", "web"]["spec"]["template"]["metadata"]["labels"]["tier"]
    pod_of(live["Deployment", "web"])["containers"][0]["env"] += variables(DEBUG="1")
    live["Service", "web"]["spec"]["type"] = "NodePort"
    plan, text = adopt(live)
    web = read_one(text, "prod.yaml")["web"]
    assert plan.refused == ()
    # What only the app sets needs no null.
    assert "tier" not in text
    # Of the chart's two places for a variable, this one keeps the live order.
    assert web["extraEnvVars"] == variables(DEBUG="1")
    # No second key takes away the node port that the type brings along.
    assert web["service"] == {"type": "NodePort"}
    assert any("nodePort is computed" in warning for warning in plan.warnings)


def test_what_no_key_sets_alone_is_refused(adopt):
    live = rendered({})
    pod_of(live["Deployment", "web"])["terminationGracePeriodSeconds"] = 60
    live["Service", "web"]["metadata"]["labels"]["team"] = "x"
    plan, text = adopt(live)
    assert text == OWN
    assert "no values key" in reasons(plan)
    assert (
        "setting commonLabels.team would also change metadata.labels.team of Deployment/web"
        in reasons(plan)
    )
    assert any("terminationGracePeriodSeconds: 60" in refused.patch for refused in plan.refused)


@pytest.fixture
def adopt_in(tmp_path):
    """Adopts into a small chart. Gives the plan, and the app's values after it."""

    def run(files, live, own="{}\n"):
        with serving(tmp_path / "server") as server:
            repository = server.repository()
            head = {"apiVersion": "v2", "name": "shop", "version": "1.0.0"}
            repository.commit({"Chart.yaml": head, "prod.yaml": own, **files})
            clone = repository.clone(tmp_path / "clone")
            app = application("shop", "shop", repository.source(helm={"valueFiles": ["prod.yaml"]}))
            sources = {"apps": ("shop",), "argocd_namespace": "shop", "checkout": str(clone)}
            plan = adopted(request_for(tmp_path, [*live, app], **sources))
        return plan, read_one((clone / "prod.yaml").read_text(), "prod.yaml")

    return run


COMPUTING = {
    "values.yaml": "tag: '1.0'\nreplicas: 1\nelect: true\nextraLabels: {}\nextraArgs: []\n",
    "templates/web.yaml": """
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {{ merge .Values.extraLabels (dict "version" .Values.tag) | toJson }}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: web:{{ .Values.tag }}
        args:
        - --serve
        {{- if and .Values.elect (gt (int .Values.replicas) 1) }}
        - --leader-elect
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ . }}
        {{- end }}
""",
}


def computing(version="1.0", replicas=1, args=("--serve",), **container):
    live = deployment(replicas=replicas, args=list(args), **container)
    live["metadata"]["labels"] = {"version": version}
    return [live]


def test_computed_values_follow_with_a_warning_and_no_key_cancels_them(adopt_in):
    plan, values = adopt_in(COMPUTING, computing(replicas=3, image="web:1.1"))
    assert (plan.refused, values) == ((), {"replicas": 3, "tag": "1.1"})
    followed = [warning for warning in plan.warnings if "is computed" in warning]
    assert len(followed) == 2
    assert "args" in followed[0]
    assert "labels.version" in followed[1]


def test_a_second_finding_does_not_cancel_what_has_followed(adopt_in):
    plan, values = adopt_in(COMPUTING, computing(replicas=3, args=["--serve", "--fast"]))
    assert values == {"replicas": 3}
    assert "a second key would cancel" in reasons(plan)


def test_a_label_that_changed_with_its_image_gets_no_key_of_its_own(adopt_in):
    other = deployment("api")
    other["metadata"]["labels"] = {"version": "1.1"}
    labels = '{{ merge .Values.otherLabels (dict "version" .Values.tag) | toJson }}'
    files = COMPUTING | {
        "values.yaml": COMPUTING["values.yaml"] + "otherLabels: {}\n",
        "templates/api.yaml": json.dumps(other).replace('{"version": "1.1"}', labels),
    }
    plan, values = adopt_in(files, [other, *computing(version="1.1", image="web:1.1")])
    assert (plan.refused, len(plan.adopted), values) == ((), 3, {"tag": "1.1"})


def test_a_variable_that_follows_with_another_value_is_not_called_adopted(adopt_in):
    peers = """
        {{- if gt (int .Values.replicas) 1 }}
        env: [{name: PEERS, value: "{{ .Values.replicas }}"}]
        {{- end }}"""
    files = COMPUTING | {"templates/web.yaml": COMPUTING["templates/web.yaml"] + peers}
    live = computing(replicas=3, args=["--serve", "--leader-elect"], env=variables(PEERS="7"))
    plan, values = adopt_in(files, live)
    [refused] = plan.refused
    assert values == {"replicas": 3}
    assert "a second key would cancel" in refused.reason
    assert "PEERS" in refused.patch


def test_an_image_does_not_follow_its_label(adopt_in):
    plan, values = adopt_in(COMPUTING, computing(version="1.1"))
    assert (plan.refused, values) == ((), {"extraLabels": {"version": "1.1"}})


def test_a_key_that_another_workload_shares_is_refused(adopt_in):
    template = yaml.safe_dump_all(deployment(name, image="web:TAG") for name in ("web", "jobs"))
    files = {
        "values.yaml": "tag: '1.0'\n",
        "templates/all.yaml": template.replace("TAG", "{{ .Values.tag }}"),
    }
    plan, values = adopt_in(files, [deployment(image="web:1.1"), deployment("jobs")])
    assert values == {}
    assert "image of Deployment/jobs" in reasons(plan)


# No reading of this template shows which keys of a service it uses.
LIBRARY = """
{{- define "services" }}{{ toYaml .Values.services }}{{ end }}
{{- $all := include "services" . | fromYaml }}
{{- range $name := keys $all }}
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}}
spec:
  type: {{ dig $name "KEY" "ClusterIP" $all }}
  ports: [{port: 80}]
{{- end }}
"""
SERVICE_SCHEMA = {
    "properties": {"services": {"additionalProperties": {"$ref": "#/$defs/service"}}},
    "$defs": {"service": {"allOf": [{"type": "object"}, {"properties": {"serviceType": {}}}]}},
}


@pytest.mark.parametrize(
    ("key", "files"), [("type", {}), ("serviceType", {"values.schema.json": SERVICE_SCHEMA})]
)
def test_an_unset_key_is_found_beside_the_users_own_or_in_the_schema(adopt_in, key, files):
    files = {name: json.dumps(content) for name, content in files.items()}
    spec = {"type": "LoadBalancer", "ports": [{"port": 80}]}
    live = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": spec}
    template = {"templates/all.yaml": LIBRARY.replace("KEY", key)}
    plan, values = adopt_in(files | template, [live], own="services: {web: {port: 80}}\n")
    assert (plan.refused, values) == ((), {"services": {"web": {"port": 80, key: "LoadBalancer"}}})


def test_the_list_of_extra_arguments_is_found_among_many_other_lists(adopt_in):
    lists = {f"option{n}": f"--option{n}=" for n in range(200)} | {"additionalArguments": ""}
    loops = "".join(
        "{{- range .Values.KEY }}\n        - FLAG{{ . }}\n{{- end }}\n".replace("KEY", key).replace(
            "FLAG", flag
        )
        for key, flag in lists.items()
    )
    head = COMPUTING["templates/web.yaml"].partition("        {{- if")[0]
    files = {
        "values.yaml": COMPUTING["values.yaml"] + "".join(f"{key}: []\n" for key in lists),
        "templates/web.yaml": head + loops,
    }
    plan, values = adopt_in(files, computing(args=["--serve", "--workers=8"]))
    assert (plan.refused, values) == ((), {"additionalArguments": ["--workers=8"]})
