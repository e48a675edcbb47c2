"""The errors of a request. The server's text about a Secret may quote it, and so is dropped."""

import msgspec
from msgspec import Struct

from undrift.model.errors import ClusterError
from undrift.model.regex import regex
from undrift.model.scrub.output import scrub_message


class Cause(Struct, frozen=True):
    """What was wrong with one field, such as `spec.selector` and `FieldValueInvalid`."""

    field: str
    type: str


class ApiError(ClusterError):
    """An HTTP error status. `reason` is empty if it came from a proxy and not an API server."""

    def __init__(
        self,
        message: str,
        status: int,
        reason: str = "",
        causes: tuple[Cause, ...] = (),
        *,
        about: tuple[str, str] = ("", ""),
        warnings: tuple[str, ...] = (),
    ) -> None:
        super().__init__(message)
        self.status, self.reason, self.causes = status, reason, causes
        # The plural and the name of the object that the server says it means.
        self.about = about
        self.warnings = warnings

    @property
    def denied_user(self) -> str | None:
        """The user that RBAC denied, or None if this is another kind of error."""
        denial = _DENIAL.search(str(self))
        return denial["user"] if denial else None

    @property
    def is_admission(self) -> bool:
        """Whether the API server objects to what was sent, rather than to who sent it."""
        return bool(self.reason) and _ADMISSION.search(str(self)) is not None


class NoReply(ClusterError):
    """A write was sent, and may or may not have been applied. Read the object to find out."""


class ReplyTooLarge(ClusterError):
    """A reply went past MAX_REPLY_BYTES."""


class _Cause(Struct):
    field: str = ""
    reason: str = ""


class _Details(Struct):
    kind: str = ""
    name: str = ""
    causes: list[_Cause] | None = None


class _Status(Struct):
    kind: str
    code: int = 0
    reason: str = ""
    message: str = ""
    details: _Details | None = None


_SECRET_PATH = regex(r"/api/v1/(watch/)?(namespaces/[^/]+/)?secrets\b")
_DENIAL = regex(
    r'User "(?P<user>[^"]{1,300})" cannot [a-z]+ resource "[a-z0-9./-]+" in API group "[a-z0-9.-]*"'
    r'( in the namespace "[a-z0-9-]+"| at the cluster scope)?'
)
_SAFE_PHRASES = regex(
    rf"{_DENIAL.pattern}|field is immutable( when `immutable` is set)?"
    r"|the object has been modified|Precondition failed|already exists|not found"
    r'|admission webhook "[a-z0-9.-]+" denied the request|failed calling webhook "[a-z0-9.-]+"'
    r"|ValidatingAdmissionPolicy '[a-z0-9.-]+'|exceeded quota|because it is being terminated"
    r"|illegal base64 data|Too long|Required value|Apply failed with \d+ conflicts?"
)
_ADMISSION = regex(
    r"admission webhook|ValidatingAdmissionPolicy|violates PodSecurity|quota"
    r"|attempting to grant RBAC permissions|only dynamically provisioned pvc"
)
_SAFE_FIELD = regex(r"[\w.\[\]/-]{1,300}")
_LONGEST_MESSAGE = 2000


def refusal(path: str, status: int, body: bytes, warnings: tuple[str, ...] = ()) -> ApiError:
    """Builds the error for a reply to `path`. With `status` 0, the code is taken from the body."""
    try:
        said = msgspec.json.decode(body, type=_Status)
    except (ValueError, RecursionError, msgspec.DecodeError):
        said = _Status("")
    if said.kind != "Status":
        message = f"{path} gave HTTP {status} with no Kubernetes status"
        hint = "check the server's address and any proxy before it"
        if 300 <= status < 400:
            hint = "redirects are not followed, so give the API server's own address"
        return ApiError(f"{message}: {hint}", status, warnings=warnings)
    status, details = status or said.code, said.details or _Details()
    reason = said.reason if said.reason.isalpha() else "Unknown"
    causes = tuple(Cause(cause.field, cause.reason) for cause in details.causes or ())
    message = scrub_message(said.message)[:_LONGEST_MESSAGE] or f"HTTP {status} {reason}"
    if _SECRET_PATH.match(path):
        causes = tuple(c for c in causes if _SAFE_FIELD.fullmatch(c.field) and c.type.isalpha())
        message = _without_values(status, reason, causes, said.message)
    about = (details.kind, details.name)
    return ApiError(message, status, reason, causes, about=about, warnings=warnings)


def _without_values(status: int, reason: str, causes: tuple[Cause, ...], text: str) -> str:
    fields = ", ".join(dict.fromkeys(cause.field for cause in causes))
    phrases = "; ".join(dict.fromkeys(match[0] for match in _SAFE_PHRASES.finditer(text)))
    detail = phrases or "the server's text is withheld, as it may quote the Secret"
    return ": ".join(filter(None, [f"HTTP {status} {reason}", fields, detail]))
