"""Handles Ctrl-C while the command line is still importing the package.

Both `oldmaid-sim` and `python -m oldmaid_sim` run the package's `__init__` before any code in
`cli/`, so `__init__` imports this module first. It does nothing in any other program.
"""

import os
import signal
import sys
from contextlib import suppress

INTERRUPTED = 130  # the exit status
INTERRUPTION = "oldmaid-sim: interrupted"


def _is_the_command() -> bool:
    program = sys.argv[0] if sys.argv else ""
    if program == "-m":  # Python is still looking for the module
        return sys.orig_argv[-len(sys.argv)].removeprefix("-m") == "oldmaid_sim"
    return os.path.basename(program).removesuffix(".exe") == "oldmaid-sim"


def _leave(number: int, frame: object) -> None:
    # This exits at once, because numpy turns an exception during its import into an ImportError.
    with suppress(OSError):
        os.write(2, f"{INTERRUPTION}\n".encode())
    os._exit(INTERRUPTED)


def finish() -> None:
    """Let Ctrl-C raise KeyboardInterrupt again, so that a sweep can save its counts."""
    if signal.getsignal(signal.SIGINT) is _leave:
        signal.signal(signal.SIGINT, signal.default_int_handler)


if _is_the_command() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, _leave)
