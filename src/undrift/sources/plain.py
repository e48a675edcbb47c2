"""The app of manifests that the user gave, which no deploy tool keeps a record of."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from undrift.model.objects import Desired, Object, Ref
from undrift.model.writes import WriteLog
from undrift.sources.app import AppRef, AppStatus, Home, Method, ObjectOptions, Record
from undrift.sources.marking import sync_wave
from undrift.sources.session import Session
from undrift.sources.write_policy import AppWide, WritePolicy

if TYPE_CHECKING:
    from undrift.sources.revealing import Revealer

FILES = AppRef("files")


class PlainApp(Struct, frozen=True, kw_only=True):
    """An `App` with no deployer behind it, so it forbids nothing. Other apps extend it."""

    session: Session
    ref: AppRef = FILES
    status: AppStatus = AppStatus()
    record: Record | None = None
    home: Home | None = None

    def __repr__(self) -> str:
        # What an app was rendered from may hold passwords.
        return f"{type(self).__name__}({self.ref.name!r})"

    def object_options(self, obj: Object) -> ObjectOptions:
        return ObjectOptions(wave=sync_wave(obj))

    def write_policy(self, *, automatic: bool) -> WritePolicy:
        return AppWide()

    def revealer(self) -> "Revealer | None":
        return None

    def visible(self, refs: Collection[Ref]) -> set[Ref]:
        return set(refs)

    def writes_for_users(self, ref: Ref, manager: str) -> WriteLog:
        return WriteLog()

    def prerequisites(self, creation: Ref) -> Sequence[tuple[Desired, Method]]:
        return ()

    def upcoming(self) -> Sequence[Desired]:
        return ()

    def revision_doubt(self, ref: Ref) -> str | None:
        return None

    def render_afresh(self) -> Sequence[Desired] | None:
        return None

    def deployed_once(self, ref: Ref, live: Object) -> bool:
        return False
