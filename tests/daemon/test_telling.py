"""Events, the webhook and logs: told once, in batches, and with a cluster's text kept as text."""

import json

from tests.daemon.helpers import chat, episodes, events, quick_policy, set_key
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.samples import config_map, gadget


def test_the_webhook_gets_one_escaped_batch_even_after_a_refusal(space):
    quick_policy(space, notifications={"minSeverity": "medium"})
    space.deploy(config_map("a"), config_map("b"), config_map("c"))
    set_key(space, "a", "debug", "1", "<!channel> `x` & <b|c>")
    set_key(space, "b", "debug", "1")
    space.kubectl("label", "configmap/c", "low=severity")
    with chat(refusals=1) as (url, texts):
        flags = ("--webhook-file", space.write("url", f"{url}\n"))
        with watching(space, "-f", "git.yaml", *flags) as daemon:
            (text,) = eventually(lambda: texts)
            assert len(text.splitlines()) == 2
            assert "`data.debug added by &lt;!channel&gt; 'x' &amp; &lt;b|c&gt;`" in text
            assert daemon.logged("cannot send to the webhook")["reason"] == "HTTP 500"

            set_key(space, "b", "debug", None)
            daemon.logged("finding ended")
            set_key(space, "b", "debug", "1")
            eventually(lambda: sorted(e["count"] for e in events(space, "Drifted")) == [1, 1, 2])
    assert texts == [text]
    assert "T0KEN" not in daemon.log()
    assert all(json.loads(line)["level"] for line in daemon.log().splitlines())


def test_a_bad_webhook_url_is_refused_without_showing_it(space):
    space.deploy(config_map())
    done = space.undrift("watch", "-f", "git.yaml", exits=2, UNDRIFT_WEBHOOK_URL="hooks/T0KEN")
    assert "webhook" in done.stderr
    assert "T0KEN" not in done.stderr


def test_deprecated_apis_are_told_and_a_removal_gets_the_manager_that_the_event_shows(space):
    quick_policy(space)
    space.deploy(gadget(version="v1alpha1", size="s"))
    with watching(space) as daemon:
        (event,) = eventually(lambda: events(space, "DeprecatedAPI"))
        assert event["involvedObject"]["uid"] == space.get("gadget/g")["metadata"]["uid"]
        assert "use example.org/v1" in event["message"]

        space.patch("gadget/g", {"spec": {"size": None, "tags": ["x"]}}, "k9s")
        daemon.logged("finding", path="spec.size", type="removed", manager="k9s")
    assert ("g", "spec.size", "k9s", None) in episodes()


def test_a_failed_heal_is_told_without_the_servers_words(space):
    quick_policy(space)
    space.deploy({**config_map(), "immutable": True})
    space.write("git.yaml", [{**config_map(colour="red", size="big"), "immutable": True}])
    healing = ("-f", "git.yaml", "--self-heal")
    with chat() as (url, texts), watching(space, *healing, UNDRIFT_WEBHOOK_URL=url) as daemon:
        (event,) = eventually(lambda: events(space, "HealFailed"))
        eventually(lambda: "Heal failed" in "".join(texts))
        assert "immutable" in daemon.logged("not healed")["reason"]
    assert event["message"] == "cannot patch data.colour: undrift's log has the reason"
    assert "immutable" not in "".join(texts)
