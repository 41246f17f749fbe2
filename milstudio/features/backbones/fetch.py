"""Download one file into the Hugging Face cache. Only a process can be stopped at once, so it is a script.

It takes the arguments of `_download` as JSON, and writes lines of JSON: whether it is waiting for the hub's
first answer, the bytes so far, and then the path or the error. It stops when its input ends.
"""

import io
import json
import os
import signal
import sys
import threading
from typing import Any

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from tqdm import tqdm


class _Progress(tqdm):
    """A stand-in for the hub's progress bar, which writes the bytes so far as lines of JSON."""

    def __init__(self, *args: Any, **options: Any) -> None:
        self._bytes = options.get("initial", 0)
        super().__init__(file=io.StringIO(), disable=True)

    def update(self, n: float | None = 1) -> None:
        self._bytes += n or 0
        _say(bytes=self._bytes)  # which fails, and so ends the download, if nobody listens any more


def _say(**news: object) -> None:
    print(json.dumps(news), flush=True)


def _download(repository: str, file: str, revision: str, *, replace: bool) -> str:
    """Download the file into the cache, and return its path.

    It first asks for the file's size, which fails soon where a download would retry for minutes.
    """
    _say(waiting=True)
    url = hf_hub_url(repository, file, revision=revision)
    get_hf_file_metadata(url, token=False, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    _say(waiting=False)
    return hf_hub_download(
        repository, file, revision=revision, force_download=replace, token=False, tqdm_class=_Progress
    )


def _stop_at_end_of_input() -> None:
    os.read(0, 1)
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:  # which also ends a read that is waiting
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
    try:
        _say(path=_download(**json.loads(sys.argv[1])))
    except Exception as error:  # the hub raises its own, its HTTP client's and the system's errors
        _say(error=str(error) or type(error).__name__)
