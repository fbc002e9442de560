"""The `oldmaid-sim` command: a thin shell over the public names."""

import io
import os
import sys
import warnings
from collections.abc import Sequence

from oldmaid_sim.cli.commands import naming_flags, one_line, tell
from oldmaid_sim.cli.parser import build_parser, with_values_joined
from oldmaid_sim.core import startup

_BAD_INPUT = 2


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. An error is one line on standard error."""
    typed = with_values_joined(sys.argv[1:] if arguments is None else arguments)
    warned: set[str] = set()  # A table and its chart can give the same warning.

    def warn(message: Warning | str, *origin: object, **more: object) -> None:
        if (line := one_line(message)) not in warned:
            warned.add(line)
            tell(f"oldmaid-sim: warning: {line}")

    try:
        startup.finish()
        options = build_parser().parse_args(typed)
        with warnings.catch_warnings(), naming_flags(vars(options)):
            warnings.showwarning = warn
            options.command(options)
        sys.stdout.flush()
    except KeyboardInterrupt as interruption:
        tell("; ".join([startup.INTERRUPTION, *getattr(interruption, "__notes__", ())]))
        return startup.INTERRUPTED
    except BrokenPipeError:  # The reader, such as head, has seen enough.
        pass
    except (ValueError, TypeError, OSError, MemoryError) as error:
        tell(f"oldmaid-sim: error: {one_line(error) or 'out of memory'}")
        return _BAD_INPUT
    return 0


def console() -> None:
    _open_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has "♥".
    try:
        status = main()
    finally:
        _flush_streams()
    if status == startup.INTERRUPTED:
        os._exit(status)  # A normal exit would wait for a thread that may be compiling.
    sys.exit(status)


def _open_closed_streams() -> None:
    """Reopen closed standard streams, or the next file to be opened would become /dev/stdout."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, errors="replace"))  # noqa: SIM115


def _flush_streams() -> None:
    """Drop what can't be written, or Python would try again on its way out, and complain."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
