"""Explains why the server rejected a write, and what the user can do about it."""

from undrift.cluster.errors import ApiError
from undrift.model.errors import ClusterError
from undrift.model.objects import Ref

# The ways in which the server says that a field is immutable.
_IMMUTABLE = ("immutable", "may not change", "cannot change", "updates to", "may not be changed")


def explained(error: ClusterError, ref: Ref) -> str:
    """Gives the server's reason, and the next step if one is known."""
    text = str(error)
    if not isinstance(error, ApiError):
        return text
    if lacks_namespace(error, ref):
        return (
            f'the namespace "{ref.namespace}" does not exist: create it, declare it in Git, '
            "or give the Application the sync option CreateNamespace=true"
        )
    if error.is_admission or "webhook" in text:
        return f"{text}: change Git to satisfy it, or ask whoever runs that check"
    if error.denied_user:
        return f"{text}: grant that verb, or pass --exclude {ref}"
    if error.status == 422 and any(words in text for words in _IMMUTABLE):
        # The server quotes the whole value, which for a Job is its pod template.
        text = text if len(text) <= 300 else f"{text[:170]} ... {text[-100:]}"
        return (
            f"{text}: the field is immutable, and undrift never recreates an object. Put the live "
            f"value in Git (undrift adopt), or delete {ref} yourself and heal again. "
            f"--only {ref}:PATH heals another field of it"
        )
    if error.status == 422:
        return f"{text}: correct that in Git, or heal just the other fields with --only {ref}:PATH"
    return text


def lacks_namespace(error: ClusterError, ref: Ref) -> bool:
    about = error.about if isinstance(error, ApiError) and error.status == 404 else None
    return about == ("namespaces", ref.namespace)
