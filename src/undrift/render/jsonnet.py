"""Evaluates a Jsonnet file in a process of its own, which can be stopped and limited."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from undrift.fetch.checkout import Checkout
from undrift.fetch.fetcher import Fetcher
from undrift.model.yaml.reader import Document, read_one
from undrift.render.output import from_file, read_objects
from undrift.render.programs import tool_environment
from undrift.render.result import Rendered
from undrift.tools.process import ToolFailed, run
from undrift.tools.redact import redacted

_WORKER = Path(__file__).with_name("jsonnet_worker.py")


def evaluate(
    checkout: Checkout,
    name: str,
    folders: Sequence[str],
    variables: Mapping[str, Mapping[str, str]],
    fetcher: Fetcher,
) -> Rendered:
    """The object, or the array of objects, that the file `name` gives.

    Imports are searched in `folders`, in order. `variables` has Jsonnet's own arguments as its
    keys: `ext_vars`, `ext_codes`, `tla_vars` and `tla_codes`.
    """
    request = msgspec.json.encode({"file": name, "folders": folders, "variables": variables})
    try:
        output = run(
            f"evaluating {name}",
            [sys.executable, "-P", _WORKER],
            fetcher.limits,
            cwd=checkout.root,
            env=tool_environment(fetcher),
            stdin=request,
        )
    except ToolFailed as failure:
        raise redacted(failure) from None
    value = read_one(output, name)["result"]
    items = value if isinstance(value, list) else [value]
    documents = (Document(item, 1) for item in items if item is not None)
    return from_file(read_objects(documents, name), name)
