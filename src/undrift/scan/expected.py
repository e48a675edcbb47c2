"""The former names of what is now in `placement`."""

from undrift.scan.placement import ResolvedObject, planned_kinds, resolve

__all__ = ["Expected", "expected_of", "planned_kinds"]

Expected = ResolvedObject
expected_of = resolve
