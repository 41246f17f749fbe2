"""Report the progress of synchronous work, and download the weights that it turns out to need."""

import contextlib
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from milstudio.errors import NotDownloadedError, WeightsError
from milstudio.features import NETWORKS

Result = TypeVar("Result")


class Reporter:
    """A receiver of messages and progress. This one writes to the `milstudio` logger and shows no progress.

    The commands use a subclass that prints.
    """

    def warn(self, text: str) -> None:
        logging.getLogger("milstudio").warning(text)

    def tell(self, text: str) -> None:
        """Report something that is no fault, such as how a table was understood."""
        logging.getLogger("milstudio").info(text)

    def working(self, title: str, total: int | None = None) -> AbstractContextManager[None]:
        """Return a context manager that may show the progress of its block, which handles `total` items."""
        return contextlib.nullcontext()


class Quiet(Reporter):
    """A reporter that drops warnings, for work that the window starts."""

    def warn(self, text: str) -> None:
        """Drop the warning, since the window's status bar already counts what is missing or skipped."""


def with_weights(work: Callable[[], Result], reporter: Reporter) -> Result:
    """Do `work`. If it turns out to need weights that are not on disk, fetch them and do it again."""
    fetched = set()
    while True:
        try:
            return work()
        except NotDownloadedError as error:
            weights = NETWORKS[error.repository]
            if weights in fetched:
                raise
        fetched.add(weights)
        try:
            with reporter.working(f"Downloading {weights.repository} ({weights.megabytes} MB, once)"):
                weights.download()
        except WeightsError as error:
            advice = f"{error}; --weights can name a folder that has them"
            raise NotDownloadedError(advice, weights.repository) from error
