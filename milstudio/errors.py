"""Errors that a user can cause. The window and the command line show their text as it is."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")
Fault = TypeVar("Fault", bound=Exception)


class MilStudioError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(MilStudioError, ValueError):
    """An input that cannot be used, such as bags, labels, a table or a setting."""


class TooLargeError(InputError, MemoryError):
    """The refusal of work that would not fit into memory."""


class PhotoError(MilStudioError, OSError):
    """A file that cannot be read as a photo."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"{name}: {reason}")
        self.name = name
        self.reason = reason

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.name, self.reason)


class StorageError(MilStudioError):
    """A project, model or export that cannot be read or written."""


class WeightsError(MilStudioError):
    """A network's weights cannot be found, fetched or used."""

    def __init__(self, text: str, repository: str = "") -> None:
        super().__init__(text)
        self.repository = repository  # the repository that holds the weights


class NotDownloadedError(WeightsError):
    """The weights are not on disk yet."""


class Cancelled(Exception):  # noqa: N818 - a request, not a fault
    """Raised by a progress callback to stop the work that called it."""


def install_command(package: str) -> str:
    """Return the shell command that installs a package into the running Python.

    It names the interpreter, since a bare `pip` may belong to another one.
    """
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if Path(sys.prefix, "uv-receipt.toml").is_file():  # `uv tool install` leaves pip out
        return f"uv pip install --python {python} {package}"
    return f"{python} -m pip install {package}"


def returning(kind: type[Fault], work: Callable[[], Result]) -> Callable[[], Result | Fault]:
    """Wrap `work` so that it returns an error of this kind, for a job whose caller answers that itself."""

    def attempt() -> Result | Fault:
        try:
            return work()
        except kind as error:
            return error

    return attempt


def explained(error: Exception) -> Exception:
    """Replace Windows' "DLL load failed" by an error that says what to install. Return others unchanged.

    Windows does not say which library a compiled module lacks. It is nearly always the Visual C++
    Redistributable.
    """
    if sys.platform == "win32" and isinstance(error, ImportError | OSError):
        causes = (error, error.__cause__, error.__context__)
        if any(words in str(cause) for cause in causes for words in ("DLL load failed", "llvmlite.dll")):
            return MilStudioError(
                "the Microsoft Visual C++ Redistributable is missing or too old; install the latest"
            )
    return error


def system_reason(error: OSError) -> str:
    """Return the system's message in lower case, without the error number and the path that `str` adds."""
    return (error.strerror or str(error)).lower()
