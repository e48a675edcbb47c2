import gzip
import json

import pytest

from tests.who.logs import aks_row, at, event, gke, lines, subject
from undrift.daemon.attribution.follower import Follower
from undrift.model.errors import InputError
from undrift.scan.attribution.audit.files import Parser
from undrift.scan.attribution.audit.log import read_audit_logs

EVENTS = [
    event(10, "alice"),
    event(15, "eve", query="&dryRun=All"),
    event(16, "eve", code=403),
    event(17, "eve", verb="get"),
    event(20, "bob"),
]
TEXTS = [json.dumps(e) for e in EVENTS]
MESSAGES = [{"timestamp": 1, "message": text} for text in TEXTS]
AZURE = [{"category": "kube-audit", "properties": {"log": text}} for text in TEXTS]
FORMS = {
    "lines": lines(EVENTS),
    "Windows": "\ufeff" + lines(EVENTS).replace("\n", "\r\n\r\n"),
    "codes as text": lines(EVENTS).replace('"code": 200', '"code": "200"'),
    "no last newline": lines(EVENTS).strip(),
    "indented": "\n".join(json.dumps(e, indent=2) for e in EVENTS),
    "webhook": lines([{"kind": "EventList", "items": EVENTS}]),
    "EKS in S3": "".join(f"{at(0, 'milliseconds')} {text}\n" for text in TEXTS),
    "EKS by aws": json.dumps({"events": MESSAGES, "searchedLogStreams": []}, indent=4),
    "EKS by Firehose": "".join(
        json.dumps({"messageType": "DATA_MESSAGE", "logEvents": [m]}) for m in MESSAGES
    ),
    "EKS by Insights": json.dumps([{"@message": e} for e in EVENTS], indent=4),
    "EKS by an Insights query": json.dumps(
        {
            "results": [
                [{"field": "@timestamp", "value": at(0)}, {"field": "@message", "value": text}]
                for text in TEXTS
            ],
            "statistics": {"recordsMatched": 5.0},
            "status": "Complete",
        },
        indent=4,
    ),
    "GKE in a bucket": lines(map(gke, EVENTS)),
    "GKE by gcloud": json.dumps([gke(e) for e in EVENTS], indent=2),
    "AKS in storage": lines(AZURE),
    "AKS by Event Hubs": lines([{"records": AZURE}]),
    "AzureDiagnostics": json.dumps([{"log_s": text} for text in TEXTS]),
    "AKSAudit": lines(aks_row(e, dict) for e in EVENTS),
    "AKSAudit by az": json.dumps([aks_row(e, json.dumps) for e in EVENTS], indent=2),
}


def read(*paths):
    log = read_audit_logs([str(path) for path in paths], [subject()])
    writes = log.writes_to(("apps", "deployments", "shop", "web")).writes
    return [write.user for write in writes], log.notes


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_writes_in_portions_of_any_size(tmp_path, text):
    data = text.encode()
    (tmp_path / "plain").write_bytes(data)
    (tmp_path / "packed").write_bytes(gzip.compress(data))
    assert read(tmp_path / "plain") == read(tmp_path / "packed") == (["alice", "bob"], [])
    parser = Parser()
    for start in range(0, len(data), 7):
        parser.feed(data[start : start + 7])
    parser.finish()
    assert (parser.events, parser.skipped) == (len(EVENTS), 0)


def test_a_folder_with_a_torn_line_a_cut_archive_and_a_copy(tmp_path):
    (tmp_path / "audit.log").write_text(f"{TEXTS[0][:90]}\n{{\n{TEXTS[4]}\n{TEXTS[4][:200]}")
    (tmp_path / "old").mkdir()
    (tmp_path / "old/1.gz").write_bytes(gzip.compress(lines(EVENTS).encode())[:-4])
    assert read(tmp_path) == (
        ["alice", "bob"],
        [f"skipped 4 lines that are torn or no audit event in {tmp_path}"],
    )


def test_what_is_no_audit_log_is_refused(tmp_path):
    (tmp_path / "log").write_text('I0101 serving\n{"kind": "Pod"}\n')
    with pytest.raises(InputError, match="holds no Kubernetes audit event"):
        read(tmp_path / "log")
    with pytest.raises(InputError, match="does not exist"):
        read(tmp_path / "absent")


def test_a_growing_file_is_followed_through_both_kinds_of_rotation(tmp_path):
    path, verbs = tmp_path / "audit.log", []
    path.write_text(lines([event(0, "a", verb="first")]))
    follower = Follower([str(path)], lambda events: verbs.extend(e.verb for e in events))

    def append(text):
        with path.open("a") as file:
            file.write(text)

    follower.poll()
    text = lines([event(1, "a", verb="halved")])
    for half in (text[:50], text[50:]):
        append(half)
        follower.poll()
    append(lines([event(2, "a", verb="last")]))
    path.rename(tmp_path / "audit.1")
    follower.poll()
    append(lines([event(3, "a", verb="new")] * 2))
    follower.poll()
    path.write_text(lines([event(4, "a", verb="emptied")]))
    follower.poll()
    follower.close()
    assert verbs == ["first", "halved", "last", "new", "new", "emptied"]
