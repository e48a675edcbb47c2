"""undrift: every real difference between Git and a Kubernetes cluster, and who made it.

The names in `__all__` are the public API; docs/python.md describes them. Each is imported when
it is first used, so that the command line does not pay for them all at every start.
"""

import importlib
from typing import TYPE_CHECKING

from undrift.model.version import VERSION

if TYPE_CHECKING:
    from undrift.api import apply, diff, plan, undo, unmanaged
    from undrift.cluster.options import ClusterOptions
    from undrift.heal.journal import Journal
    from undrift.heal.outcome import Outcome, Result
    from undrift.heal.plan import Plan
    from undrift.heal.write.run import heal
    from undrift.model.errors import ClusterError, InputError, RenderError, UndriftError
    from undrift.model.objects import Notice, Origin, Ref
    from undrift.model.policy import Policy
    from undrift.model.policy_file import load_policy
    from undrift.model.report import (
        AppReport,
        Explanation,
        Failure,
        Finding,
        Report,
        ResourceReport,
    )
    from undrift.model.unmanaged import UnmanagedResource
    from undrift.sources.options import Sources

__version__ = VERSION
__all__ = [
    "AppReport",
    "ClusterError",
    "ClusterOptions",
    "Explanation",
    "Failure",
    "Finding",
    "InputError",
    "Journal",
    "Notice",
    "Origin",
    "Outcome",
    "Plan",
    "Policy",
    "Ref",
    "RenderError",
    "Report",
    "ResourceReport",
    "Result",
    "Sources",
    "UndriftError",
    "UnmanagedResource",
    "apply",
    "diff",
    "heal",
    "load_policy",
    "plan",
    "undo",
    "unmanaged",
]

_HOMES = {
    "api": ("apply", "diff", "plan", "undo", "unmanaged"),
    "cluster.options": ("ClusterOptions",),
    "heal.journal": ("Journal",),
    "heal.outcome": ("Outcome", "Result"),
    "heal.plan": ("Plan",),
    "model.errors": ("ClusterError", "InputError", "RenderError", "UndriftError"),
    "model.policy": ("Policy",),
    "model.policy_file": ("load_policy",),
    "model.objects": ("Notice", "Origin", "Ref"),
    "model.report": ("AppReport", "Explanation", "Failure", "Finding", "Report", "ResourceReport"),
    "model.unmanaged": ("UnmanagedResource",),
    "sources.options": ("Sources",),
}


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])


def __getattr__(name: str) -> object:
    if name == "heal":
        # The package of that name can be called.
        return importlib.import_module("undrift.heal")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"undrift.{module}"), name)
    raise AttributeError(f"module 'undrift' has no attribute '{name}'")
