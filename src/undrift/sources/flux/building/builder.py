"""Builds the objects that kustomize-controller applies from the files of an artifact."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from undrift.fetch.checkout import Checkout
from undrift.fetch.fetcher import Fetcher
from undrift.model import sops
from undrift.model.errors import RenderError
from undrift.model.manifests import manifests_from
from undrift.model.objects import Desired, Object, Origin, Ref, annotations_of, labels_of
from undrift.model.yaml.reader import Document, read_documents
from undrift.render import kustomization as kustomize
from undrift.render.cache import RenderCache
from undrift.render.stage import Overlay
from undrift.sources.flux.building import digest, generator
from undrift.sources.flux.building.artifact import inside
from undrift.sources.flux.building.variables import Substituted, Variables
from undrift.sources.flux.kinds import KUSTOMIZATION
from undrift.sources.flux.marks import grant_of
from undrift.sources.flux.objects import CommonMetadata, Kustomization, Overrides
from undrift.tools.rejection import Rejected, reworded

_DECRYPT = f"{KUSTOMIZATION.group}/decrypt"
_ABOUT_OUR_FLAG = re.compile(r"Flag --reorder has been deprecated.*?instead\. ")
_HASHED_NAME = re.compile(r"(.+-)[2456789bcdfghkmt]{10}")


class Build(Struct, frozen=True):
    """The objects of a Kustomization, and the `documents` that Flux takes its digest of."""

    objects: tuple[Desired, ...]
    documents: tuple[Substituted, ...]

    @property
    def is_encrypted(self) -> bool:
        return any(desired.encrypted for desired in self.objects)

    @property
    def unset(self) -> str | None:
        """Says which variable has no value, if any.

        Flux fails on one in strict mode, and otherwise takes it as empty.
        """
        name = min((name for document in self.documents for name in document.unset), default=None)
        if name is None:
            return None
        return f'the variable "{name}" is not set: add it to postBuild, or write $${{{name}}}'

    def has_digest(self, recorded: str, cache: RenderCache, fetcher: Fetcher) -> bool:
        """Whether Flux's digest is of this very build."""
        plain = digest.digest_of(self.documents)
        if plain == recorded or not any(document.variables for document in self.documents):
            return plain == recorded

        def rewrite() -> bytes:
            return digest.rewritten_digest_of(self.documents, fetcher).encode()

        return cache.output(("flux-digest", plain), fetcher, rewrite).decode() == recorded


def run_kustomize(files: Checkout, overrides: Overrides, fetcher: Fetcher) -> bytes:
    """Runs kustomize. Its output holds no variable's value yet, so it may be cached."""
    folder = files.locate(inside(overrides.path))
    if not folder.is_dir():
        raise Rejected(f'its path "{overrides.path}" is not in the source, or is ignored there')
    edit = partial(generator.with_overrides, folder=folder, given=overrides)
    try:
        return kustomize.output(Overlay(files, folder, fetcher, edit), digest.OPTIONS)
    except RenderError as error:
        raise reworded(error, _ABOUT_OUR_FLAG.sub("", str(error))) from None


def finish(output: bytes, app: Kustomization, variables: Variables, revision: str | None) -> Build:
    """Substitutes in the text of a build, and adds Flux's labels. Raises UndriftError."""
    text = output.decode(errors="replace")
    build = _finish(text, app, variables, revision)
    renames = _deployed_names(build.objects, app.status.listed)
    for own, deployed in renames.items():
        text = text.replace(own, deployed)
    return _finish(text, app, variables, revision) if renames else build


def _finish(text: str, app: Kustomization, variables: Variables, revision: str | None) -> Build:
    origin = Origin(inside(app.overrides.path), revision=revision)
    what = f"the build of {origin}"
    # kustomize indents every value, so only a separator can begin a line with dashes.
    texts = re.split(f"(?m)^{digest.SEPARATOR}", text) if text else []
    parsed = zip(texts, read_documents(text, what), strict=True)
    documents = tuple(variables.apply(own, document.value) for own, document in parsed)
    labels = KUSTOMIZATION.labels(app.metadata.namespace, app.metadata.name)
    objects = []
    for document in documents:
        manifest = with_metadata(document.manifest, labels, app.spec.common_metadata)
        desired = Desired(
            manifest,
            origin,
            sensitive=document.sensitive,
            variables=document.variables,
            grant=grant_of(manifest),
        )
        if _is_decrypted(app, manifest):
            desired = sops.by_key(desired)
        # A variable can make a name a number, or leave it empty.
        manifests_from([Document(desired.manifest, 1)], what)
        if not manifest["apiVersion"].startswith("kustomize.config.k8s.io/"):
            objects.append(desired)
    return Build(tuple(objects), documents)


def with_metadata(manifest: Object, labels: dict[str, str], common: CommonMetadata) -> Object:
    """Adds Flux's labels and `commonMetadata` to an object, but not to its pod template."""
    added = {
        "labels": labels_of(manifest) | labels | common.labels,
        "annotations": annotations_of(manifest) | common.annotations,
    }
    metadata = manifest["metadata"] | {field: values for field, values in added.items() if values}
    return manifest | {"metadata": metadata}


def _is_decrypted(app: Kustomization, manifest: Object) -> bool:
    """Whether Flux decrypts the object. It leaves a file in a Secret alone unless told to."""
    opts_out = str(annotations_of(manifest).get(_DECRYPT)).lower() == "disabled"
    return sops.is_encrypted(manifest) or (app.spec.decryption is not None and not opts_out)


def _deployed_names(
    objects: Sequence[Desired], inventory: Callable[[], frozenset[Ref]]
) -> dict[str, str]:
    """Maps the name of each encrypted, generated Secret to the name that Flux gave it.

    The hash in that name is of the plain text, so only the inventory has it.
    """
    names = {}
    for ref in (Ref.of(desired.manifest) for desired in objects if desired.encrypted):
        if hashed := _HASHED_NAME.fullmatch(ref.name):
            twins = [
                listed.name
                for listed in inventory()
                if replace(listed, name=ref.name) == ref
                and (other := _HASHED_NAME.fullmatch(listed.name))
                and other[1] == hashed[1]
            ]
            if len(twins) == 1 and twins[0] != ref.name:
                names[ref.name] = twins[0]
    return names
