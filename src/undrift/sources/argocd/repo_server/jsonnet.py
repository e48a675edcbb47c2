"""Evaluates a Jsonnet file in a process of its own, which can be stopped and limited."""

import sys
from pathlib import Path

import msgspec

from undrift.model.objects import Desired, Origin
from undrift.model.yaml.reader import Document, read_one
from undrift.render.output import objects_in
from undrift.sources.argocd.repo_server.job import Job
from undrift.tools.process import ToolFailed, run
from undrift.tools.redact import redacted

_WORKER = Path(__file__).with_name("jsonnet_worker.py")


def evaluate(job: Job, name: str) -> list[Desired]:
    """The object, or the array of objects, of the file with that repository-relative name."""
    options = job.source.directory.jsonnet
    variables: dict[str, dict[str, str]] = {}
    for prefix, given in (("ext", options.ext_vars), ("tla", options.tlas)):
        for variable in given:
            argument = f"{prefix}_{'codes' if variable.code else 'vars'}"
            variables.setdefault(argument, {})[variable.name] = job.expand(variable.value)
    libraries = [job.checkout.name(job.checkout.locate(lib.lstrip("/"))) for lib in options.libs]
    # The last library wins, and all of them win over the app's folder.
    folders = [*reversed(libraries), job.folder_name]
    request = msgspec.json.encode({"file": name, "folders": folders, "variables": variables})
    try:
        output = run(
            f"evaluating {name}",
            [sys.executable, "-P", _WORKER],
            job.fetcher.limits,
            cwd=job.checkout.root,
            env=job.tool_environment(),
            stdin=request,
        )
    except ToolFailed as failure:
        raise redacted(failure) from None
    value = read_one(output, name)["result"]
    items = value if isinstance(value, list) else [value]
    objects = objects_in((Document(item, 1) for item in items if item is not None), name)
    return [Desired(desired.manifest, Origin(name)) for desired in objects]
