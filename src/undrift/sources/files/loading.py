"""Reads the files and builds the kustomizations that the user named, once."""

from functools import partial

from undrift.model.manifest_files import read_files
from undrift.model.objects import Desired
from undrift.sources.files.parse_cache import ParseCache
from undrift.sources.plain import PlainApp
from undrift.sources.session import Session
from undrift.sources.target import Loaded, Target


def load_files(session: Session, files: tuple[str, ...], folders: tuple[str, ...] = ()) -> Loaded:
    """Reads `files` and builds the kustomizations in `folders`, into one target."""
    objects, notes = list[Desired](), list[str]()
    if files:
        objects, notes = read_files(files, partial(ParseCache, files))
    for folder in folders:
        from undrift.render.kustomize import build

        objects += build(folder)
    cluster = session.clusters.current()
    target = Target(
        app=PlainApp(session=session),
        cluster=cluster,
        namespace=cluster.namespace,
        objects=tuple(objects),
    )
    return Loaded(targets=(target,), notes=tuple(notes))
