"""Builds a kustomization with kustomize, or else with the copy inside kubectl."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from undrift.model.errors import InputError, RenderError
from undrift.model.manifests import read_manifests
from undrift.model.objects import Desired, Origin
from undrift.tools.process import Limits, ToolFailed, run
from undrift.tools.redact import redacted

FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def kustomization_in(folder: Path) -> Path | None:
    return next((folder / name for name in FILE_NAMES if (folder / name).is_file()), None)


def build(folder: str | Path) -> list[Desired]:
    """The objects of a kustomization that the user named, and so trusts."""
    path = Path(folder)
    if not path.is_dir():
        raise InputError(f"{folder}: no such folder: -k takes the folder of a kustomization.yaml")
    if kustomization_in(path) is None:
        raise InputError(f"{folder}: there is no kustomization.yaml: use -f for plain manifests")
    try:
        output = build_output(path.absolute(), Limits())
    except RenderError as error:
        raise RenderError(f"{folder}: {error}") from None
    origin = Origin(str(folder))
    return [Desired(d.manifest, origin, d.warnings) for d in read_manifests(output, str(folder))]


def build_output(
    folder: Path,
    limits: Limits,
    options: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
) -> bytes:
    """What `kustomize build` prints. `folder` is absolute, so it is no option and no URL."""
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
