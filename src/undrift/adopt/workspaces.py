"""The workspace of each app that has one, opened when it is first needed."""

import contextlib

from undrift.adopt.refusal import Refusal
from undrift.model.once import Once
from undrift.sources import registry
from undrift.sources.app import App
from undrift.sources.session import Session
from undrift.sources.workspace import Uneditable, Workspace, Workspaces


class OpenWorkspaces:
    """Opens each app's workspace once, and keeps it until `stack` is closed.

    Raises InputError if a source lacks a flag that its workspaces need.
    """

    def __init__(self, session: Session, stack: contextlib.ExitStack) -> None:
        self._tools: dict[str, Workspaces] = {}
        self._refusals: dict[str, str] = {}
        self._opened = Once[Workspace]()
        for source in registry.named(session.sources):
            made = source.workspaces(session)
            if isinstance(made, Uneditable):
                self._refusals |= dict.fromkeys(source.types, made.reason)
            elif made is not None:
                stack.callback(made.close)
                self._tools |= dict.fromkeys(source.types, made)

    @property
    def are_any(self) -> bool:
        return bool(self._tools)

    def of(self, app: App) -> Workspace | None:
        """The app's workspace, or None for files that the user named. Raises UndriftError."""
        if app.ref.type in self._refusals:
            raise Refusal(self._refusals[app.ref.type])
        tool = self._tools.get(app.ref.type)
        return None if tool is None else self._opened.get(app.ref, lambda: tool.open(app))
