"""A loopback server for Git, charts and OCI artifacts, and Applications that point at it."""

import base64
import contextlib
import gzip
import hashlib
import io
import json
import os
import ssl
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from undrift.model.yaml.writer import dump

CHART_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
_TAGS_A_PAGE = 2


def as_bytes(content):
    """Text as it is, a list of objects as YAML documents, and a dict as one."""
    if isinstance(content, (list, dict)):
        documents = content if isinstance(content, list) else [content]
        content = "---\n".join(map(dump, documents))
    return content if isinstance(content, bytes) else content.encode()


def write_files(folder, files):
    """A Path as the content makes a symlink, and None deletes."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        elif content is not None:
            path.write_bytes(as_bytes(content))


def git(folder, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *identity, *args], cwd=folder, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout.strip()


def archive(files):
    """A .tgz. A Path as the content makes a symlink."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in files.items():
            member, data = tarfile.TarInfo(name), b""
            if isinstance(content, Path):
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
            else:
                data = as_bytes(content)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def chart(data, name="shop", version="1.0.0", **fields):
    """The files of a chart that makes one ConfigMap, whose `data` values are template text."""
    lines = "".join(f"  {key}: |-\n    {value}\n" for key, value in data.items())
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Chart.Name }}\ndata:\n"
    return {
        "Chart.yaml": {"apiVersion": "v2", "name": name, "version": version, **fields},
        "templates/map.yaml": head + lines,
    }


def below(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def application(name, namespace, source, *, status=None, **spec):
    """An Application in `namespace` that deploys there. A list of sources becomes `sources`."""
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "project": "default",
            "destination": {"name": "in-cluster", "namespace": namespace},
            "sources" if isinstance(source, list) else "source": source,
            **spec,
        },
        **({"status": status} if status else {}),
    }


def argocd_secret(name, secret_type, /, **values):
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "labels": {"argocd.argoproj.io/secret-type": secret_type}},
        "stringData": values,
    }


class Repository:
    """A Git repository on the server, with `main` checked out in `folder`."""

    def __init__(self, folder, url):
        self.folder, self.url = folder, url
        folder.mkdir(parents=True)
        git(folder, "init", "--quiet", "--initial-branch=main")

    def commit(self, files, tag=None):
        """Writes `files` as `write_files` does, commits, and returns the hash."""
        write_files(self.folder, files)
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "--quiet", "--allow-empty", "--message=Change")
        if tag:
            git(self.folder, "tag", "--annotate", "--message=Release", tag)
        return git(self.folder, "rev-parse", "HEAD")

    def source(self, path=".", **fields):
        return {"repoURL": self.url, "targetRevision": "main", "path": path, **fields}

    def clone(self, into):
        git(self.folder, "clone", "--quiet", ".", str(into))
        git(into, "remote", "set-url", "origin", self.url)
        return into


class Server:
    """`requests` logs each method, path and Authorization header. `pages` maps paths to bodies.

    A page may be a function of the parsed query that returns a status, headers and a body.
    """

    def __init__(self, root, url):
        self.root, self.url, self.host = root, url, urlsplit(url).netloc
        self.requests, self.pages = [], {}
        # If set, the header that every request needs. The registry trades it for a token.
        self.authorization = None
        self._charts, self._tags = {}, {}
        # A test may change PATH for the client.
        self._path = os.environ["PATH"]

    def require_login(self, username, password):
        self.authorization = "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()

    def repository(self, name="repo"):
        return Repository(self.root / f"{name}.git", f"{self.url}/{name}.git")

    def publish_chart(self, files, address=None):
        """Adds it to the chart repository, whose URL it returns. `address` is for the index."""
        name, version = files["Chart.yaml"]["name"], files["Chart.yaml"]["version"]
        packed, file = archive(below(name, files)), f"{name}-{version}.tgz"
        digest = hashlib.sha256(packed).hexdigest()
        entry = {"name": name, "version": version, "urls": [address or file], "digest": digest}
        self._charts.setdefault(name, []).append(entry)
        self.pages[f"/charts/{file}"] = packed
        self.pages["/charts/index.yaml"] = as_bytes({"apiVersion": "v1", "entries": self._charts})
        return f"{self.url}/charts"

    def push(self, name, tag, layer, media_type=CHART_LAYER):
        """Adds an artifact of one layer to the registry, and returns its digest."""
        layers = [{"mediaType": media_type, "digest": _digest(layer), "size": len(layer)}]
        manifest = json.dumps({"schemaVersion": 2, "layers": layers}).encode()
        self.pages[f"/v2/{name}/blobs/{_digest(layer)}"] = layer
        for reference in (tag, _digest(manifest)):
            self.pages[f"/v2/{name}/manifests/{reference}"] = manifest
        self._tags.setdefault(name, []).append(tag)
        self.pages[f"/v2/{name}/tags/list"] = lambda query: self._tag_page(name, query)
        return _digest(manifest)

    def answer(self, method, target, headers, body):
        url, given = urlsplit(target), headers.get("Authorization")
        path = unquote(url.path)
        self.requests.append((method, path, given))
        if self.authorization and path.startswith("/v2/"):
            if given != "Bearer granted":
                challenge = f'Bearer realm="{self.url}/token",service="test"'
                return 401, {"WWW-Authenticate": challenge}, b""
        elif self.authorization and given != self.authorization:
            return 401, {"WWW-Authenticate": 'Basic realm="test"'}, b""
        if ".git/" in path:
            return self._git(method, path, headers, body)
        page = {"/token": b'{"token": "granted"}', **self.pages}.get(path)
        if callable(page):
            return page(parse_qs(url.query))
        return (404, {}, b"") if page is None else (200, {}, as_bytes(page))

    def _tag_page(self, name, query):
        tags = self._tags[name]
        start = tags.index(query["last"][0]) + 1 if "last" in query else 0
        page = tags[start : start + _TAGS_A_PAGE]
        link = {"Link": f'</v2/{name}/tags/list?last={page[-1]}>; rel="next"'}
        return 200, {} if page[-1] == tags[-1] else link, json.dumps({"tags": page}).encode()

    def _git(self, method, path, headers, body):
        name, _, rest = path.lstrip("/").partition(".git/")
        folder, protocol = self.root / f"{name}.git", headers.get("Git-Protocol", "")
        if not folder.is_dir() or rest not in ("info/refs", "git-upload-pack"):
            return 404, {}, b""
        if headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        listing = ["--advertise-refs"] if method == "GET" else []
        said = subprocess.run(
            ["git", "upload-pack", "--stateless-rpc", *listing, folder],
            input=body,
            env={"PATH": self._path, "GIT_PROTOCOL": protocol},
            capture_output=True,
        ).stdout
        kind = "advertisement" if listing else "result"
        greeting = b"001e# service=git-upload-pack\n0000" if listing else b""
        return 200, {"Content-Type": f"application/x-git-upload-pack-{kind}"}, greeting + said


def _digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, body = self.server.sources.answer(
            self.command, self.path, self.headers, sent
        )
        with contextlib.suppress(OSError):  # A client may rightly hang up on a large reply.
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = respond

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(root, *, tls=False):
    """A Server that keeps its repositories in `root`. With `tls`, `server.ca` is its PEM."""
    root.mkdir(parents=True, exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as http:
        scheme = "https" if tls else "http"
        http.sources = Server(root, f"{scheme}://127.0.0.1:{http.server_port}")
        if tls:
            http.socket = _secured(http.socket, root)
            http.sources.ca = (root / "server.crt").read_text()
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield http.sources
        finally:
            http.shutdown()


def _secured(listener, folder):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=sources"
    outputs = "-addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.crt"
    command = ["openssl", *request.split(), *outputs.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.crt", folder / "server.key")
    return context.wrap_socket(listener, server_side=True)
