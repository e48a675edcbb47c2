"""Reads and merges Helm values."""

from typing import Any

from undrift.model.objects import Object
from undrift.model.yaml.reader import read_documents


def merged(lower: Any, upper: Any, *, keep_nulls: bool = True) -> Any:
    """Merges `upper` over `lower` as Helm does: maps are merged, and other values are replaced."""
    if not (isinstance(lower, dict) and isinstance(upper, dict)):
        return upper
    result = dict(lower)
    for key, value in upper.items():
        if value is None and not keep_nulls:
            result.pop(key, None)
        else:
            result[key] = merged(lower.get(key), value, keep_nulls=keep_nulls)
    return result


def values_in(data: bytes | str, name: str) -> Object:
    """Reads a values file, and merges its documents. Raises InputError."""
    values: Object = {}
    for document in read_documents(data, name):
        values = merged(values, document.value) if isinstance(document.value, dict) else values
    return values
