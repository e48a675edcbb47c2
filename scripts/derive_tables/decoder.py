"""Shows what the server makes of any object, valid or not.

The audit log records a request's object once it is decoded and defaulted, before admission and
validation. So a probe needs to hold nothing but the field in question.
"""

import contextlib
import json
import time
import uuid

from urllib3.exceptions import ProtocolError

from tests.support.api import Api

_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Request", "users": ["admin"], "verbs": ["create"]}],
}


class Decoder:
    def __init__(self, plane, api, log):
        self.plane, self.api, self._log = plane, api, log

    def decode(self, kind, objects):
        """Each object as the server decoded it, or None if it could not."""
        ids = [str(uuid.uuid4()) for _ in objects]
        for id, obj in zip(ids, objects, strict=True):
            # The server's validation panics on a few invalid objects. It still logs them.
            with contextlib.suppress(ProtocolError):
                self.api.dry_run(kind, obj, {"Audit-ID": id})
        events, line, deadline = {}, b"", time.monotonic() + 60
        while not all(id in events for id in ids):
            line += self._log.readline()
            if line.endswith(b"\n"):
                event, line = json.loads(line), b""
                events[event["auditID"]] = event.get("requestObject")
            else:
                assert time.monotonic() < deadline, "a request is missing from the audit log"
                time.sleep(0.001)
        return [events[id] for id in ids]


@contextlib.contextmanager
def decoder(plane):
    """Restarts the plane's API server with an audit log."""
    policy, log = plane.folder / "audit-policy.json", plane.folder / "audit.log"
    policy.write_text(json.dumps(_POLICY))
    log.touch()
    # Admission waits a second or more for each Pod whose service account is missing.
    plane.kubectl("create", "serviceaccount", "default", check=False)
    plane.stop_api_server()
    plane.start_api_server(
        f"--audit-policy-file={policy}", f"--audit-log-path={log}", "--audit-log-maxsize=10000"
    )
    with Api(plane) as api, log.open("rb") as lines:
        yield Decoder(plane, api, lines)
