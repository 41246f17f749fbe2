"""Map a function over items on several threads, keeping progress and cancellation."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from milstudio.live.process import cores, give_way
from milstudio.work import checkpoint

Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int | None = None
) -> Iterator[Result]:
    """Yield results in order. Few items are begun ahead, so stopping early is quick."""
    jobs = jobs or cores()
    with ThreadPoolExecutor(jobs, "milstudio worker", give_way, (2,)) as pool:
        upcoming = iter(items)
        running: deque[Future[Result]] = deque(
            pool.submit(function, item) for item in itertools.islice(upcoming, 2 * jobs)
        )
        try:
            for done in range(len(items)):
                checkpoint(done / len(items))
                result = running.popleft().result()
                running.extend(pool.submit(function, item) for item in itertools.islice(upcoming, 1))
                yield result
        finally:
            pool.shutdown(cancel_futures=True)
