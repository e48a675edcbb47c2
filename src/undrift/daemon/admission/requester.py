"""Says whether a request comes from a person's tool, a deployer or a controller.

A review has no User-Agent. It shows the tool only as a field manager, and a deletion or a scale
has none. The user then decides.
"""

from undrift.cluster.live import Live
from undrift.compare.attribution import Attribution, actor_named
from undrift.compare.ownership import Entry, Ownership
from undrift.compare.patterns import any_glob
from undrift.daemon.admission.review import Review, User
from undrift.model.policy import Guard, Policy
from undrift.model.report import Actor
from undrift.scan.placement import ResolvedObject

_SERVICE_ACCOUNT = "system:serviceaccount:"
# The users of control planes. k3s and OpenShift give system:admin to a person.
_CONTROL_PLANE = ("system:*", "eks:*", "aksService", "hcpService")
_NOT_AMONG_THEM = ("system:admin", "system:anonymous", f"{_SERVICE_ACCOUNT}*")
_GOOGLE_SERVICE_ACCOUNT = ".gserviceaccount.com"


def requester_of(
    review: Review, old: Live | None, new: Live | None, item: ResolvedObject, policy: Policy
) -> Actor:
    """Who sent the request. `unknown` is an unknown program with a person's credentials."""
    name = review.request.user_info.username
    # The tool does not count here, because the add-on manager of GKE and AKS runs kubectl.
    if any_glob(_CONTROL_PLANE, name) and not any_glob(_NOT_AMONG_THEM, name):
        return "controller"
    by_user = _actor_of_user(review.request.user_info, policy)
    if new is None:
        # kubectl deletes by name and sets no precondition. The garbage collector and undrift set
        # one, and the namespace controller deletes whole collections.
        by_program = review.options.preconditions or not review.request.name
        return "controller" if by_program else by_user
    if review.scale and not review.options.field_manager:
        return by_user
    ownership = Ownership(new.managed_fields())
    entry = _entry_of_writer(review, old, ownership)
    if entry is None:
        return by_user
    deployed_by = item.target.deployer.manager if item.target.deployer else None
    actor = Attribution(ownership, item.source.manifest, policy, deployed_by).actor(entry)
    return "controller" if actor == "unknown" and by_user != "person" else actor


def is_exempt(user: User, settings: Guard) -> bool:
    """Whether the policy names the user, or one of their groups."""
    in_group = any(any_glob(settings.groups, group) for group in user.groups)
    return in_group or any_glob(settings.users, user.username)


def _actor_of_user(user: User, policy: Policy) -> Actor:
    """A ServiceAccount that is named after a person's tool, as a dashboard's is, is that tool."""
    name = user.username
    if name.startswith(_SERVICE_ACCOUNT):
        return (
            "person" if actor_named(name.rpartition(":")[2], policy) == "person" else "controller"
        )
    return "controller" if name.endswith(_GOOGLE_SERVICE_ACCOUNT) else "person"


def _entry_of_writer(review: Review, old: Live | None, new: Ownership) -> Entry | None:
    """The entry of the manager that the request names, or else the one with a new time."""
    subresource = review.request.sub_resource
    entries = [entry for entry in new.entries if entry.subresource == subresource]
    before = Ownership(old.managed_fields() if old else ()).entries
    known = {(entry.manager, entry.operation, entry.time) for entry in before}
    timed = [
        e for e in entries if (e.manager, e.operation, e.time) not in known and not e.is_servers
    ]
    if named := review.options.field_manager:
        # A manager that only removes a field gets no entry.
        unrecorded = Entry(named, "Update", subresource, "", None, {})
        return next((entry for entry in (*timed, *entries) if entry.manager == named), unrecorded)
    return timed[0] if len(timed) == 1 else None
