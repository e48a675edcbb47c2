import pytest

from tests.cluster.kinds import MAPS, OLD_GADGETS, SECRETS, add_maps, grant, placed
from tests.support.samples import config_map, gadget
from undrift.cluster import queries, reading, transport
from undrift.cluster.errors import ApiError
from undrift.cluster.resources import NAMESPACES, Resource


def test_a_few_names_cost_one_get_each(space, admin, proxy, proxied):
    names = add_maps(admin, space.namespace, 3)
    result = proxied.read(MAPS, [*names, (space.namespace, "absent"), ("no-such-place", "x")])
    assert (set(result.objects), result.failures) == (set(names), {})
    assert result.objects[names[0]].body()["data"] == config_map()["data"]
    assert len(proxy.seen(path="/configmaps/")) == len(proxy.requests) == 5


def test_many_names_cost_one_list_over_one_connection(space, admin, proxy, proxied, monkeypatch):
    monkeypatch.setattr(queries, "PAGE_SIZE", 15)
    names = add_maps(admin, space.namespace, 40)
    result = proxied.read(MAPS, [*names[1:], (space.namespace, "absent")])
    assert (set(result.objects), result.failures) == (set(names[1:]), {})
    assert len(proxy.seen(path=rf"{space.namespace}/configmaps\?")) == len(proxy.requests) == 3
    assert len({request.port for request in proxy.requests}) == 1


def test_many_namespaces_cost_one_list_of_the_cluster(space, admin, proxy, proxied):
    names = add_maps(admin, space.namespace, 2)
    result = proxied.read(MAPS, [*names, *((f"nowhere-{n}", "map-000") for n in range(200))])
    assert (set(result.objects), result.failures) == (set(names), {})
    assert {request.path.partition("?")[0] for request in proxy.requests} == {"/api/v1/configmaps"}


def test_a_list_of_mostly_other_objects_is_given_up(space, admin, proxy, proxied, monkeypatch):
    monkeypatch.setattr(queries, "PAGE_SIZE", 5)
    monkeypatch.setattr(reading, "_ITEMS_PER_GET", 1)
    names = add_maps(admin, space.namespace, 40)[-13:]
    assert set(proxied.read(MAPS, names).objects) == set(names)
    assert len(proxy.seen(path=r"configmaps\?")) == 1


@pytest.mark.parametrize("verb", ["get", "list"])
def test_either_verb_in_one_namespace_is_enough(space, admin, connect, verb):
    names = add_maps(admin, space.namespace, 14)
    cluster = connect(space.plane.admin, as_user=grant(space, verb))
    elsewhere = [(f"other-{n}", "x") for n in range(10)]
    result = cluster.read(MAPS, [*names, (space.namespace, "absent"), *elsewhere])
    assert (set(result.objects), set(result.failures)) == (set(names), set(elsewhere))
    assert set(cluster.read(MAPS, names[:2]).objects) == set(names[:2])


def test_a_denial_names_the_user_and_the_way_out(plane, connect):
    cluster = connect(plane.admin, as_user="ci")
    assert cluster.read(SECRETS, [("shop", "db")]).failures == {
        ("shop", "db"): 'cannot list secrets in "shop" as "ci": '
        "grant get and list, or pass --exclude Secret"
    }
    with pytest.raises(ApiError, match='cannot list secrets as "ci"') as refused:
        cluster.list(SECRETS)
    assert refused.value.status == 403


@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize("group", ["apps", "example.org", "nobody.example.org"])
def test_a_kind_that_is_not_served_is_not_taken_for_absent(admin, group, count):
    names = [("default", f"x{n}") for n in range(count)]
    result = admin.read(Resource(group, "v1", "Thing", "things", True), names)
    assert set(result.failures) == set(names)


def test_a_name_cannot_change_the_address(space, admin, proxy, proxied):
    add_maps(admin, space.namespace, 1)
    refused = [(space.namespace, name) for name in ("", ".", "..", "map-000/status")]
    refused += [("..", "map-000"), ("", "map-000")]
    odd = [(space.namespace, name) for name in ("map-000?x=1", "map-000#x", "map-000 é")]
    assert set(proxied.read(MAPS, refused).failures) == set(refused)
    assert proxy.requests == []
    result = proxied.read(MAPS, odd)
    assert (result.objects, result.failures) == ({}, {})


def test_cluster_scoped_objects(admin):
    names = [("", "default"), *(("", f"absent-{n}") for n in range(20))]
    for asked in (names[:2], names):
        result = admin.read(NAMESPACES, asked)
        assert (list(result.objects), result.failures) == ([("", "default")], {})


def test_warnings_arrive_with_any_answer(space, admin):
    space.deploy(gadget())
    expected = ("example.org/v1alpha1 Gadget is deprecated; use example.org/v1",)
    assert admin.read(OLD_GADGETS, [(space.namespace, "g")]).warnings == expected
    assert admin.read(OLD_GADGETS, [(space.namespace, "absent")]).warnings == expected
    assert admin.list(OLD_GADGETS, space.namespace).warnings == expected


def test_a_list_is_selected_and_trimmed_by_the_server(space, admin):
    add_maps(admin, space.namespace, 2)
    admin.create(MAPS, placed(config_map(), space.namespace, labels={"a": "b"}), manager="test")
    listing = admin.list(MAPS, space.namespace, labels="a in (b)", metadata_only=True)
    (obj,) = (live.whole() for live in listing.items)
    assert (obj["kind"], obj["metadata"]["name"], "data" in obj) == ("ConfigMap", "flags", False)
    assert listing.resource_version
    (live,) = admin.list(MAPS, space.namespace, fields="metadata.name=map-001").items
    assert live.name == "map-001"


def test_pages_shrink_to_fit_the_limit_on_replies(space, admin, monkeypatch):
    names = add_maps(admin, space.namespace, 20)
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 6000)
    assert set(admin.read(MAPS, names).objects) == set(names)
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 100)
    assert "is larger than" in admin.read(MAPS, names).failures[names[0]]


def test_replies_are_compressed_off_loopback(space, admin, proxy, connect, monkeypatch):
    monkeypatch.setattr(transport, "is_loopback", lambda _: False)
    large = config_map(text="x" * 300_000)
    admin.create(MAPS, placed(large, space.namespace), manager="test")
    live = connect(proxy.kubeconfig).get(MAPS, space.namespace, "flags")
    assert live.body()["data"] == large["data"]
    assert proxy.requests[0].headers["Accept-Encoding"] == "gzip"
