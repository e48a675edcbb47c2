"""Makes the cluster match Git. As a function, `undrift.heal(plan)` heals without asking.

A plan is made of `changes`. The `gate` judges each by the table of `rules`, on `evidence`.
`write` sends what passes, and `undo` takes it back from the `journal`.
"""

import sys
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from undrift.heal.journal import Journal
    from undrift.heal.outcome import Result
    from undrift.heal.plan import Plan


class _CallablePackage(ModuleType):
    """Python binds `undrift.heal` to this package, so the package is also the API's verb."""

    def __call__(
        self, plan: "Plan", *, journal: "Journal | None" = None, dry_run: bool = False
    ) -> "Result":
        from undrift.heal.write.run import heal

        return heal(plan, journal=journal, dry_run=dry_run)


sys.modules[__name__].__class__ = _CallablePackage
