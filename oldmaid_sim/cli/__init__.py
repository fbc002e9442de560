"""The `oldmaid-sim` command: a thin shell over the public names."""

import io
import os
import sys
from collections.abc import Sequence

from oldmaid_sim.cli.parser import build_parser

_BAD_INPUT, _INTERRUPTED = 2, 130
# The library's advice, as it applies on the command line.
_IN_COMMAND_TERMS = {
    "use simulate()": "use the run command",
    "raise max_states": "raise --max-states",
    "skip_impossible=True": "--skip-impossible",
    "overwrite=True": "--overwrite",
    "groups are odd": "groups are odd (--deck standard starts from a full pack)",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. An error is one line on standard error."""
    try:
        options = build_parser().parse_args(arguments)
        options.command(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("oldmaid-sim: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, TypeError, OSError, MemoryError) as error:
        message = " ".join(str(error).split()) or "out of memory"
        for advice, translation in _IN_COMMAND_TERMS.items():
            message = message.replace(advice, translation)
        print(f"oldmaid-sim: error: {message}", file=sys.stderr)
        return _BAD_INPUT
    return 0


def console() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has "♥"
    status = main()
    if status == _INTERRUPTED:
        os._exit(status)  # a normal exit would wait for a thread that may be compiling
    sys.exit(status)
