"""Spreading a long build over the machine's cores."""

import contextlib
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Made = TypeVar("Made")
_MOST_WORKERS = 4  # each takes about 100 MB
_FEWEST_ITEMS = 3  # starting the workers takes about as long as one item
_AHEAD = 2 * _MOST_WORKERS  # items, so that results do not pile up in memory
_WORKERS = ContextVar("workers", default=1)


@contextlib.contextmanager
def using_all_cores() -> Iterator[None]:
    """Only for our own commands: a worker imports the main script again, which a user's script may not expect."""
    token = _WORKERS.set(min(os.cpu_count() or 1, _MOST_WORKERS))
    try:
        yield
    finally:
        _WORKERS.reset(token)


def mapped(function: Callable[[Item], Made], items: Sequence[Item]) -> Iterator[Made]:
    """In order."""
    if _WORKERS.get() == 1 or len(items) < _FEWEST_ITEMS:
        yield from map(function, items)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    done = 0
    with contextlib.suppress(OSError, BrokenExecutor):  # a sandbox may allow no semaphores
        pool = ProcessPoolExecutor(_WORKERS.get(), multiprocessing.get_context("spawn"), _end_with_parent)
        try:
            running = deque(pool.submit(function, item) for item in items[:_AHEAD])
            while running:
                made = running.popleft().result()
                running.extend(pool.submit(function, item) for item in items[done + _AHEAD :][:1])
                done += 1
                yield made
        finally:
            pool.shutdown(cancel_futures=True)
    yield from map(function, items[done:])


def _end_with_parent() -> None:
    import multiprocessing

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports Ctrl+C
    threading.Thread(target=wait, daemon=True).start()
