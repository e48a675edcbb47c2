"""The scrubber's rules, without a cluster."""

import base64
import json
from urllib.parse import quote

import pytest

from tests.support.samples import secret
from undrift.cluster.live import Live
from undrift.compare.masking import Mask, masked
from undrift.model.errors import ClusterError
from undrift.model.objects import Desired, Origin, Ref
from undrift.model.paths import parse_path
from undrift.model.report import Finding, Report, ResourceReport
from undrift.model.scrub.names import names_credential
from undrift.model.scrub.output import scrub_document, scrub_message, scrubbed
from undrift.model.scrub.seen import SeenSecrets
from undrift.model.scrub.values import scrub_value

PEM = "-----BEGIN EC PRIVATE KEY-----\n{}\n-----END EC PRIVATE KEY-----\n"


def see(**values):
    Desired(secret(**values), Origin("git.yaml"))


def b64(text):
    return base64.b64encode(text.encode()).decode()


def test_names_of_credentials_are_told_from_references():
    credentials = """DB_PASSWORD PGPASSWORD adminPassword --api-key AWS_SECRET_ACCESS_KEY MYSQL_PWD
        SECRET_KEY_BASE client_secret github.token APIKey SENTRY_DSN Authorization SMTP_PASS"""
    references = """secretName secretKeyRef automountServiceAccountToken existingSecret key bypass
        imagePullSecrets TOKEN_FILE passwordSecretRef tokenExpirationSeconds checksum/secret
        nginx.ingress.kubernetes.io/auth-secret topologyKey MAX_TOKENS AWS_ACCESS_KEY_ID proxy_pass
        secretProviderClass adminPasswordKey"""
    assert [name for name in credentials.split() if not names_credential(name)] == []
    assert [name for name in references.split() if names_credential(name)] == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("replicas: 1\nadminPassword: two words\n", "replicas: 1\nadminPassword: ***\n"),
        ("db.password = hunter2\nx=1", "db.password = ***\nx=1"),
        ('{"token": "a\\"b", "n": 1}', '{"token": "***", "n": 1}'),
        ("OPTS=-Xmx1g -Ddb.password=hunter2 -Dx=1", "OPTS=-Xmx1g -Ddb.password=*** -Dx=1"),
        ("run --token hunter2 --verbose", "run --token *** --verbose"),
        ("postgres://app:p@ss@db/shop", "postgres://app:***@db/shop"),
        ("https://token@git.test/a.git", "https://***@git.test/a.git"),
        ("apiKey: |\n  one\n  two\nnext: 1", "apiKey: |\n  ***\n  ***\nnext: 1"),
        ("- name: DB_PASS\n  value: x y\n- name: A", "- name: DB_PASS\n  value: ***\n- name: A"),
        ("kind: Secret\ndata:\n  a: eA==\ntype: x", "kind: Secret\ndata:\n  a: ***\ntype: x"),
        (PEM.format("a\nb") + "next: 1", PEM.format("***\n***") + "next: 1"),
        ("<password>hunter2</password>", "<password>***</password>"),
        ("secretName: db\npassword: ${PASSWORD}\ntoken: false\nimage: a:1@sha256:0", None),
    ],
)
def test_credentials_inside_a_string_are_masked(text, shown):
    assert scrub_value(text) == (shown or text)


def test_credentials_in_a_structure_are_masked_and_references_are_not():
    references = {
        "automountServiceAccountToken": False,
        "volumes": [{"secret": {"secretName": "db", "defaultMode": 420}}],
        "from": {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "db", "key": "token"}}},
    }
    spec = {
        "env": [{"name": "DB_PASSWORD", "value": "hunter2"}, {"name": "LOG", "value": "info"}],
        "args": ["--password", "hunter2", "--port", "80"],
        "objects": [{"kind": "Secret", "data": {"a": "hunter2"}}],
    }
    obj = {"apiVersion": "x/v1", "kind": "X", "metadata": {"name": "x"}, "spec": spec, **references}
    assert masked(obj) == json.loads(json.dumps(obj).replace("hunter2", "***"))
    mask = Mask(Ref.of(obj), obj)
    for path in ("env[name=DB_PASSWORD].value", "env[0].value", "args[1]", "objects[0].data.a"):
        assert mask.value(parse_path(f"spec.{path}"), "hunter2") == "***"


def test_a_masked_line_that_differs_still_differs():
    mask = Mask(Ref("", "ConfigMap", "", "c"))
    pair = mask.pair(("data", "f"), "n: 1\ntoken: a\npwd: c", "n: 2\ntoken: b\npwd: c")
    assert pair == ("n: 1\ntoken: *** (Git)\npwd: ***", "n: 2\ntoken: *** (live)\npwd: ***")
    assert [scrub_value(side) for side in pair] == list(pair)


def test_a_seen_value_is_masked_in_every_spelling():
    value = 'h&nter "2"/é'
    Live.of({**secret(), "data": {"a": b64(value)}})
    for spelt in (value, b64(value), quote(value, safe=""), json.dumps(value)[1:-1]):
        assert scrub_document(f"x{spelt}x") == "x***x"
    for user in ("a:", "ab:", "abc:"):
        assert "***" in scrub_document(b64(user + value))
    assert "nter" not in f"{ClusterError(f'refused {value}')!r}"


def test_only_the_credentials_of_a_file_in_a_secret_are_masked_elsewhere():
    see(file="apiVersion: v1\nlevel: verbose\npassword: from-a-file\n")
    assert scrub_document("apiVersion: v1\nx: from-a-file") == "apiVersion: v1\nx: ***"


def test_a_value_that_is_also_a_name_or_a_word_spoils_no_identity():
    see(password="postgres", namespace="shop-prod", mode="changed", other="sunshine")
    path = "spec.containers[name=postgres].args"
    live = ["postgres", "shop-prod", "sunshine", "sunshines"]
    finding = Finding(id="1", type="changed", severity="low", path=path, live=live)
    names = {"cluster": "c", "api_version": "v1", "kind": "Pod", "namespace": "shop-prod"}
    hint = "pass --only pod/postgres -n shop-prod, which changed"
    pod = ResourceReport(
        **names, name="postgres", status="Drifted", reason=hint, findings=(finding,)
    )
    [shown] = scrubbed(Report(resources=(pod,))).resources
    assert (shown.name, shown.namespace, shown.reason) == ("postgres", "shop-prod", hint)
    assert (shown.findings[0].path, shown.findings[0].type) == (path, "changed")
    assert shown.findings[0].live == ["***", "shop-prod", "***", "sunshines"]
    assert scrub_document(hint) == hint


def test_a_message_keeps_its_sentences_and_loses_quoted_credentials():
    sentence = "cannot read the token: permission denied: cannot list secrets: grant list"
    assert scrub_message(sentence) == sentence
    for quoted in (
        'core.EnvVar{Name:"DB_PASSWORD", Value:"hunter2"}',
        ' "Name": "DB_PASSWORD",\n-  "Value": "hunter2-old",\n+  "Value": "hunter2-new",',
        'Invalid value: {"apiKey":"hunter2"}',
    ):
        assert "hunter2" not in scrub_message(quoted)


def test_a_daemon_forgets_only_values_that_it_has_long_ceased_to_see():
    now = 0
    seen = SeenSecrets(capacity=100, clock=lambda: now)
    for now in range(0, 120_000, 60):
        seen.add(secret(a=f"rotated-{now}-", b="never-rotated"))
        assert seen.find(f"rotated-{now}-", "value")
    assert len(seen) <= 200
    assert seen.find("never-rotated", "value")
    assert not seen.find("rotated-0-", "value")

    for number in range(1000):
        seen.add(secret(a=f"at-once-{number}-"))
    assert seen.find("at-once-0-", "value")
