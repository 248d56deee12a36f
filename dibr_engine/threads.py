"""Stages that run on threads and keep their items in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from threading import Thread
from typing import Any, Self, TypeVar

from dibr_engine.errors import DibrError

Item = TypeVar("Item")
Done = TypeVar("Done")
MAX_WORKERS = 1024
_PATIENCE = 0.5  # Seconds.
Share = Callable[[Callable[[Any], object], Sequence[Any]], None]


def one_by_one(function: Callable[[Any], object], items: Sequence[Any]) -> None:
    for item in items:
        function(item)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """One pool of threads for all stages of a job. Leaving the `with` block drops the work that has not started.

    `frugal` is for items so large that each stage should hold only one. Its threads then work by `share`.
    """

    def __init__(self, count: int | None = None, *, frugal: bool = False) -> None:
        self.count, self.frugal = usable_cores() if count is None else count, frugal
        if not 1 <= self.count <= MAX_WORKERS:
            raise DibrError(f"workers must be from 1 to {MAX_WORKERS}, not {count}")
        self._pool = ThreadPoolExecutor(self.count, "dibr")
        self._serial = ThreadPoolExecutor(1, "dibr-serial")
        self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._stopped = True
        self._shut_down(not failure)
        if failure:  # A slow filler cannot be stopped, and Ctrl-C must not wait for it.
            waiter = Thread(target=self._shut_down, args=[True], daemon=True)
            waiter.start()
            waiter.join(_PATIENCE)

    def _shut_down(self, wait: bool) -> None:
        for pool in (self._pool, self._serial):
            pool.shutdown(wait, cancel_futures=True)

    def map(self, function: Callable[[Item], Done], items: Iterable[Item], *, serial: bool = False) -> Iterator[Done]:
        """`map`, with no more items in hand than there are threads. With `serial`, one call at a time, in order.

        An exception in a call is raised here, at its item's turn.
        """
        pool = self._serial if serial else self._pool
        queue: deque[Future[Done]] = deque()
        for item in items:
            queue.append(pool.submit(function, item))
            del item
            if len(queue) >= self.count or self.frugal:
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()

    def aside(self, function: Callable[[], Done]) -> Done:
        """Call it on another thread, so that this one can be interrupted while it waits."""
        return self._serial.submit(function).result()

    def share(self, function: Callable[[Item], object], items: Sequence[Item]) -> None:
        """Call `function` on every item, in any order: on this thread, and on those of the pool that fall idle.

        It waits only for calls that have started, so a task of the pool may use it.
        """
        waiting = iter(list(items))  # Threads can draw from a list's iterator without a lock.

        def work() -> None:
            for item in waiting:
                if self._stopped:
                    raise CancelledError
                function(item)

        helpers = [self._pool.submit(work) for _ in range(min(self.count, len(items)) - 1)]
        try:
            work()
        finally:
            for started in [future for future in helpers if not future.cancel()]:
                started.result()
