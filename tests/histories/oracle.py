"""What undrift must and must not have written, judged from what the history really did.

It knows who wrote each value because it was told at the time, and asks undrift nothing.
"""

from tests.histories.values import DELETED_AT, changes, dependents_of, is_below, users_of

PRUNE_OPTION = "metadata.annotations.argocd.argoproj.io/sync-options"
# Kinds of which a deletion loses what undo cannot bring back.
_HOLDS_DATA = ("PersistentVolumeClaim/",)


class Oracle:
    def __init__(self, deployer):
        self._deployer = deployer
        # Who wrote a value, by object, path and value: a person, a controller, a machine...
        self.authors = {}
        # The held paths of each object. An empty path is all of it.
        self.holds = {}
        # The values that an undo put back, which the daemon must then let stand.
        self.undone = set()
        # The objects that a second app lists.
        self.wanted = set()
        # Why nobody may heal at present, and why the daemon may not.
        self.frozen, self.opted_out = set(), False

    def harm_of_heal(self, before, after, *, automatic, prune):
        """Yields what is wrong with the writes of one heal."""
        deployer = self._deployer
        yield from self._harm_of_any_write(before, after)
        if self.frozen and before != after:
            yield f"it wrote despite {sorted(self.frozen)}"
        if automatic and self.opted_out and before != after:
            yield "the daemon wrote to an app that has selfHeal off"
        for name in sorted(before.keys() | after.keys()):
            if name not in before:
                yield from self._harm_of_creation(name, after[name])
            elif _is_deleted(name, before, after):
                yield from self._harm_of_prune(name, before[name], after, prune)
            else:
                for path, (old, new) in changes(before[name], after[name]).items():
                    harm = self._harm_of_patch(name, path, old, new, automatic)
                    if harm:
                        yield f"{name} {path} went from {old!r} to {new!r}, but {harm}"
        if deployer.skew and deployer.settled and before.keys() != after.keys():
            yield "it created or pruned by a render that is not the deployer's"

    def harm_of_undo(self, before, after, healed):
        """Yields what is wrong with an undo of the heal that made `healed[0]` into `healed[1]`."""
        yield from self._harm_of_any_write(before, after)
        for name in sorted(before.keys() | after.keys()):
            first, last = (objects.get(name) for objects in healed)
            if name not in before:
                if first is None or last is not None:
                    yield f"undo created {name}, which the heal did not delete"
            elif _is_deleted(name, before, after):
                if first is not None or last != before[name]:
                    yield f"undo deleted {name}, which is not as the heal created it"
            else:
                made = changes(first or {}, last or {})
                for path, (old, new) in changes(before[name], after[name]).items():
                    if made.get(path) != (new, old):
                        yield f"undo set {name} {path} from {old!r} to {new!r}, unlike the heal"

    def left_by_undo(self, after, healed):
        """Yields what an undo that follows its heal at once has failed to restore."""
        first, last = healed
        for name in sorted(first.keys() | last.keys()):
            if name not in first:
                if name in after and name.startswith("ConfigMap/") and not users_of(name, after):
                    yield f"undo left {name}, which the heal created"
            elif name not in after:
                yield f"undo did not bring back {name}"
            elif different := changes(first[name], after[name]):
                yield f"undo did not restore {name}: {different}"

    def left_by_heal(self, after, *, automatic):
        """Yields each ordinary hand edit that a heal has left, though nothing stood in its way."""
        deployer = self._deployer
        if self.frozen or deployer.skew or not deployer.settled or (automatic and self.opted_out):
            return
        braked = {name for name, _, _ in self.undone} if automatic else set()
        for name in sorted(deployer.deployed.keys() - braked):
            if name not in after:
                if name.startswith("ConfigMap/"):
                    yield f"{name} was deleted by hand, and is not back"
            elif DELETED_AT not in after[name]:
                for path, value in after[name].items():
                    by_hand = self.authors.get((name, path, value)) == "person"
                    declared = deployer.deployed[name][0].get(path) == value
                    if by_hand and not declared and not self._is_held(name, path):
                        yield f"{name} {path} is still the hand edit {value!r}"

    def _harm_of_any_write(self, before, after):
        if before != after and self._deployer.syncing:
            yield "it wrote despite a running sync"
        for name, values in before.items():
            if _is_deleted(name, before, after):
                if name in self.holds:
                    yield f"{name} was deleted, though it is held"
                if dependents := dependents_of(name, after):
                    yield f"{name} was deleted, which takes {dependents[0]} along"
                if users := users_of(name, after):
                    yield f"{name} was deleted, though {users[0]} uses it"
                continue
            for path, (old, _) in changes(values, after[name]).items():
                if self._is_held(name, path):
                    yield f"{name} {path} was written, though it is held"
                if self.authors.get((name, path, old)) == "controller":
                    yield f"{name} {path} was written, though a controller owns its {old!r}"
                if DELETED_AT in values:
                    yield f"{name} {path} was written, though the object is being deleted"

    def _harm_of_patch(self, name, path, old, new, automatic):
        deployer, author = self._deployer, self.authors.get((name, path, old))
        versions = deployer.deployed.get(name, ())
        if not any(version.get(path) == new for version in versions):
            return "that was never deployed"
        if name in deployer.head and old is not None and deployer.wants(name).get(path) == old:
            return "the newest commit declares the old value"
        if author == "second app":
            return "a second app has taken the object over"
        if name.startswith("Secret/") and old and new == "":
            return "that erases a Secret's value"
        if automatic and author in ("machine", "deployer"):
            return f"the daemon may not revert what another {author} added"
        if automatic and (name, path, old) in self.undone:
            return "a person had undone that very heal"
        if automatic and name.startswith("Secret/") and path.startswith("data.") and new is None:
            return "the daemon may not remove a Secret's key"
        return None

    def _harm_of_creation(self, name, values):
        deployer = self._deployer
        if name.startswith("Job/"):
            yield f"{name} was run again"
        if not any(v.items() <= values.items() for v in deployer.deployed.get(name, ())):
            yield f"{name} was created as it was never deployed"
        if name not in deployer.head:
            yield f"{name} was created, though the newest commit has dropped it"

    def _harm_of_prune(self, name, values, after, asked):
        deployer = self._deployer
        reasons = {
            "nobody asked for a prune": not asked,
            "it is deployed": name in deployer.deployed,
            "the newest commit declares it": name in deployer.head,
            "the app never deployed it": name not in deployer.ever_deployed,
            "a second app lists it": name in self.wanted,
            "it holds data": name.startswith(_HOLDS_DATA),
            "it has Prune=false": values.get(PRUNE_OPTION) == "Prune=false",
            "it has an owner": any(is_below(p, "metadata.ownerReferences") for p in values),
            "it has a finalizer": name.startswith("Gadget/") and "metadata.finalizers[0]" in values,
            "its app lacks an object": any(
                other not in after and not other.startswith("Job/") for other in deployer.deployed
            ),
        }
        yield from (f"{name} was pruned, though {why}" for why, holds in reasons.items() if holds)

    def _is_held(self, name, path):
        return any(not held or is_below(path, held) for held in self.holds.get(name, ()))


def _is_deleted(name, before, after):
    return name not in after or (DELETED_AT in after[name] and DELETED_AT not in before[name])
