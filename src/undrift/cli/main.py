"""The `undrift` command: finds the subcommand, and turns every ending into an exit code."""

import atexit
import importlib
import os
import sys
from pathlib import Path
from typing import NoReturn

import click

from undrift.cli.console import scrub_standard_streams
from undrift.cli.tuning import with_large_stack
from undrift.model.errors import UndriftError, bug
from undrift.model.scrub.seen import SEEN
from undrift.model.version import VERSION

# Each is the function of that name in the module of that name, imported only when it is used.
_COMMANDS = (
    "diff",
    "triage",
    "heal",
    "undo",
    "hold",
    "reveal",
    "adopt",
    "unmanaged",
    "edits",
    "blame",
    "apis",
    "watch",
    "history",
    "extension",
    "demo",
)
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"undrift.cli.{cmd_name}"), cmd_name
        )
        return command

    def invoke(self, ctx: click.Context) -> object:
        """Gives Ctrl-C and a closed pipe their own exit codes. click's 1 would mean drift."""
        try:
            return super().invoke(ctx)
        except (KeyboardInterrupt, click.Abort):
            return _INTERRUPTED
        except BrokenPipeError:
            return _PIPE_CLOSED


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="undrift")
def undrift() -> None:
    """Show every real difference between Git and a Kubernetes cluster, and who made it.

    Exit codes: 0 no drift, 1 drift, 2 error.

    \b
    Examples:
      undrift demo
      undrift diff -f manifests/
      undrift diff --all-apps
    """


def main() -> NoReturn:
    scrub_standard_streams()
    # The commands that undrift offers repeat its arguments.
    SEEN.add_names(word for word in sys.argv[1:] if " " not in word)
    # A command puts a large result here, so that the exit frees it at once, not object by object.
    kept: list[object] = []
    code = _run(kept)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except BrokenPipeError:
            code = _PIPE_CLOSED
        except OSError:
            code = 2
    # A normal exit would wait for the requests in flight, flush into a closed pipe again, and
    # spend a tenth of a small run on taking the interpreter apart.
    atexit._run_exitfuncs()
    os._exit(code)


@with_large_stack
def _run(kept: list[object]) -> int:
    """Runs the subcommand, and returns the exit code."""
    name = "kubectl undrift" if Path(sys.argv[0]).stem == "kubectl-undrift" else "undrift"
    try:
        code = undrift.main(
            prog_name=name, complete_var="_UNDRIFT_COMPLETE", standalone_mode=False, obj=kept
        )
        return code if isinstance(code, int) else 0
    except click.ClickException as error:
        error.show()
    except click.Abort:
        return _INTERRUPTED
    except UndriftError as error:
        _complain(str(error))
    except MemoryError:
        kept.clear()
        _complain("out of memory: allow more, or compare less at a time with --shard or --only")
    except OSError as error:
        _complain(
            ": ".join(map(str, filter(None, [error.filename, error.strerror or "I/O error"])))
        )
    except Exception as error:
        _complain(bug(error))
    return 2


def _complain(message: str) -> None:
    from undrift.report.terminal import printable

    click.echo("\n".join(map(printable, f"error: {message}".split("\n"))), err=True)
