"""Where tasks run: the library's own threads, a user's executor or a Dask cluster."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from oldmaid_sim import checks
from oldmaid_sim.limits import MAX_WORKERS


class Workers(NamedTuple):
    submit: Callable[..., Any]  # returns a future
    number: int


def check_workers(workers: object, executor: object) -> int | None:
    if not (executor is None or isinstance(executor, Executor) or _is_dask_client(executor)):
        raise TypeError(
            "executor must be a concurrent.futures.Executor or a Dask Client, "
            f"not {checks.shown(executor)}"
        )
    return None if workers is None else checks.whole_number("workers", workers, 1, MAX_WORKERS)


@contextmanager
def open_workers(number: int | None, executor: Any) -> Iterator[Workers]:
    if _is_dask_client(executor):
        threads = max(sum(executor.nthreads().values()), 1)
        # Dask would otherwise hash each call's arguments to merge equal calls.
        yield Workers(partial(executor.submit, pure=False), number or threads)
    elif executor is not None:
        size = getattr(executor, "_max_workers", None) or _usable_cores()
        yield Workers(executor.submit, number or size)
    else:
        # Even one worker gets a thread: the main one must stay free to hear Ctrl-C.
        number = number or _usable_cores()
        pool = ThreadPoolExecutor(number, thread_name_prefix="oldmaid_sim")
        try:
            yield Workers(pool.submit, number)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _is_dask_client(executor: object) -> bool:
    client = getattr(sys.modules.get("distributed"), "Client", None)
    return client is not None and isinstance(executor, client)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
