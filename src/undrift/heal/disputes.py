"""Objects that more than one app lays claim to."""

from undrift.model.objects import annotations_of, identical
from undrift.scan.checker import Checked
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.tracking import TRACKING_ID, application_named


def dispute(item: Checked, declaring: list[Checked]) -> str | None:
    """Two apps would heal an object back and forth, so only the one that tracks it may."""
    if not (item.expected and item.live and item.target.tracking):
        return None
    for other in declaring:
        if other.expected and not identical(
            other.expected.source.manifest, item.expected.source.manifest
        ):
            if item.target.tracking.claims(item.ref, item.live.body()):
                return None
            return f'the app "{other.report.app}" declares it too, differently: keep it in one app'
    compared = {c.target.application.instance for c in declaring if c.target.application}
    return _moved(item, compared)


def _moved(item: Checked, compared: set[str]) -> str | None:
    """Its former app's last sync still has it, with values that are out of date."""
    assert item.live
    application, ref = item.target.application, item.ref
    instance, _, rest = str(annotations_of(item.live.body()).get(TRACKING_ID, "")).partition(":")
    own_id = rest.startswith(f"{ref.group}/{ref.kind}:") and rest.endswith(f"/{ref.name}")
    if not (application and own_id) or instance in compared:
        return None
    namespace, name = application_named(instance, application.argocd_namespace)
    reading = application.home.read(APPLICATIONS, [(namespace, name)])
    exists = reading.objects or reading.failures
    return f'the app "{name}" tracks it now: heal that app' if exists else None
