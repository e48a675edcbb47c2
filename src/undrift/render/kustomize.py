"""Builds a kustomization with kustomize, or else with the copy inside kubectl."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from undrift.model import sops
from undrift.model.errors import InputError, RenderError
from undrift.model.manifests import manifests_from
from undrift.model.objects import Desired, Origin
from undrift.model.yaml.reader import read_documents
from undrift.tools.process import Limits, ToolFailed, run
from undrift.tools.redact import redacted

FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def kustomization_in(folder: Path) -> Path | None:
    return next((folder / name for name in FILE_NAMES if (folder / name).is_file()), None)


def build(folder: str | Path) -> list[Desired]:
    """The objects of a kustomization that the user named, and so trusts.

    One that SOPS has encrypted is compared by key.
    """
    path = Path(folder)
    if not path.is_dir():
        raise InputError(f"{folder}: no such folder: -k takes the folder of a kustomization.yaml")
    if kustomization_in(path) is None:
        raise InputError(f"{folder}: there is no kustomization.yaml: use -f for plain manifests")
    try:
        output = build_output(path.absolute(), Limits())
    except RenderError as error:
        raise RenderError(f"{folder}: {error}") from None
    name, objects = str(folder), []
    for document in read_documents(output, name):
        desired = sops.by_key(Desired(document.value, Origin(name)))
        checked = manifests_from([replace(document, value=desired.manifest)], name)
        objects += [replace(desired, manifest=each.manifest) for each in checked]
    return objects


def build_output(
    folder: Path,
    limits: Limits,
    options: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
) -> bytes:
    """Runs `kustomize build`.

    `folder` must be absolute, so that it cannot pass for a flag or URL.
    """
    if shutil.which("kustomize"):
        command = ["kustomize", "build"]
    elif shutil.which("kubectl"):
        command = ["kubectl", "kustomize"]
    else:
        raise RenderError("neither kustomize nor kubectl is installed: put one on PATH")
    try:
        return run(" ".join(command), [*command, folder, *options], limits, env=env)
    except ToolFailed as failure:
        raise redacted(failure) from None
