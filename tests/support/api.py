"""Plain requests to a test plane, for when kubectl is too slow or alters what it sends."""

import json

import urllib3


class Api:
    """Talks as the administrator. Use it as a context manager."""

    def __init__(self, plane):
        headers = {
            "Authorization": f"Bearer {plane.tokens['admin']}",
            "Content-Type": "application/json",
        }
        self._pool = urllib3.HTTPSConnectionPool(
            "127.0.0.1", plane.port, ca_certs=str(plane.ca), headers=headers, retries=False
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._pool.close()

    def get(self, path):
        response = self._pool.request("GET", path)
        assert response.status == 200, response.data
        return response.json()

    def patch(self, path, change):
        """Sends a merge patch."""
        headers = {**self._pool.headers, "Content-Type": "application/merge-patch+json"}
        response = self._pool.request("PATCH", path, body=json.dumps(change), headers=headers)
        assert response.status == 200, response.data

    def dry_run(self, kind, obj, headers=()):
        """The response to a dry-run create. `kind` is a BuiltinKind, or has the same fields."""
        scope = "/namespaces/default" if kind.namespaced else ""
        path = f"{prefix(kind.api_version)}{scope}/{kind.plural}?dryRun=All"
        body = {"apiVersion": kind.api_version, "kind": kind.kind, **obj}
        headers = {**self._pool.headers, **dict(headers)}
        return self._pool.request("POST", path, body=json.dumps(body), headers=headers)


def prefix(api_version):
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
