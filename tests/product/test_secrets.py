"""A Secret's value appears nowhere, plain or in base64, whatever the command."""

import base64
import html
import re

from tests.daemon.helpers import chat, quick_policy
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.samples import config_map, secret

CANARY = "Tweety-in-the-mine"
LINK = r'href="[./]*(object\?[^"#]*)'


def spellings():
    """Base64 spells text in three ways, by its offset. The ends depend on the neighbours."""
    encoded = (base64.b64encode(b"x" * offset + CANARY.encode()).decode() for offset in range(3))
    return [CANARY, *(text[4:-4] for text in encoded)]


def plant(space):
    space.deploy(secret(password=f"{CANARY}-git", gone=f"{CANARY}-gone"), config_map())
    by_hand = {"password": f"{CANARY}-live", "added": f"{CANARY}-added"}
    copy = {"annotations": {"backup": f"was {CANARY}-git"}}
    space.patch("secret/db", {"stringData": by_hand, "data": {"gone": None}, "metadata": copy})
    pasted = {"url": f"db://app/{CANARY}-live", "ini": f"a = 1\npassword = {CANARY}-ini\n"}
    space.patch("configmap/flags", {"data": pasted})


def commands(space):
    own = ["-n", space.namespace]
    git = ["-f", "git.yaml", *own]
    for output in ("text", "json", "diff", "markdown", "html", "junit", "sarif"):
        yield 1, "diff", *git, "--explain", "-o", output
    for output in ("text", "json"):
        yield 1, "edits", *own, "-o", output
        yield 0, "blame", "secret/db", *own, "-o", output
        yield 0, "heal", *git, "--dry-run", "-o", output
    yield 0, "apis", *own
    yield 2, "adopt", *git, "--dry-run"
    yield 0, "heal", *git, "--yes"
    yield 0, "undo", "--list"
    yield 0, "undo", "--yes"
    yield 0, "hold", "secret/db", *own, "--for", "1m", "--reason", "test"
    yield 0, "hold", "secret/db", *own, "--release"

    # Each of these is refused: by the reader, by the schema, and by the server.
    space.write("broken.yaml", f"kind: Secret\nstringData:\n  a: [{CANARY}: *{CANARY}\n")
    space.write("typed.yaml", [{**secret(), "data": {"password": f"{CANARY}!"}}])
    docker = {"type": "kubernetes.io/dockerconfigjson"}
    space.write("new.yaml", [secret("new", **{".dockerconfigjson": CANARY}) | docker])
    for file in ("broken.yaml", "typed.yaml", "new.yaml"):
        yield 2, "heal", "-f", file, *own, "--yes"


def served(daemon):
    """Every page that a link leads to, and the routes for programs."""
    pages, waiting = {}, ["/", "/api/v1/report", "/metrics"]
    while waiting:
        if (path := waiting.pop()) not in pages:
            pages[path] = daemon.get(path).data.decode()
            waiting += (f"/{html.unescape(link)}" for link in re.findall(LINK, pages[path]))
    assert sum("Secret" in path for path in pages) >= 5
    return pages


def test_the_canary_is_never_shown(space):
    plant(space)
    shown = {}
    for code, *args in commands(space):
        done = space.undrift(*args, exits=code)
        shown[" ".join(args)] = done.stdout + done.stderr

    quick_policy(space)
    with chat() as (url, texts), watching(space, UNDRIFT_WEBHOOK_URL=url) as daemon:
        shown |= served(daemon)
        shown["webhook"] = str(eventually(lambda: [t for t in texts if "data.password" in t]))
    with watching(space, "-f", "git.yaml", "--self-heal") as healer:
        space.kubectl("delete", "secret/db")
        eventually(lambda: space.get("secret/db") and "Healed" in space.kubectl("get", "events"))
    shown["logs"] = daemon.log() + healer.log()
    shown["events"] = space.kubectl("get", "events", "-o", "json")

    leaks = [(place, s) for place, text in shown.items() for s in spellings() if s in text]
    assert leaks == []
    assert any(s in space.kubectl("get", "secret/db", "-o", "json") for s in spellings())
