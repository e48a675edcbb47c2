"""Which repository a local clone stands for."""

from tests.support.repos import git
from undrift.fetch.clone import Clone
from undrift.tools.process import Limits

SHOP = "https://git.example.com/team/shop.git"


def test_by_its_remote_or_with_none_on_a_server_by_name(tmp_path):
    def stands_for_shop(name, *remote):
        folder = tmp_path / str(len(list(tmp_path.iterdir()))) / name
        folder.mkdir(parents=True)
        git(folder, "init")
        if remote:
            git(folder, "remote", "add", "origin", *remote)
        return Clone(folder, Limits()).is_of(SHOP)

    assert stands_for_shop("work", "git@git.example.com:team/shop")
    assert stands_for_shop("shop")
    assert stands_for_shop("work", "/srv/mirrors/shop.git")
    assert not stands_for_shop("work")
    assert not stands_for_shop("shop", "https://git.example.com/other/shop.git")
