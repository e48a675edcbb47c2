"""A whole scan, from the user's request to its result.

Much of a short run is imports. So the code of the check is imported only after the sources have
sent their requests, and the server need not wait for it.
"""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from undrift.cluster.connect import Clusters
from undrift.scan.progress import Progress, quiet
from undrift.scan.request import Request
from undrift.sources.load import load

if TYPE_CHECKING:
    from undrift.scan.run import Scan

# Fewer objects are compared in less time than it takes to remember them.
_REMEMBER_FROM = 100


@contextlib.contextmanager
def scanning(
    request: Request, *, explain: bool = False, progress: Progress = quiet, remember: bool = False
) -> Iterator["Scan"]:
    """Loads the sources and scans them. The clusters stay connected until the block ends.

    With `remember`, an object that matched in the last such scan is not compared again, provided
    that nothing has changed on either side.
    """
    with Clusters(request.cluster) as clusters:
        progress("reading desired state")
        loaded = load(request.sources, clusters, request.policy)
        from undrift.scan.checker import Checker
        from undrift.scan.matches import Matches
        from undrift.scan.run import scan

        matches = None
        is_large = sum(len(target.objects) for target in loaded.targets) >= _REMEMBER_FROM
        if remember and is_large and not explain:
            names = sorted({target.cluster.name for target in loaded.targets})
            matches = Matches(request.sources, request.selection, names)
        checker = Checker(request.policy, request.selection, explain, matches=matches)
        found = scan(loaded, checker, progress, request.audit_logs)
        if matches:
            matches.save()
        yield found
