"""Download from the Hugging Face hub, with progress, and so that Cancel leaves nothing behind."""

import contextlib
import json
import os
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path
from typing import Any

from milstudio.errors import WeightsError
from milstudio.work import checkpoint

_PATIENCE = 20.0  # seconds for the hub to answer
_LAST_SECONDS = 1.0  # that the download's process gets to end by itself, before it is killed
_CLIENT_SETTINGS = {
    "HF_HUB_DISABLE_TELEMETRY": "1",  # else it fetches a list of programs, to tell the hub which one runs it
    "HF_HUB_DISABLE_XET": "1",  # that transport keeps logs and chunks of its own on disk
}


def fetch(repository: str, file: str, revision: str, size: int, *, need: str, replace: bool) -> Path:
    """Download one file into the Hugging Face cache and return its path, or raise `WeightsError`.

    `size` is its length in bytes, for progress. `need` starts the message if there is no hub to ask.

    The requests are made by a process of its own: the hub's client reads its settings when it is imported,
    so only a new process is sure to heed ours. It downloads under a lock, so of several threads or workers
    one fetches the file and the others wait.
    """
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        raise WeightsError(f"{need}, which HF_HUB_OFFLINE forbids")
    request = {"repository": repository, "file": file, "revision": revision, "replace": replace}
    settings = _CLIENT_SETTINGS | {"HF_HUB_CACHE": constants.HF_HUB_CACHE}
    timeouts = dict.fromkeys(("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"), str(round(2 * _PATIENCE)))
    news: dict[str, Any] = {"waiting": False, "bytes": 0, "error": "it was stopped"}
    with subprocess.Popen(
        [sys.executable, "-P", str(Path(__file__).with_name("fetch.py")), json.dumps(request)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=timeouts | dict(os.environ) | settings,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as process:

        def listen() -> None:
            for line in process.stdout or ():
                with contextlib.suppress(ValueError):  # a line that was cut short, or is not ours
                    news.update(json.loads(line), heard=time.monotonic())

        listener = threading.Thread(target=listen, name="download", daemon=True)
        listener.start()
        try:
            while listener.is_alive():
                listener.join(0.1)
                checkpoint(min(news["bytes"] / size, 1.0))
                if news["waiting"] and time.monotonic() - news["heard"] > _PATIENCE:
                    news["error"] = "no answer"
                    break
        finally:
            assert process.stdin
            process.stdin.close()  # at which it stops, and the hub's client removes its own part file
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_LAST_SECONDS)
            process.kill()
            listener.join()
    if news["waiting"]:
        reason = first_line(news["error"])
        raise WeightsError(f"{need}, and the Hugging Face hub cannot be reached ({reason})")
    if "path" not in news:
        raise WeightsError(f"the download of {repository} failed ({first_line(news['error'])})")
    return Path(news["path"])


def first_line(error: Exception | str) -> str:
    """Return the first line of an error's message, shortened, or the name of its type if it has none."""
    return textwrap.shorten((str(error).strip().splitlines() or [type(error).__name__])[0], 160)
