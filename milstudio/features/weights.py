"""Find, fetch and check a network's weights."""

import hashlib
import io
import os
import textwrap
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from milstudio.errors import Cancelled, WeightsError
from milstudio.work import checkpoint

Result = TypeVar("Result")

FOLDER_VARIABLE = "MILSTUDIO_WEIGHTS_DIR"
_PATIENCE = 4.0  # seconds


@dataclass(frozen=True)
class Weights:
    """One file on the Hugging Face hub, at a pinned revision."""

    repository: str
    revision: str
    file: str
    size: int  # bytes
    sha256: str

    def find(self, folder: Path | None = None) -> Path | None:
        """The weights in `folder`, `$MILSTUDIO_WEIGHTS_DIR` or the Hugging Face cache. No network."""
        named = folder or os.environ.get(FOLDER_VARIABLE)
        if named:
            if not (Path(named) / self.file).is_file():
                raise WeightsError(f"there is no {self.file} in {named}")
            return Path(named) / self.file
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, self.file, revision=self.revision)
        return Path(cached) if isinstance(cached, str) else None

    def check(self, path: Path) -> None:
        """Refuse any other file: its features would be mixed up with cached and saved ones."""
        try:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise WeightsError(f"cannot read {path}: {_first_line(error)}") from error
        if digest != self.sha256:
            raise WeightsError(
                f"this file is damaged, or not the weights of {self.repository}; delete or replace it: {path}"
            )

    def download(self, *, replace: bool = False) -> Path:
        """Fetch the weights into the Hugging Face cache, reporting progress through `checkpoint`.

        The file gets its name only when it is complete, so an interrupted download is safe to repeat.
        With `replace`, a copy that is there already is fetched again.
        """
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        _require_network(self)
        state = {"bytes": 0, "stop": False}

        class Progress(tqdm):
            def __init__(self, *args: Any, **options: Any) -> None:
                state["bytes"] = options.get("initial", 0)
                super().__init__(file=io.StringIO(), disable=True)

            def update(self, n: float | None = 1) -> None:
                if state["stop"]:
                    raise Cancelled
                state["bytes"] += int(n or 0)

        options: dict[str, Any] = {"token": False, "tqdm_class": Progress, "force_download": replace}
        try:
            path = _in_background(
                lambda: hf_hub_download(self.repository, self.file, revision=self.revision, **options),
                lambda _: checkpoint(min(state["bytes"] / self.size, 1.0)),
            )
        except Cancelled:
            state["stop"] = True
            raise
        except Exception as error:  # the hub raises its own, its HTTP client's and the system's errors
            raise WeightsError(f"the download of {self.repository} failed ({_first_line(error)})") from error
        try:
            self.check(Path(path))
        except WeightsError:
            for file in (Path(path).resolve(), Path(path)):  # the hub's cache links a name to the content
                file.unlink(missing_ok=True)
            raise WeightsError(f"the download of {self.repository} arrived damaged; try again") from None
        return Path(path)


DINOV2 = Weights(
    "facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    file="model.safetensors",
    size=88_249_960,
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)


def _require_network(weights: Weights) -> None:
    """Fail within seconds, where the hub's client would retry for minutes."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    need = f"deep features need one download of {weights.repository}"
    if constants.HF_HUB_OFFLINE:
        raise WeightsError(f"{need}, which HF_HUB_OFFLINE forbids")

    def wait(seconds: float) -> None:
        checkpoint()
        if seconds > _PATIENCE:
            raise TimeoutError("no answer")

    url = hf_hub_url(weights.repository, weights.file, revision=weights.revision)
    try:
        _in_background(lambda: get_hf_file_metadata(url, token=False, timeout=_PATIENCE), wait)
    except Cancelled:
        raise
    except Exception as error:
        raise WeightsError(
            f"{need}, and the Hugging Face hub cannot be reached ({_first_line(error)})"
        ) from error


def _in_background(call: Callable[[], Result], wait: Callable[[float], None]) -> Result:
    """Run a network call that cannot be interrupted. `wait` gets the seconds so far, and may raise."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    thread = threading.Thread(target=run, name="download", daemon=True)
    started = time.monotonic()
    thread.start()
    while thread.is_alive():
        thread.join(0.1)
        wait(time.monotonic() - started)
    return future.result()


def _first_line(error: Exception) -> str:
    return textwrap.shorten((str(error).strip().splitlines() or [type(error).__name__])[0], 160)
