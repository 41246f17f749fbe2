"""Decode huge photos on several threads under a cap on memory, and print the peak. It needs Linux."""

import multiprocessing
import re
import resource
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from pillow_heif import register_heif_opener

from milstudio import MilStudioError, read_photo
from milstudio.media import tune_pillow

CAP = 3 << 30  # of what is reserved, which is more than what is used
THREADS = 4
PHOTOS: dict[str, tuple[str, tuple[int, int], dict[str, Any]]] = {
    "200 MP.jpg": ("RGB", (16320, 12240), {}),
    "200 MP progressive.jpg": ("RGB", (16320, 12240), {"progressive": True, "subsampling": 0}),
    "299 MP alpha.png": ("RGBA", (20000, 14950), {"compress_level": 1}),
    "200 MP 16-bit.png": ("I;16", (16320, 12240), {"compress_level": 1}),
    "200 MP.tif": ("RGB", (16320, 12240), {"compression": "tiff_lzw"}),
    "299 MP 16-bit colour.tif": ("", (20000, 14950), {"photometric": "rgb", "compression": "zlib"}),
    "63 MP.webp": ("RGB", (9200, 6900), {"method": 0}),
    "200 MP.avif": ("RGB", (16320, 12240), {"speed": 10}),
    "200 MP.heic": ("RGB", (16320, 12240), {"tile_size": 512, "enc_params": {"preset": "ultrafast"}}),
    "400 MP.png": ("1", (20000, 20000), {}),
}


def write(path: Path) -> None:
    register_heif_opener()
    mode, size, options = PHOTOS[path.name]
    if mode:
        Image.new(mode, size, 1).save(path, **options)
    else:
        tifffile.imwrite(path, np.full((*size[::-1], 3), 999, np.uint16), **options)


def decode(path: Path) -> None:
    tune_pillow()  # as the window and the commands do
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    started = time.monotonic()
    try:
        with ThreadPoolExecutor(THREADS) as pool:
            outcome = f"{len(list(pool.map(read_photo, [path] * THREADS)))} read"
    except MilStudioError as error:
        outcome = str(error).rpartition(": ")[2]
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) >> 10
    print(f"{path.name:24} {peak:5} MB {time.monotonic() - started:5.1f} s  {outcome}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in PHOTOS:
            for step in (write, decode):
                process = multiprocessing.get_context("spawn").Process(
                    target=step, args=[Path(folder) / name]
                )
                process.start()
                process.join()


if __name__ == "__main__":
    main()
