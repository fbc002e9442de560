"""Progress bars for terminals and notebooks."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from oldmaid_sim.core import checks

_QUIET_SECONDS = 1.5  # "auto" shows no bar for a run shorter than this


def check_progress(progress: object) -> bool | str:
    if isinstance(progress, str) and progress.lower() == "auto":
        return "auto"
    try:
        return checks.flag("progress", progress)
    except TypeError:
        raise ValueError(
            f"progress must be 'auto', True or False, not {checks.shown(progress)}"
        ) from None


@contextmanager
def progress_bar(
    progress: bool | str, total: int | None, unit: str
) -> Iterator[Callable[[int], object]]:
    """Show a bar if one is wanted, and yield a function to call with each amount of work done."""
    automatic = progress == "auto"
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if automatic else progress):
        yield lambda done: None
        return
    # In a notebook this is a widget. Without ipywidgets it is text, and tqdm would warn of that.
    with warnings.catch_warnings(action="ignore"):
        from tqdm.auto import tqdm

    with tqdm(
        total=total,
        unit=f" {unit}",
        unit_scale=True,
        delay=_QUIET_SECONDS if automatic else 0,
        leave=not automatic,
    ) as bar:
        yield bar.update
