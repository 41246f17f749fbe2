"""Keep the memory of threads that decode at the same time within one bound."""

import contextlib
import threading
from collections.abc import Iterator


class Budget:
    """A fixed amount, of which threads take shares. A thread waits until its share is free."""

    def __init__(self, whole: int) -> None:
        self._whole = self._free = whole
        self._freed = threading.Condition()
        self._turn = threading.Lock()  # small shares queue behind a large one, which would else starve

    @contextlib.contextmanager
    def share(self, amount: int) -> Iterator[None]:
        """Wait for `amount`, and hold it during the block. A share larger than the whole runs alone."""
        amount = min(amount, self._whole)
        with self._turn, self._freed:
            self._freed.wait_for(lambda: self._free >= amount)
            self._free -= amount
        try:
            yield
        finally:
            with self._freed:
                self._free += amount
                self._freed.notify_all()
