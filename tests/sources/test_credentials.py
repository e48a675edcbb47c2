import base64
import json
from pathlib import Path

import pytest

from tests.support.repos import archive, argocd_secret, below, chart, git, serving, write_files
from tests.support.samples import config_map
from undrift.fetch.credentials import Credentials, FixedKeyring
from undrift.fetch.urls import try_url
from undrift.model.folders import cache_dir
from undrift.sources.argocd.keyring import ProjectKeyring, RepositorySecret
from undrift.sources.argocd.secrets import Secrets

LOGIN = {"username": "robot", "password": "p@ss $(canary)"}
PLAIN = {"a.yaml": [config_map()]}


@pytest.fixture
def private(server, repo):
    repo.commit(PLAIN)
    server.require_login(**LOGIN)
    return repo


@pytest.mark.parametrize("place", ["repository", "repo-creds", "address"])
def test_a_password_reaches_no_argument_file_or_report(argo, server, private, programs, place):
    git(private.folder, "config", "--global", "credential.helper", "store")
    source = private.source()
    assert "access was refused" in argo.error(source)
    if place == "address":
        source["repoURL"] = private.url.replace("//", "//robot:p%40ss%20$(canary)@")
    else:
        url = private.url.removesuffix(".git").upper() if place == "repository" else server.url
        argo.create(argocd_secret("login", place, url=url, **LOGIN))
    programs.record("git")
    loaded = argo.load(source, source | {"targetRevision": "nowhere"})
    assert (len(loaded.targets), len(loaded.errors)) == (1, 1)
    files = [path.read_bytes() for path in Path.home().rglob("*") if path.is_file()]
    assert any(cache_dir().rglob("*.pack"))
    everything = repr((loaded, programs.calls(), files))
    assert "canary" not in everything
    assert server.authorization.split()[1] not in everything


def test_a_bearer_token_and_a_private_authority_work_for_git(argo, tmp_path, monkeypatch):
    monkeypatch.delenv("GIT_SSL_CAINFO", raising=False)
    with serving(tmp_path / "secure", tls=True) as server:
        repo = server.repository()
        repo.commit(PLAIN)
        server.authorization = "Bearer canary"
        argo.create(argocd_secret("login", "repository", url=repo.url, bearerToken="canary"))
        assert "certificate" in argo.error(repo.source())
        argo.configure({"127.0.0.1": server.ca}, "argocd-tls-certs-cm")
        assert list(argo.objects(repo.source())) == ["flags"]


def test_an_ssh_key_is_in_a_private_file_only_while_git_runs(argo, repo, programs, tmp_path):
    repo.commit(PLAIN)
    # Stands in for ssh: it connects to nothing, and serves the repository if the key is right.
    programs.add(
        "ssh",
        f'echo "$2" > {tmp_path}/key-file; grep -q "the key" "$2" && '
        f'ls -l "$2" | grep -q "^-rw-------" && exec git upload-pack {repo.folder}',
    )
    argo.create(
        argocd_secret("key", "repository", url="ssh://git@localhost/o/r", sshPrivateKey="the key")
    )
    assert list(argo.objects(repo.source(repoURL="git@localhost:o/r.git"))) == ["flags"]
    assert not Path((tmp_path / "key-file").read_text().strip()).exists()


@pytest.mark.parametrize("prefix", ["git@localhost", "git@localhost:", "git@localhost/o"])
def test_a_template_may_be_the_start_of_an_ssh_address(argo, prefix):
    argo.create(argocd_secret("key", "repo-creds", url=prefix, sshPrivateKey="the key"))
    keyring = ProjectKeyring(Secrets(argo.clusters.current(), argo.namespace).repositories)
    assert keyring.find(try_url("git@localhost:o/r.git")).ssh_key == "the key"
    assert not keyring.find(try_url("git@localhost.test:o/r.git")).ssh_key


def test_fixed_credentials_are_for_one_server():
    keyring = FixedKeyring(try_url("https://example.com/a"), Credentials(token="t"))
    assert keyring.find(try_url("https://example.com/b")).token == "t"
    assert not keyring.find(try_url("https://example.com:8443/a")).token


def test_the_users_git_login_is_the_fallback(argo, private):
    helper = f"!f() {{ echo username=robot; echo 'password={LOGIN['password']}'; }}; f"
    git(private.folder, "config", "--global", "credential.helper", helper)
    assert list(argo.objects(private.source())) == ["flags"]


def test_the_users_helm_and_docker_logins_are_the_fallback(argo, server, programs, monkeypatch):
    monkeypatch.delenv("DOCKER_CONFIG", raising=False)
    monkeypatch.setenv("HELM_CONFIG_HOME", str(Path.home() / "helm"))
    url = server.publish_chart(chart({"a": "1"}))
    for version in ("1.0.0", "2.0.0"):
        server.push("shop", version, archive(below("shop", chart({"a": version}))))
    server.require_login(**LOGIN)
    answer = json.dumps({"Username": "robot", "Secret": LOGIN["password"]})
    programs.add("docker-credential-test", f"echo '{answer}'")
    auth = base64.b64encode(":".join(LOGIN.values()).encode()).decode()
    for name, saved, address, version in (
        ("helm/repositories.yaml", {"repositories": [{"url": url, **LOGIN}]}, url, "1.0.0"),
        (
            "helm/registry/config.json",
            {"auths": {server.host: {"auth": auth}}},
            server.host,
            "1.0.0",
        ),
        (".docker/config.json", {"credsStore": "test"}, server.host, "2.0.0"),
    ):
        source = {"repoURL": address, "chart": "shop", "targetRevision": version}
        assert "HTTP 401" in argo.error(source)
        write_files(Path.home(), {name: json.dumps(saved)})
        assert list(argo.objects(source)) == ["shop"]
        write_files(Path.home(), {name: None})


def test_a_redirect_to_another_server_carries_no_login(argo, server, tmp_path):
    url = server.publish_chart(chart({"a": "1"}))
    server.require_login(**LOGIN)
    argo.create(argocd_secret("login", "repository", url=url, **LOGIN))
    with serving(tmp_path / "other") as other:
        other.pages["/x"] = server.pages["/charts/shop-1.0.0.tgz"]
        server.pages["/charts/shop-1.0.0.tgz"] = lambda _: (
            302,
            {"Location": f"{other.url}/x"},
            b"",
        )
        assert argo.data({"repoURL": url, "chart": "shop", "targetRevision": "1.0.0"}) == {"a": "1"}
        assert other.requests == [("GET", "/x", None)]


@pytest.mark.parametrize(
    ("address", "project", "user"),
    [
        ("https://example.com/team/shop.git", "shop", "project"),
        ("https://EXAMPLE.com:443/team/shop/", "other", "shared"),
        ("https://example.com/team/bare", "shop", "team"),
        ("https://example.com/teammate/x", "shop", "host"),
        ("https://example.com.test/team/shop", "shop", ""),
        ("https://example.com:8443/team/shop", "shop", ""),
        ("http://example.com/team/shop", "shop", ""),
    ],
)
def test_the_closest_secret_for_the_same_server_is_chosen(address, project, user):
    def entry(path, username, **fields):
        url = try_url(f"https://example.com{path}")
        return RepositorySecret(url, Credentials(username=username), **fields)

    secrets = [
        entry("", "host", template=True),
        entry("/team/", "team", template=True),
        entry("/team/shop", "shared"),
        entry("/team/shop", "project", project="shop"),
        entry("/team/bare", ""),
    ]
    assert ProjectKeyring(lambda: secrets, project=project).find(try_url(address)).username == user
