"""Objects for a snapshot of the namespace `shop`, in which every app is called `shop`."""

import base64
import gzip
import json

from tests.support.repos import as_bytes

SOURCE = {"kind": "GitRepository", "name": "shop"}


def in_shop(obj, group=None):
    labels = {f"{group}.toolkit.fluxcd.io/{key}": "shop" for key in ("name", "namespace")}
    metadata = {"namespace": "shop", "labels": labels} if group else {"namespace": "shop"}
    return obj | {"metadata": obj["metadata"] | metadata}


def record(manifest, values):
    head = {"name": "shop", "namespace": "shop", "chart": {"metadata": {"version": "1.0.0"}}}
    content = json.dumps(head | {"manifest": as_bytes([manifest]).decode(), "config": values})
    packed = base64.b64encode(base64.b64encode(gzip.compress(content.encode()))).decode()
    labels = {"owner": "helm", "name": "shop", "version": "1", "status": "deployed"}
    metadata = {"name": "sh.helm.release.v1.shop.v1", "namespace": "shop", "labels": labels}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"release": packed}}
