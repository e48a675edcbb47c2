"""Revokes the tokens that a heal removes from an AppProject's roles."""

from collections.abc import Iterator

from undrift.heal.json_patch import operations
from undrift.heal.kinds import PROJECT, kind_of
from undrift.model.objects import Object, Ref
from undrift.model.paths import value_at

_ISSUED = ("status", "jwtTokensByRole")


def revocations(live: Object, healed: Object) -> list[Object]:
    """Gives the operations that remove the tokens from the status too, where logins are checked."""
    issued = value_at(live, _ISSUED)
    if kind_of(Ref.of(live)) != PROJECT or not isinstance(issued, dict):
        return []
    gone = set(_tokens(live)) - set(_tokens(healed))
    left = {
        role: {**entry, "items": [t for t in entry["items"] if (role, _name(t)) not in gone]}
        if isinstance(value_at(entry, ("items",)), list)
        else entry
        for role, entry in issued.items()
    }
    return operations(issued, left, "/" + "/".join(_ISSUED))


def _tokens(project: Object) -> Iterator[tuple[str, object]]:
    for role in project.get("spec", {}).get("roles") or ():
        yield from ((role.get("name"), _name(token)) for token in role.get("jwtTokens") or ())


def _name(token: Object) -> object:
    return token.get("id") or token.get("iat")
