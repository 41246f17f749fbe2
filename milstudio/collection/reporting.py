"""Where synchronous work tells of its progress, and the download that it may have to make."""

import contextlib
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from milstudio.errors import NotDownloadedError, WeightsError
from milstudio.features import NETWORKS

Result = TypeVar("Result")


class Reporter:
    """Sends warnings to the `milstudio` logger and shows no progress. The commands have their own."""

    def warn(self, text: str) -> None:
        logging.getLogger("milstudio").warning(text)

    def tell(self, text: str) -> None:
        """What was understood, where nothing is wrong."""
        logging.getLogger("milstudio").info(text)

    def working(self, title: str, total: int | None = None) -> AbstractContextManager[None]:
        return contextlib.nullcontext()


class Quiet(Reporter):
    def warn(self, text: str) -> None:
        """The window's status bar counts what is missing or skipped."""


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
