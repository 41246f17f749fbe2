"""Compare the photo reader with ImageMagick on every photo in a folder.

    python scripts/compare_decoding.py FOLDER

Prints the mean difference (0 to 255) of each file that differs, and a summary for each subfolder.
"""

import io
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms

from milstudio import MilStudioError, read_photo
from milstudio.arrays import Pixels
from milstudio.project.listing import scan

TOLERANCE = 2.0


def reference(path: Path, srgb: Path) -> Pixels:
    """The first frame: upright, in sRGB and on white."""
    steps = ["-auto-orient", "-profile", str(srgb), "-background", "white", "-alpha", "remove"]
    if path.suffix.lower() == ".png":  # the reader leaves a PNG's gamma chunk aside
        steps = ["-set", "colorspace", "sRGB", *steps]
    command = [shutil.which("magick") or "convert", f"{path}[0]", *steps, "-depth", "8", "ppm:-"]
    return np.asarray(Image.open(io.BytesIO(subprocess.run(command, capture_output=True).stdout)))


def difference(path: Path, srgb: Path) -> float:
    ours, theirs = read_photo(path, None), reference(path, srgb)
    return float(np.abs(ours - theirs.astype(int)).mean()) if ours.shape == theirs.shape else np.inf


def main(root: Path) -> None:
    groups = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        srgb = Path(scratch) / "srgb.icc"
        srgb.write_bytes(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
        for file in scan(root).files:
            try:
                apart = difference(root / file.path, srgb)
            except (MilStudioError, OSError) as error:
                print(f"{file.path}: {error}")
                continue
            groups[file.path.partition("/")[0]].append(apart)
            if apart > TOLERANCE:
                print(f"{file.path}: differs by {apart:.1f}")
    for name, own in groups.items():
        close = [apart for apart in own if apart <= TOLERANCE]
        print(f"{name}: {len(close)} of {len(own)} agree, by {max(close, default=0):.2f} at worst")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
